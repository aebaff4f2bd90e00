"""The best closed outline around a point of a slice, by dynamic programming along rays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from grisea.image import Array, uncrop
from grisea.parallel import kernel


@dataclass(frozen=True, eq=False)
class Rays:
    """Evenly spread around `center`, with a sample every pixel."""

    center: Array
    count: int
    length: int

    @cached_property
    def angles(self) -> Array:
        return np.arange(self.count) * (2 * np.pi / self.count)

    @cached_property
    def ways(self) -> Array:
        return np.array([np.cos(self.angles), np.sin(self.angles)])

    def read(self, data: Array) -> Array:
        """Rays x radii; 0 beyond the picture."""
        points = self.center[:, None, None] + self.ways[..., None] * np.arange(self.length)
        return ndimage.map_coordinates(data.astype(np.float32, copy=False), points, order=1)

    def centroid(self, radii: Array) -> Array:
        return self.center + 2 / 3 * (self.ways @ radii**3) / (radii**2).sum()

    def enclosed(self, radii: Array, shape: tuple[int, ...]) -> Array:
        reach = radii.max() + 1
        box = tuple(
            slice(max(int(at - reach), 0), min(int(at + reach) + 1, side))
            for at, side in zip(self.center, shape, strict=True)
        )
        x, y = np.ogrid[box]
        x, y = (x - self.center[0]).astype(np.float32), (y - self.center[1]).astype(np.float32)
        limits = np.interp(np.arctan2(y, x), self.angles, radii, period=2 * np.pi)
        return uncrop(np.hypot(x, y) <= limits, box, shape)


def best_radii(gains: Array, stiffness: float, steepest: int) -> Array:
    """A radius on each ray, for the most gain less `stiffness` times each squared step.

    The path goes round twice, and its middle turn is kept, which has forgotten the loose ends.
    """
    count = len(gains)
    path = _best_path(np.vstack([gains, gains], dtype=np.float32), stiffness, steepest)
    return np.roll(path[count // 2 :][:count], count // 2)


@kernel
def _best_path(gains: Array, stiffness: float, steepest: int) -> Array:
    count, length = gains.shape
    totals, came_from = gains.copy(), np.zeros(gains.shape, np.int64)
    for ray in range(1, count):
        for radius in range(length):
            best = -np.inf
            for before in range(max(radius - steepest, 0), min(radius + steepest + 1, length)):
                total = totals[ray - 1, before] - stiffness * (radius - before) ** 2
                if total > best:
                    best, came_from[ray, radius] = total, before
            totals[ray, radius] += best
    path = np.full(count, totals[-1].argmax())
    for ray in range(count - 1, 0, -1):
        path[ray - 1] = came_from[ray, path[ray]]
    return path
