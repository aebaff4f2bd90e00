"""A Gaussian kernel density: its height, and the way up to its peaks."""

from dataclasses import dataclass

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
PLACES_PER_TASK = 64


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

    def _moments(self, places: Array) -> Array:
        arrays = places, self.columns, self.weights, np.float32(-0.5 / self.bandwidth**2)
        return np.concatenate(in_blocks(_weigh, len(places), PLACES_PER_TASK, *arrays))

    def height(self, places: Array) -> Array:
        return self._moments(places)[:, -1]

    def _shifts(self, places: Array) -> Array:
        """From each place to the kernel-weighted mean around it, in bandwidths."""
        moments = self._moments(places)
        return moments[:, :-1] / np.maximum(moments[:, -1:], 1e-300) / self.bandwidth

    def climb(self, places: Array) -> tuple[Array, Array, int]:
        """Mean shift: the peaks, the peak that each place leads to, and the steps taken."""
        leads_to, moving, steps = np.arange(len(places)), np.ones(len(places), bool), 0
        places, strides = places.copy(), np.zeros(places.shape)
        while moving.any() and steps < MAX_STEPS:
            shifts = self._shifts(places[moving])
            strides[moving] = shifts + _momentum(strides[moving], shifts)
            places[moving] += self.bandwidth * strides[moving]
            moving[moving] = np.linalg.norm(strides[moving], axis=1) > ARRIVED
            kept, cells = _cells(places, COMPANY * self.bandwidth)
            places, strides, moving = places[kept], strides[kept], moving[kept]
            leads_to, steps = cells[leads_to], steps + 1
        return places, leads_to, steps


def _momentum(strides: Array, shifts: Array) -> Array:
    """Repeat a short stride that still leads uphill: plain shifts crawl across a plateau."""
    uphill = np.sum(strides * shifts, axis=1, keepdims=True) > 0
    lengths = np.linalg.norm(strides, axis=1, keepdims=True)
    return INERTIA * uphill * strides * COMPANY / np.maximum(lengths, COMPANY)


@kernel
def _weigh(
    start: int, stop: int, places: Array, columns: Array, weights: Array, falloff: np.float32
) -> Array:
    sums = np.zeros((stop - start, len(columns) + 1))
    for place in range(start, stop):
        near = squared_distances(columns, places[place : place + 1])[0]
        for i in range(len(near)):
            near[i] = weights[i] * exp(falloff * near[i])
        add_moments(columns, places[place], near, sums[place - start])
    return sums
