"""Fuzzy c-means (Bezdek)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.image import Array
from grisea.parallel import kernel

from .cloud import SAMPLE_SIZE, Cloud
from .descent import RESTARTS, Descent
from .result import Clustering, label_all
from .rule import IteratedRule
from .tiles import TILE, add_moments, choose_least, dot, load, normalize, squared_distances

# Added to squared distances, so that a point on a center belongs wholly to it, not 0 / 0.
TINY = np.float32(1e-36)


def fcm(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    starts: ArrayLike | None = None,
    fuzziness: float = 2.0,
    restarts: int = RESTARTS,
    seed: int = 0,
    tolerance: float = 1e-7,
    max_iterations: int = 300,
    sample_size: int = SAMPLE_SIZE,
) -> Clustering:
    """Minimise the mean over points of sum(membership ** fuzziness * squared distance).

    The other arguments are as in `kmeans`.
    """
    if not 1 < fuzziness < np.inf:
        raise InputError(f"fuzziness must be above 1 (2 is usual), not {fuzziness!r}.")
    cloud = Cloud.checked(points, weights)
    descent = Descent(k, starts, restarts, seed, tolerance, max_iterations)
    summary = cloud.summary(sample_size, seed, k)
    fit = descent.fit(summary, lambda _, centers: Fuzzy(centers, fuzziness))
    return label_all(cloud, fit)


@dataclass(frozen=True, eq=False)
class Fuzzy(IteratedRule):
    """Membership falls with a power of the distance from the center."""

    fuzziness: float
    soft = True

    def block(self, start: int, stop: int, *arrays: Array) -> tuple[float, Array]:
        return _share(start, stop, *arrays, self.centers, float(self.fuzziness))


@kernel
def _raise(values: Array, power: float) -> None:
    """In place. The usual fuzziness of 2 needs only the two powers that are quick."""
    if power == 2:
        for i in range(len(values)):
            values[i] *= values[i]
    elif power != 1:
        for i in range(len(values)):
            values[i] **= np.float32(power)


@kernel
def _share(
    start: int,
    stop: int,
    points: Array,
    weights: Array,
    labels: Array,
    shares: Array,
    centers: Array,
    fuzziness: float,
) -> tuple[float, Array]:
    cost, sums = 0.0, np.zeros((len(centers), points.shape[1] + 1))
    for first in range(start, stop, TILE):
        tile, counts = load(points, weights, first, stop)
        distances = squared_distances(tile, centers)
        least = choose_least(distances, labels[first:])
        pull = np.empty(distances.shape, np.float32)
        for k in range(len(centers)):
            for i in range(len(counts)):
                pull[k, i] = (least[i] + TINY) / (distances[k, i] + TINY)
            _raise(pull[k], 1 / (fuzziness - 1))
        normalize(pull, shares, first)
        for k in range(len(centers)):
            _raise(pull[k], fuzziness)
            for i in range(len(counts)):
                pull[k, i] *= counts[i]
            cost += dot(pull[k], distances[k])
            add_moments(tile, centers[k], pull[k], sums[k])
    return cost, sums
