"""Each slice resampled on the textbook's field, so that the cord runs straight."""

import numpy as np

from grisea.align.resample import sample, within
from grisea.cord import shape
from grisea.cord.course import Course
from grisea.cord.masked import core_of, evened
from grisea.errors import InputError
from grisea.filters.smooth import along_axes, blur
from grisea.image import Array, Image

LOBES = 3  # of the Lanczos filter


def straightened(scan: Image, course: Course) -> Image:
    """The cord's typical intensity is 1 in each slice. NaN marks what is seen but not trusted."""
    grid = shape.lattice(shape.FINEST_MM, scan.shape[2], scan.voxel_mm[2])
    places = shape.places(shape.FINEST_MM)
    measured = (
        np.ones(scan.shape, np.float32)
        if scan.missing is None
        else 1 - scan.missing.astype(np.float32)
    )
    # Filled in, or the edge of what was measured would ring.
    total, weight = blur(np.stack([scan.data, measured]), np.array([1, 1, 0]))
    filled = np.where(measured, scan.data, total / (weight + 1e-9))
    # Linear interpolation alone would blur the thin horns.
    factors = np.ceil(scan.voxel_mm[:2] / shape.FINEST_MM - 0.01).astype(int)
    rows = [*map(_finer, scan.shape, factors), np.ones((1, 1), np.float32)]
    values, seen = np.empty((len(course.merit), places.shape[1]), np.float32), []
    for z, points in enumerate(course.points(places)):
        voxels = np.pad(points / scan.voxel_mm[:2, None], ((0, 1), (0, 0)))
        values[z] = sample(along_axes(filled[..., [z]], rows), voxels * [*factors[:, None], [1]])
        seen.append((sample(measured[..., [z]], voxels) > 0.5) & within(voxels, scan.shape))
    known = np.transpose(seen).reshape(grid.shape) & np.isfinite(course.merit)
    data = values.T.reshape(grid.shape)
    if course.masked:
        data = evened(data, core_of(known, grid.voxel_mm), grid.voxel_mm)
    else:
        inner = shape.beyond_cord_mm(places).reshape(grid.shape[:2]) < -0.5
        levels = np.array([np.median(data[..., z][inner]) for z in range(len(values))])
        known &= levels > 0.01 * levels.max()
        data = np.where(known, data / np.maximum(levels, 1e-30), np.nan)
    if not np.isfinite(data).any():
        raise InputError(
            "There is no signal where the cord should be. Check the scan, or --center."
        )
    return Image(np.ascontiguousarray(data, np.float32), grid.affine, ~known)


def _finer(length: int, factor: int) -> Array:
    offsets = np.arange((length - 1) * factor + 1)[:, None] / factor - np.arange(length)
    weights = np.sinc(offsets) * np.sinc(offsets / LOBES) * (np.abs(offsets) < LOBES)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
