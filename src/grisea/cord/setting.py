"""What tells the cord from muscles and gyri of its size.

It is even inside, it has dark bone all round it, and its canal is the same on left and right.
Each score here is added to the match.
"""

import numpy as np

from grisea.align.resample import sample
from grisea.cord import shape
from grisea.cord.course import Course
from grisea.cord.planes import blur_slices
from grisea.filters.smooth import blur
from grisea.image import Array, Image

EVEN = 0.05  # the spread of the log intensity that any cord has
MIRROR_MM = (2, 4, 6, 8, 10, 12)  # from the midline
FLAT = 0.02  # a variance of the log intensity that is too small to show symmetry
SECTORS = 12  # around the cord, each of which should hold some bone or dura


def everywhere(logs: Array) -> Array:
    """For each pixel of slices x X x Y log intensities, 1 mm apart."""

    def around(values: Array, x_mm: float, y_mm: float | None = None) -> Array:
        return blur(values, np.array([0, x_mm, y_mm or x_mm]))

    core = around(logs, 1)
    uneven = np.sqrt(np.maximum(around(logs**2, 1) - core**2, 0))
    wide = around(core, 8)
    brighter = np.clip(around(logs, 3) - wide, -0.4, 0.4)
    reach, width = MIRROR_MM[-1], logs.shape[1]
    padded = np.pad(core, ((0, 0), (reach, reach), (0, 0)), "edge")
    unlike = np.zeros_like(core)
    for step in MIRROR_MM:
        unlike += (padded[:, reach + step :][:, :width] - padded[:, reach - step :][:, :width]) ** 2
    variance = np.maximum(around(core**2, 8) - wide**2, 0)
    symmetry = 1 - around(unlike, 0.5, 6) / len(MIRROR_MM) / (2 * variance + FLAT)
    symmetry = np.maximum(symmetry, 0) * variance / (variance + FLAT)
    return 0.6 * brighter - 1.5 * np.maximum(uneven - EVEN, 0) + 0.2 * symmetry


def along(image: Image, course: Course) -> Array:
    """For each slice, now that the cord's size and turn are known."""
    places, slices = shape.places(0.5), len(course.merit)
    beyond = shape.beyond_cord_mm(places)
    voxels = np.empty((3, slices, places.shape[1]))
    voxels[:2] = course.points(places).swapaxes(0, 1) / image.voxel_mm[:2, None, None]
    voxels[2] = np.arange(slices)[:, None]
    smooth = blur_slices(image.data, 0.25, image.voxel_mm)
    values = sample(smooth, voxels.reshape(3, -1)).reshape(slices, -1)
    inner = beyond < -0.8
    level = np.median(values[:, inner], 1, keepdims=True) + 1e-3 * values.max() + 1e-30
    logs = np.log(0.8 * values / level + 0.2)

    plane = np.vstack([np.ones(inner.sum()), places[:, inner]])
    uneven = (logs[:, inner] - logs[:, inner] @ np.linalg.pinv(plane) @ plane).std(1)
    sectors = (np.arctan2(*places) % (2 * np.pi) / (2 * np.pi) * SECTORS).astype(int)
    darkest = [
        np.percentile(logs[:, (sectors == s) & (beyond > 0.5)], 10, 1) for s in range(SECTORS)
    ]
    walled = np.clip(np.negative(darkest), 0, 0.5).mean(0)
    pictures = logs.reshape(slices, *shape.lattice(0.5).shape[:2])
    symmetry = 1 - (pictures - pictures[:, ::-1]).var((1, 2)) / (2 * logs.var(1) + 1e-9)
    return 0.3 * walled - np.maximum(uneven - EVEN, 0) + 0.3 * symmetry
