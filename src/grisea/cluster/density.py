"""A Gaussian kernel density: its height, and the way up to its peaks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grisea.filters.fastmath import exp
from grisea.image import Array
from grisea.parallel import in_blocks, kernel

from .cloud import Cloud
from .tiles import add_moments, squared_distances

# In bandwidths:
CELL = 1 / 3  # pooling the points of such a cell narrows the kernel's variance by under 1 %
COMPANY = 1 / 10  # climbers that come this close go on as one
ARRIVED = 1e-3  # a step this short ends a climb

INERTIA = 0.9  # the share of a stride that carries over; at 1, a climber could swing for ever
MAX_STEPS = 1000
LEG = 0.5  # climbers look for company again after this share of the steps so far
PAIRS_PER_TASK = 2**19  # of a climber and a cell: enough work to repay handing it to a thread


def _cells(points: Array, side: float) -> tuple[Array, Array]:
    """The first point in each occupied cell of a grid, and the cell of every point."""
    corners = np.floor((points - points.min(axis=0)) / side)
    order = np.lexsort(corners.T)
    opens = np.r_[True, np.diff(corners[order], axis=0).any(axis=1)]
    cells = np.empty(len(points), int)
    cells[order] = np.cumsum(opens) - 1
    return order[opens], cells


@dataclass(frozen=True, eq=False)
class Density:
    """The kernel is 1 at its center, so a height is a count of the points nearby."""

    columns: Array  # D x M
    weights: Array
    bandwidth: float

    @classmethod
    def of(cls, cloud: Cloud, bandwidth: float) -> "Density":
        _, cells = _cells(cloud.points, CELL * bandwidth)
        weights = cloud.weights.astype(float)
        totals = np.bincount(cells, weights)
        means = [np.bincount(cells, weights * column) / totals for column in cloud.points.T]
        return cls(np.array(means, np.float32), totals.astype(np.float32), bandwidth)

    def _each(self, work: Any, count: int, steps: int, *arrays: Any) -> list[Any]:
        terrain = self.columns, self.weights, np.float32(self.bandwidth)
        block = 1 + PAIRS_PER_TASK // (len(self.weights) * steps)
        return in_blocks(work, count, block, *arrays, *terrain)

    def height(self, places: Array) -> Array:
        return np.concatenate(self._each(_heights, len(places), 1, places))

    def climb(self, places: Array) -> tuple[Array, Array, int]:
        """Mean shift: the peaks, the peak that each place leads to, and the steps taken."""
        leads_to, moving, steps = np.arange(len(places)), np.ones(len(places), bool), 0
        places, strides = places.copy(), np.zeros(places.shape)
        while moving.any() and steps < MAX_STEPS:
            leg = min(1 + int(LEG * steps), MAX_STEPS - steps)
            self._each(_ascend, len(places), leg, places, strides, moving, leg)
            kept, cells = _cells(places, COMPANY * self.bandwidth)
            places, strides, moving = places[kept], strides[kept], moving[kept]
            leads_to, steps = cells[leads_to], steps + leg
        return places, leads_to, steps


@kernel
def _moments(place: Array, columns: Array, weights: Array, bandwidth: np.float32) -> Array:
    """Around one place (1 x D): the kernel-weighted sum of the offsets, and of the weights."""
    near, falloff = squared_distances(columns, place)[0], np.float32(-0.5 / bandwidth**2)
    for i in range(len(near)):
        near[i] = weights[i] * exp(falloff * near[i])
    sums = np.zeros(len(columns) + 1)
    add_moments(columns, place[0], near, sums)
    return sums


@kernel
def _heights(
    start: int, stop: int, places: Array, columns: Array, weights: Array, bandwidth: np.float32
) -> Array:
    heights = np.empty(stop - start)
    for n in range(start, stop):
        heights[n - start] = _moments(places[n : n + 1], columns, weights, bandwidth)[-1]
    return heights


@kernel
def _stride(stride: Array, moments: Array, bandwidth: np.float32) -> float:
    """Make `stride` the next one, in bandwidths, and return its length.

    A short stride that still leads uphill is repeated: plain shifts crawl across a plateau.
    """
    slope = before = after = 0.0
    for axis in range(len(stride)):
        slope += stride[axis] * moments[axis]
        before += stride[axis] ** 2
    kept = INERTIA * COMPANY / max(np.sqrt(before), COMPANY) if slope > 0 else 0.0
    for axis in range(len(stride)):
        stride[axis] = kept * stride[axis] + moments[axis] / max(moments[-1], 1e-300) / bandwidth
        after += stride[axis] ** 2
    return np.sqrt(after)


@kernel
def _ascend(
    start: int,
    stop: int,
    places: Array,
    strides: Array,
    moving: Array,
    steps: int,
    columns: Array,
    weights: Array,
    bandwidth: np.float32,
) -> None:
    for n in range(start, stop):
        for _ in range(steps):
            if not moving[n]:
                break
            moments = _moments(places[n : n + 1], columns, weights, bandwidth)
            moving[n] = _stride(strides[n], moments, bandwidth) > ARRIVED
            for axis in range(len(columns)):
                places[n, axis] += bandwidth * strides[n, axis]
