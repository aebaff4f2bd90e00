"""K-means, by Lloyd's algorithm on weighted points."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from grisea.image import Array
from grisea.parallel import kernel

from .checks import as_starts, check_count
from .cloud import SAMPLE_SIZE, Cloud, draw
from .result import Clustering, label_all
from .rule import IteratedRule, iterate
from .tiles import TILE, add_moments, choose_least, dot, load, squared_distances

RESTARTS = 8
# Restarts only have to find the right valley, so they run briefly and on few points.
TRIAL_POINTS_PER_CLUSTER = 1024
TRIAL_TOLERANCE = 1e-3
TRIAL_ITERATIONS = 50


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    starts: ArrayLike | None = None,
    restarts: int = RESTARTS,
    seed: int = 0,
    tolerance: float = 1e-6,
    max_iterations: int = 300,
    sample_size: int = SAMPLE_SIZE,
) -> Clustering:
    """Minimise the mean squared distance from each point to its nearest center.

    With `starts` (k x D), cluster i grows from row i. Otherwise the best of `restarts` seeded
    k-means++ starts is refined, and clusters come roughly in the order of their first column.
    Iteration ends when the objective falls by less than the share `tolerance`. It runs on the
    distinct points, weighted by their counts, or on a sample if there are over `sample_size`.
    """
    cloud = Cloud.checked(points, weights)
    summary = cloud.summary(sample_size, seed, k)
    rule = Nearest(first_centers(summary, k, starts, seed, restarts))
    return label_all(cloud, iterate(rule, summary, tolerance, max_iterations))


def first_centers(
    summary: Cloud, k: int, starts: ArrayLike | None, seed: int, restarts: int = RESTARTS
) -> Array:
    """The caller's starts, or the best of several rough k-means fits."""
    if starts is not None:
        return as_starts(starts, k, summary.points.shape[1])
    check_count("restarts", restarts)
    few = summary.summary(TRIAL_POINTS_PER_CLUSTER * k, seed)
    few = few if len(few) >= k else summary
    random = np.random.default_rng(seed)
    trials = [
        iterate(Nearest(_spread_out(few, k, random)), few, TRIAL_TOLERANCE, TRIAL_ITERATIONS)
        for _ in range(restarts)
    ]
    centers = min(trials, key=lambda trial: trial.objective).rule.centers
    return centers[np.argsort(centers[:, 0])]


def _spread_out(cloud: Cloud, k: int, random: np.random.Generator) -> Array:
    """K-means++: draw each center with odds of its squared distance from the earlier ones."""
    columns = np.ascontiguousarray(cloud.points.T)
    chosen = [draw(cloud.weights, random.random())]
    nearest = np.full(len(cloud), np.inf)
    while len(chosen) < k:
        nearest = np.minimum(nearest, squared_distances(columns, cloud.points[chosen[-1:]])[0])
        chosen.append(draw(cloud.weights * nearest, random.random()))
    return cloud.points[chosen]


class Nearest(IteratedRule):
    """Each point belongs to its nearest center."""

    def block(self, start: int, stop: int, *arrays: Array) -> tuple[float, Array]:
        return _assign(start, stop, *arrays[:3], self.centers)

    def updated(self, sums: Array) -> Self:
        return replace(self, centers=self.moved_centers(sums))


@kernel
def _assign(
    start: int, stop: int, points: Array, weights: Array, labels: Array, centers: Array
) -> tuple[float, Array]:
    cost, sums = 0.0, np.zeros((len(centers), points.shape[1] + 1))
    for first in range(start, stop, TILE):
        tile, counts = load(points, weights, first, stop)
        chosen, own = labels[first:], np.empty(len(counts), np.float32)
        cost += dot(counts, choose_least(squared_distances(tile, centers), chosen))
        for k in range(len(centers)):
            for i in range(len(own)):
                own[i] = counts[i] * np.float32(chosen[i] == np.int32(k))
            add_moments(tile, centers[k], own, sums[k])
    return cost, sums
