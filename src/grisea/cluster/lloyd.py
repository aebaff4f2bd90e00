"""K-means, by Lloyd's algorithm on weighted points."""

import numpy as np
from numpy.typing import ArrayLike

from grisea.image import Array
from grisea.parallel import kernel

from .cloud import SAMPLE_SIZE, Cloud
from .descent import RESTARTS, Descent
from .result import Clustering, label_all
from .rule import IteratedRule
from .tiles import TILE, add_moments, choose_least, dot, load, squared_distances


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
    starts is refined, and clusters come in the order of their first column.
    Iteration ends when the objective falls by less than the share `tolerance`. It runs on the
    distinct points, weighted by their counts, or on a sample if there are over `sample_size`.
    """
    cloud = Cloud.checked(points, weights)
    descent = Descent(k, starts, restarts, seed, tolerance, max_iterations)
    fit = descent.fit(cloud.summary(sample_size, seed, k), lambda _, centers: Nearest(centers))
    return label_all(cloud, fit)


class Nearest(IteratedRule):
    """Each point belongs to its nearest center."""

    def block(self, start: int, stop: int, *arrays: Array) -> tuple[float, Array]:
        return _assign(start, stop, *arrays[:3], self.centers)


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
