"""Binary morphology with balls of any radius, in voxels, on a slice or a volume."""

import numpy as np
from scipy import ndimage

from grisea.filters.regions import fill_holes
from grisea.image import Array


def dilate(mask: Array, radius: float) -> Array:
    """Squared distances add up axis by axis, and only those within the radius matter."""
    beyond = np.int16(radius**2 + 1)
    squared = np.where(mask, np.int16(0), beyond)
    for axis in range(mask.ndim):
        lines = np.moveaxis(squared, axis, 0)
        before = lines.copy(order="K")
        for step in range(1, int(radius) + 1):
            further = before + np.int16(step**2)
            np.minimum(lines[step:], further[:-step], out=lines[step:])
            np.minimum(lines[:-step], further[step:], out=lines[:-step])
    return squared < beyond


def erode(mask: Array, radius: float) -> Array:
    """The image's border is no edge."""
    return ~dilate(~mask, radius)


def seal(mask: Array, radius: float) -> Array:
    """Close gaps that a ball cannot enter, and fill what that encloses."""
    margin = int(radius) + 1
    wide = dilate(np.pad(mask, margin), radius)
    return erode(fill_holes(wide), radius)[(slice(margin, -margin),) * mask.ndim]


def depths(mask: Array) -> Array:
    """The radius of the largest ball around each voxel. Here the image's border is an edge."""
    return ndimage.distance_transform_edt(np.pad(mask, 1))[(slice(1, -1),) * mask.ndim]
