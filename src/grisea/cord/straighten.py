"""Each slice resampled on the textbook's field, so that the cord runs straight."""

import numpy as np

from grisea.align.resample import sample, within
from grisea.cord import shape
from grisea.cord.course import Course
from grisea.cord.planes import covered, filled
from grisea.errors import InputError
from grisea.filters.smooth import along_axes
from grisea.image import Array, Image

LOBES = 3  # of the Lanczos filter
MIN_SEEN = 0.1  # a slice that shows less of the cord counts as empty


def straightened(scan: Image, course: Course) -> Image:
    """The cord's typical intensity is 1 in each slice.

    It is NaN where nothing was measured, and `missing` where that is not just a hole.
    """
    grid = shape.lattice(shape.FINEST_MM, scan.shape[2], scan.voxel_mm[2])
    places = shape.places(shape.FINEST_MM)
    reached = covered(scan)
    masks = np.stack([reached if scan.missing is None else ~scan.missing, reached], 3)
    whole = filled(scan, scan.missing)  # or the edge of what was measured would ring
    # Linear interpolation alone would blur the thin horns.
    factors = subdivisions(scan)
    rows = [*map(_finer, scan.shape, factors), np.ones((1, 1), np.float32)]
    inner = shape.beyond_cord_mm(places) < -0.5
    values = np.empty((scan.shape[2], places.shape[1]), np.float32)
    seen, levels = np.zeros((2, *values.shape), bool), np.zeros(len(values), np.float32)
    for z in np.flatnonzero(np.isfinite(course.merit)).tolist():
        voxels = np.pad(course.points(places, z) / scan.voxel_mm[:2, None], ((0, 1), (0, 0)))
        values[z] = sample(along_axes(whole[..., [z]], rows), voxels * [*factors[:, None], [1]])
        seen[:, z] = (sample(masks[:, :, [z]], voxels) > 0.5) & within(voxels, scan.shape)
        if (cord := inner & seen[0, z]).sum() > MIN_SEEN * inner.sum():
            levels[z] = np.median(values[z, cord])
    seen[:, levels <= 0.01 * max(levels.max(), 0)] = False
    if not seen.any():
        raise InputError(
            "There is no signal where the cord should be. Check the scan, or --center."
        )
    data = np.divide(values, levels[:, None], out=np.full_like(values, np.nan), where=seen[0])
    data, missing = (np.ascontiguousarray(a.T).reshape(grid.shape) for a in (data, ~seen[1]))
    return Image(data, grid.affine, missing)


def subdivisions(scan: Image) -> Array:
    """Into how many parts a pixel's sides must be cut, to be as fine as the textbook's."""
    return np.ceil(scan.voxel_mm[:2] / shape.FINEST_MM - 0.01).astype(int)


def _finer(length: int, factor: int) -> Array:
    offsets = np.arange((length - 1) * factor + 1)[:, None] / factor - np.arange(length)
    weights = np.sinc(offsets) * np.sinc(offsets / LOBES) * (np.abs(offsets) < LOBES)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
