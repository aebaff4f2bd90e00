"""Where the cord runs through a stack of slices."""

from dataclasses import dataclass

import numpy as np

from grisea.cord.shape import RADII_MM
from grisea.image import Array

STEADY_MM = 10.0  # the cord's size, turn and direction change little over this length


@dataclass(frozen=True, eq=False)
class Course:
    """Lengths are in mm along the scan's first two axes, from its first voxel."""

    centers: Array  # slices x 2
    axes: Array  # slices x 2 x 2: from the textbook's world to the slice
    merit: Array  # how much each slice looks like a cord: about 1 at best, and NaN if it is empty
    masked: bool = False  # the scan has been masked to the cord

    @property
    def mean_merit(self) -> float:
        return float(np.nanmean(self.merit))

    @property
    def trust(self) -> Array:
        """Each slice's weight in what is smoothed along the cord."""
        return np.nan_to_num(self.merit).clip(0) ** 2

    def points(self, places: Array, z: int | slice = slice(None)) -> Array:
        """2 x N places in the textbook's world, in every slice (slices x 2 x N) or in one."""
        return self.axes[z] @ places + self.centers[z][..., None]

    def places(self, points: Array, z: int | slice = slice(None)) -> Array:
        """The reverse of `points`."""
        return np.linalg.inv(self.axes[z]) @ (points - self.centers[z][..., None])


def axes_of(half_width_mm: float, half_depth_mm: float, degrees: float) -> Array:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]]) * [half_width_mm, half_depth_mm] / RADII_MM


def best_path(scores: Array, reach: int, cost: float) -> Array:
    """Through slices x X x Y scores, the path with the highest total (Viterbi), as slices x 2.

    A step of d pixels along an axis costs `cost` x d squared, and d is at most about `reach`.
    """
    totals = scores.copy()
    for z in range(1, len(scores)):
        best = totals[z - 1]
        for _ in range(2):
            source, best = best, best.copy()
            for step in range(1, reach + 1):
                moved = source - np.float32(cost * step**2)
                np.maximum(best[step:], moved[:-step], out=best[step:])
                np.maximum(best[:-step], moved[step:], out=best[:-step])
            best = np.ascontiguousarray(best.T)
        totals[z] += best
    x, y = np.ogrid[: totals.shape[1], : totals.shape[2]]
    path: list[tuple[np.intp, ...]] = []
    for plane in totals[::-1]:
        toll = cost * ((x - path[-1][0]) ** 2 + (y - path[-1][1]) ** 2) if path else 0
        path.append(np.unravel_index(np.argmax(plane - toll), plane.shape))
    return np.array(path[::-1])


def nearby(weights: Array, sigma: float) -> Array:
    """Slices x slices: a Gaussian average over the slices that have weight."""
    offsets = np.arange(len(weights)) - np.arange(len(weights))[:, None]
    near = (np.exp(-0.5 * (offsets / sigma) ** 2) + 1e-9) * (weights + 1e-12)
    return near / near.sum(1, keepdims=True)


def local_lines(values: Array, weights: Array, sigma: float) -> tuple[Array, Array]:
    """The value and slope, at each slice, of a line fitted to the nearby rows of slices x N."""
    near, index = nearby(weights, sigma), np.arange(len(values))
    middle = near @ index[:, None]
    offsets = index - middle
    slopes = (near * offsets) @ values / ((near * offsets**2).sum(1, keepdims=True) + 1e-4)
    return near @ values + (index[:, None] - middle) * slopes, slopes
