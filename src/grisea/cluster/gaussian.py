"""A mixture of full-covariance Gaussians, by expectation-maximisation."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from grisea.filters.fastmath import exp
from grisea.image import Array
from grisea.parallel import kernel

from .cloud import SAMPLE_SIZE, Cloud
from .descent import RESTARTS, Descent
from .lloyd import Nearest
from .result import Clustering, label_all
from .rule import IteratedRule
from .tiles import TILE, add_moments, choose_least, dot, load, normalize

# This share of each column's variance is added to every Gaussian's, so that none can collapse
# onto one repeated value, such as a background of zeros.
RIDGE = 1e-4
# A Gaussian that loses all its points keeps this proportion, whose logarithm is finite.
LEAST_PROPORTION = 1e-30


def gmm(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    starts: ArrayLike | None = None,
    restarts: int = 2 * RESTARTS,  # a mixture has more valleys
    seed: int = 0,
    tolerance: float = 1e-6,
    max_iterations: int = 1000,
    sample_size: int = 2 * SAMPLE_SIZE,  # covariances need more points than centers do
) -> Clustering:
    """Minimise the mean negative log-likelihood of `k` Gaussians; memberships are posteriors.

    `starts` are means; proportions start equal, and covariances pooled around the nearest mean.
    `tolerance` is in nats per point. The other arguments are as in `kmeans`.
    """
    cloud = Cloud.checked(points, weights)
    descent = Descent(k, starts, restarts, seed, tolerance, max_iterations, thorough=True)
    summary = cloud.summary(sample_size, seed, k)
    constant = np.ptp(summary.points, axis=0) == 0
    ridge = RIDGE * np.diag(np.where(constant, 1, summary.covariance().diagonal()))
    fit = descent.fit(summary, partial(_pooled, ridge))
    return label_all(cloud, fit, covariances=fit.rule.covariances, proportions=fit.rule.proportions)


def _pooled(ridge: Array, cloud: Cloud, centers: Array) -> "Gaussians":
    offsets = cloud.points - centers[Nearest(centers).sweep(cloud).labels]
    pooled = (offsets.T * cloud.weights.astype(float)) @ offsets / cloud.mass + ridge
    k = len(centers)
    return Gaussians(centers, np.tile(pooled, (k, 1, 1)), np.full(k, 1 / k), ridge)


@dataclass(frozen=True, eq=False)
class Gaussians(IteratedRule):
    """Each point belongs to the Gaussian with the highest posterior."""

    covariances: Array
    proportions: Array
    ridge: Array
    soft = True

    @cached_property
    def _whitening(self) -> tuple[Array, Array]:
        """Matrices W and costs c such that -log(proportion * density) = |W offset|^2 + c."""
        roots = np.linalg.cholesky(2 * self.covariances)
        log_volumes = np.log(np.sqrt(np.pi) * np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        costs = log_volumes - np.log(self.proportions)
        return np.linalg.inv(roots).astype(np.float32), costs.astype(np.float32)

    def block(self, start: int, stop: int, *arrays: Array) -> tuple[float, Array]:
        return _expect(start, stop, *arrays, self.centers, *self._whitening)

    def updated(self, sums: Array) -> Self:
        masses = sums[:, -1, -1]
        moments = sums / np.maximum(masses, 1e-300)[:, None, None]
        steps = moments[:, -1, :-1]
        scatter = moments[:, :-1, :-1] - steps[:, :, None] * steps[:, None, :]
        return replace(
            self,
            centers=self.moved_centers(sums[:, -1]),
            covariances=self._regularized(scatter),
            proportions=np.maximum(masses / masses.sum(), LEAST_PROPORTION),
        )

    def _regularized(self, scatter: Array) -> Array:
        """Add the ridge, after removing any negative variance that rounding has left."""
        units = np.sqrt(np.outer(self.ridge.diagonal(), self.ridge.diagonal()))
        variances, axes = np.linalg.eigh(scatter / units)
        return units * ((axes * variances.clip(0)[:, None]) @ axes.mT) + self.ridge

    def reordered(self, order: Array) -> Self:
        shapes = {"covariances": self.covariances[order], "proportions": self.proportions[order]}
        return replace(self, centers=self.centers[order], **shapes)

    def settled(self, before: float, after: float, tolerance: float) -> bool:
        return abs(before - after) <= tolerance


@kernel
def _costs(tile: Array, centers: Array, whiteners: Array, constants: Array) -> Array:
    """K x n: the negative logarithm of proportion times density."""
    costs = np.empty((len(centers), tile.shape[1]), np.float32)
    white = np.empty(tile.shape[1], np.float32)
    for k in range(len(centers)):
        for row in range(len(tile)):
            for axis in range(row + 1):
                factor, center = whiteners[k, row, axis], centers[k, axis]
                for i in range(len(white)):
                    term = factor * (tile[axis, i] - center)
                    white[i] = term + (white[i] if axis else np.float32(0))
            constant = constants[k]
            for i in range(len(white)):
                costs[k, i] = white[i] * white[i] + (costs[k, i] if row else constant)
    return costs


@kernel
def _add_scatter(tile: Array, center: Array, weights: Array, sums: Array) -> None:
    """Add the weighted products of (offset from `center`, 1) with itself to `sums`."""
    add_moments(tile, center, weights, sums[len(tile)])
    levered = np.empty(len(weights), np.float32)
    for axis in range(len(tile)):
        origin = center[axis]
        for i in range(len(weights)):
            levered[i] = weights[i] * (tile[axis, i] - origin)
        add_moments(tile, center, levered, sums[axis])


@kernel
def _log_total(values: Array, weights: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += weights[i] * np.log(values[i])
    return total


@kernel
def _expect(
    start: int,
    stop: int,
    points: Array,
    weights: Array,
    labels: Array,
    shares: Array,
    centers: Array,
    whiteners: Array,
    constants: Array,
) -> tuple[float, Array]:
    cost, sums = 0.0, np.zeros((len(centers), points.shape[1] + 1, points.shape[1] + 1))
    for first in range(start, stop, TILE):
        tile, counts = load(points, weights, first, stop)
        scores = _costs(tile, centers, whiteners, constants)
        least = choose_least(scores, labels[first:])
        for k in range(len(centers)):
            for i in range(len(counts)):
                scores[k, i] = exp(least[i] - scores[k, i])
        cost += dot(counts, least) - _log_total(normalize(scores, shares, first), counts)
        for k in range(len(centers)):
            for i in range(len(counts)):
                scores[k, i] *= counts[i]
            _add_scatter(tile, centers[k], scores[k], sums[k])
    return cost, sums
