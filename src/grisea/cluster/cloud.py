"""Weighted points, and the few thousand that stand in for millions while a method iterates."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.image import Array
from grisea.parallel import kernel

from .checks import UNWEIGHTED, as_points, as_weights, check_count

# A sample's centers miss the best objective by a share that falls as 1 / size: a few parts in
# 10,000 at this size, on brains.
SAMPLE_SIZE = 2**16
# 2^64 over the golden ratio: multiplying by it scatters nearby bit patterns (Fibonacci hashing).
SCATTER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array  # N x D float32
    weights: Array = field(default_factory=lambda: UNWEIGHTED)  # N float32

    @classmethod
    def checked(cls, points: ArrayLike, weights: ArrayLike | None) -> "Cloud":
        points = as_points(points)
        return cls(points, as_weights(weights, len(points)))

    def __len__(self) -> int:
        return len(self.points)

    @property
    def mass(self) -> float:
        return float(self.weights.sum(dtype=float)) if self.weights.size else len(self)

    def covariance(self) -> Array:
        weights = self.weights if self.weights.size else None
        return np.atleast_2d(np.cov(self.points.T, aweights=weights, ddof=0))

    def summary(self, size: int, seed: int, clusters: int = 1) -> "Cloud":
        """Each distinct point with its total weight; from a sample, if there are over `size`."""
        check_count("k", clusters)
        check_count("sample_size", size, clusters)
        check_count("seed", seed, 0)
        summary = self._distinct(size)
        if not len(summary):
            summary = self._sample(size, seed)._distinct(size)
        if len(summary) < clusters:
            raise InputError(
                f"{len(summary)} distinct point(s) cannot make {clusters} clusters: ask for fewer."
            )
        return summary

    def _distinct(self, limit: int) -> "Cloud":
        """The histogram of the points, or no points at all if it has over `limit` entries."""
        limit = min(limit, len(self))
        table = np.full(4 << int(limit).bit_length(), -1, np.int32)
        values, totals = np.empty((limit, self.points.shape[1]), np.float32), np.zeros(limit)
        bits = self.points.view(np.uint32)
        count = _tally(self.points, bits, self.weights, table, values, totals)
        return Cloud(values[:count], totals[:count].astype(np.float32))

    def _sample(self, size: int, seed: int) -> "Cloud":
        """One random point from each of `size` stretches of equal weight."""
        places = (np.arange(size) + np.random.default_rng(seed).random(size)) / size
        if not self.weights.size:
            return Cloud(self.points.take((places * len(self)).astype(int), axis=0))
        return Cloud(self.points.take(draw(self.weights, places), axis=0))


def draw(weights: Array, places: Array | float) -> Array:
    """The indices at `places`, from 0 to 1, along the running total of the weights."""
    running = np.cumsum(weights, dtype=float)
    return np.searchsorted(running[:-1], places * running[-1], side="right")


@kernel
def _tally(
    points: Array, bits: Array, weights: Array, table: Array, values: Array, totals: Array
) -> int:
    """Fill `values` and `totals` through a hash table. Returns their count, or 0 on overflow."""
    count, columns, last = 0, points.shape[1], len(table) - 1
    for i in range(len(points)):
        weight = weights[i] if len(weights) else np.float32(1)
        if weight == 0:
            continue
        code = np.uint64(0)
        for axis in range(columns):  # without the sign bit, so that -0 meets 0
            code = (code ^ np.uint64(bits[i, axis] & 0x7FFFFFFF)) * SCATTER
        slot = np.int64(code >> np.uint64(36)) & last
        while table[slot] >= 0:
            same = True
            for axis in range(columns):
                same &= values[table[slot], axis] == points[i, axis]
            if same:
                break
            slot = (slot + 1) & last
        if table[slot] < 0:
            if count == len(values):
                return 0
            for axis in range(columns):
                values[count, axis] = points[i, axis]
            table[slot] = count
            count += 1
        totals[table[slot]] += weight
    return count
