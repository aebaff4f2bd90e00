"""Connected regions of a mask."""

import numpy as np
from scipy import ndimage

from grisea.image import Array


def largest_region(mask: Array) -> Array:
    regions, count = ndimage.label(mask)
    if count < 2:
        return mask
    return regions == np.bincount(regions[mask]).argmax()


def holding(mask: Array, seeds: Array) -> Array:
    """The parts of a mask that hold a seed."""
    regions, count = ndimage.label(mask)
    kept = np.zeros(count + 1, bool)
    kept[regions[seeds & mask]] = True
    return kept[regions]


def reaching_edge(mask: Array) -> Array:
    """The parts of a mask that reach the grid's faces. A slice's two sides are not faces."""
    regions, count = ndimage.label(mask)
    reaches = np.zeros(count + 1, bool)
    for axis in np.flatnonzero(np.array(mask.shape) > 1):
        reaches[regions.take([0, -1], axis)] = True
    reaches[0] = False
    return reaches[regions]


def fill_holes(mask: Array) -> Array:
    return ~reaching_edge(~mask)
