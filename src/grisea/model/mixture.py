"""A Gaussian mixture whose classes have a prior at each point, and whose voxels may be mixed.

A *class* is a channel of the template. A *source* is one pure intensity, with a class that owns
it. A *border* is a pair of sources that share voxels: it adds Gaussians along the line between
them, each owned by the class that fills more of the voxel. Intensities are channels x N, scaled
to about 1, with NaN where a channel is missing.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grisea.image import Array

# The share of the second source in each Gaussian along a border.
STEPS = np.array([1, 3, 5, 7]) / 8
# No source is narrower than this, so that none collapses onto one grey level.
MIN_SD = 0.012
# Each estimate leans on its last value as if on this many points, which keeps empty classes alive.
INERTIA = 5.0


@dataclass(frozen=True)
class Design:
    owners: tuple[int, ...]  # the class of each source
    borders: tuple[tuple[int, int], ...] = ()
    borders_are_classes: bool = False  # numbered after the owners, each with a prior of its own
    alike: tuple[tuple[int, ...], ...] = ()  # groups of sources that share one covariance
    held: tuple[int, ...] = ()  # sources that stay as they started

    @cached_property
    def shares(self) -> Array:
        """Gaussians x sources. The sources' own Gaussians come first."""
        pure = np.eye(len(self.owners))
        mixed = [(1 - t) * pure[a] + t * pure[b] for a, b in self.borders for t in STEPS]
        return np.array([*pure, *mixed])

    @cached_property
    def classes(self) -> Array:
        """The class of each Gaussian."""
        classes = np.array(self.owners)[self.shares.argmax(1)]
        if self.borders_are_classes:
            numbers = max(self.owners) + 1 + np.arange(len(self.borders))
            classes[len(self.owners) :] = np.repeat(numbers, len(STEPS))
        return classes

    @cached_property
    def ties(self) -> Array:
        """Gaussians with the same number have one weight: those of each half of a border."""
        count = len(self.owners)
        halves = np.repeat(np.arange(2 * len(self.borders)), len(STEPS) // 2)
        return np.concatenate([np.arange(count), count + halves])


@dataclass(frozen=True, eq=False)
class Mixture:
    design: Design
    means: Array  # sources x channels
    covariances: Array  # sources x channels x channels
    weights: Array  # of each Gaussian within its class

    @classmethod
    def start(cls, design: Design, values: Array, priors: Array) -> "Mixture":
        """From the priors alone, with one pooled covariance: names come from place, not order.

        The sources of one class start from its darker to its brighter points.
        """
        values = np.where(np.isnan(values), np.nanmedian(values, 1, keepdims=True), values)
        order = np.argsort(values.sum(0), kind="stable")
        values, priors = values.take(order, 1), priors.take(order, 1).astype(float)
        belief = priors * priors * priors + 1e-9
        owners = np.array(design.owners)
        members = belief[owners]
        for owner in np.unique(owners):
            siblings = np.flatnonzero(owners == owner)
            part = np.cumsum(belief[owner]) / belief[owner].sum() * len(siblings) * (1 - 1e-9)
            members[siblings] *= part.astype(int) == np.arange(len(siblings))[:, None]
        mass = members.sum(1) + 1e-12
        means = members @ values.T / mass[:, None]
        scatter = values * members.sum(0) @ values.T - means.T * mass @ means
        return cls.pooled(design, means, 0.5 * scatter / mass.sum())

    @classmethod
    def pooled(cls, design: Design, means: Array, covariance: Array) -> "Mixture":
        """Sources that share one covariance, and Gaussians of equal weight in each class."""
        return cls(design, means, np.array([_floored(covariance)] * len(means)), _within(design, 1))

    def with_design(self, design: Design) -> "Mixture":
        """The same sources, with other borders."""
        weights = np.full(len(design.classes), 0.3 / len(STEPS))
        weights[: len(design.owners)] = self.weights[: len(design.owners)]
        return replace(self, design=design, weights=_within(design, weights))

    @cached_property
    def gaussians(self) -> tuple[Array, Array]:
        """The mean and covariance of every Gaussian, pure and mixed."""
        shares = self.design.shares
        covariances = np.tensordot(shares, self.covariances, 1)
        for index, (a, b) in enumerate(self.design.borders):
            step = (self.means[a] - self.means[b]) / len(STEPS)
            first = len(self.means) + index * len(STEPS)
            covariances[first : first + len(STEPS)] += np.outer(step, step) / 12
        return shares @ self.means, covariances

    def updated(self, moments: Array) -> "Mixture":
        """The M-step, from each Gaussian's sums of (1, y)(1, y)'.

        A source learns from its pure voxels alone, so mixed ones cannot drag it.
        """
        count = len(self.means)
        mass = moments[:, 0, 0]
        total = mass[:count, None] + INERTIA
        means = (moments[:count, 0, 1:] + INERTIA * self.means) / total
        squares = moments[:count, 1:, 1:] + INERTIA * (self.covariances + _outer(self.means))
        covariances = _floored(squares / total[..., None] - _outer(means))
        held = [*self.design.held]
        means[held], covariances[held] = self.means[held], self.covariances[held]
        for group in self.design.alike:
            pooled = np.average(covariances[[*group]], 0, total[[*group], 0])
            covariances[[*group]] = pooled
        ties = self.design.ties
        tied = (np.bincount(ties, mass) / np.bincount(ties))[ties]
        return Mixture(self.design, means, covariances, _within(self.design, tied + INERTIA))

    def scatter(self, moments: Array) -> Array:
        """The covariance of all points about their own Gaussians' means."""
        centering = centering_matrices(self.gaussians[0])
        total = (centering @ moments @ centering.swapaxes(1, 2)).sum(0)
        return (total + INERTIA * self.covariances.mean(0)) / (moments[:, 0, 0].sum() + INERTIA)


def centering_matrices(means: Array) -> Array:
    """For each mean, the matrix that turns (1, y) into y - mean."""
    count, channels = means.shape
    return np.concatenate([-means[..., None], np.tile(np.eye(channels), (count, 1, 1))], 2)


def _outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]


def _floored(covariances: Array) -> Array:
    variances, axes = np.linalg.eigh(covariances)
    return axes * np.maximum(variances, MIN_SD**2)[..., None, :] @ axes.swapaxes(-1, -2)


def _within(design: Design, weights: Array | float) -> Array:
    """Weights that sum to one in each class."""
    weights = np.broadcast_to(weights, design.classes.shape)
    return weights / np.bincount(design.classes, weights)[design.classes]
