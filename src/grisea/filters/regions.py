"""Connected regions of a mask, held as runs along its last axis.

A head has about a hundredth as many runs as voxels. This also spares the main job from importing
`scipy.ndimage`, which would cost it a tenth of its time.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from grisea.image import Array
from grisea.parallel import kernel


@dataclass(frozen=True, eq=False)
class Regions:
    """Runs are flat indices into the grid with a rim of one voxel around it."""

    shape: tuple[int, ...]  # with the rim
    starts: Array
    stops: Array
    numbers: Array  # of each run's region, from 1 in the order of their first voxels

    @classmethod
    def of(cls, mask: Array, corners: bool = False) -> "Regions":
        """Voxels join at their faces, or with `corners` wherever they touch."""
        padded = np.pad(mask.astype(bool, copy=False), 1)
        flat = padded.ravel()
        starts, stops = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2).T.copy()
        steps = np.array(list(product((-1, 0, 1), repeat=mask.ndim - 1)))
        steps = steps if corners else steps[np.abs(steps).sum(1) == 1]
        offsets = steps @ np.cumprod(padded.shape[:0:-1])[::-1]
        numbers = _join(starts, stops, offsets[offsets > 0], int(corners))
        return cls(padded.shape, starts, stops, numbers)

    @property
    def sizes(self) -> Array:
        """In voxels, by number."""
        return np.bincount(self.numbers, self.stops - self.starts, 1)

    def at(self, places: Array) -> Array:
        """The numbers at axes x N voxels, which may lie on the rim. Outside the mask it is 0."""
        flat = np.ravel_multi_index(tuple(places + 1), self.shape)
        run = np.searchsorted(self.starts, flat, "right")
        return np.r_[0, self.numbers][run] * (flat < np.r_[0, self.stops][run])

    def mask_of(self, numbers: Array) -> Array:
        kept = np.isin(self.numbers, numbers)
        bounds = np.r_[0, np.c_[self.starts[kept], self.stops[kept]].ravel(), np.prod(self.shape)]
        padded = np.repeat(np.arange(len(bounds) - 1) % 2 == 1, np.diff(bounds))
        return padded.reshape(self.shape)[(np.s_[1:-1],) * len(self.shape)].copy()


@kernel
def _join(starts: Array, stops: Array, offsets: Array, slack: int) -> Array:
    """Union-find over the runs that overlap, once one is moved by an offset."""
    count = len(starts)
    parents = np.empty(count, np.int64)
    for run in range(count):
        parents[run] = run
    for offset in offsets:
        first = 0
        for run in range(count):
            while first < count and stops[first] + slack <= starts[run] + offset:
                first += 1
            other = first
            while other < count and starts[other] < stops[run] + offset + slack:
                a, b = run, other
                while parents[a] != parents[b]:  # Rem's algorithm: a parent is never the later run
                    if parents[a] < parents[b]:
                        a, b = b, a
                    above = parents[a]
                    parents[a] = parents[b]
                    a = above
                other += 1
    total = 0
    for run in range(count):
        total += parents[run] == run
        parents[run] = total if parents[run] == run else parents[parents[run]]
    return parents


def largest_region(mask: Array) -> Array:
    regions = Regions.of(mask)
    return regions.mask_of(np.argmax(regions.sizes, keepdims=True))


def main_regions(mask: Array, share: float, weights: Array | None = None) -> Array:
    """The parts with over `share` of the largest one's voxels, or of its sum of `weights`."""
    regions = Regions.of(mask)
    sizes = regions.sizes
    if weights is not None:
        numbers = np.repeat(regions.numbers, regions.stops - regions.starts)
        sizes = np.bincount(numbers, weights[mask], 1)
    return regions.mask_of(np.flatnonzero(sizes > share * sizes.max()))


def holding(mask: Array, seeds: Array) -> Array:
    """The parts of a mask that hold a seed."""
    regions = Regions.of(mask)
    places = np.unravel_index(np.flatnonzero(seeds & mask), mask.shape)
    return regions.mask_of(regions.at(np.array(places)))


def reaching_edge(mask: Array) -> Array:
    """The parts of a mask that reach the grid's faces. A slice's two sides are not faces."""
    plain = np.atleast_2d(mask.squeeze())
    regions, sides = Regions.of(plain), np.array(plain.shape)[:, None]
    first, last = (
        np.unravel_index(at, regions.shape) for at in (regions.starts, regions.stops - 1)
    )
    touching = ((np.array(first) == 1) | (np.array(last) == sides)) & (sides > 1)
    return regions.mask_of(regions.numbers[touching.any(0)]).reshape(mask.shape)


def fill_holes(mask: Array) -> Array:
    return ~reaching_edge(~mask)
