"""Clustering each slice on its own."""

from collections.abc import Callable
from functools import partial

import numpy as np

from grisea.cluster import Clustering
from grisea.errors import InputError
from grisea.image import Array, Image
from grisea.parallel import each

MIN_VOXELS = 100  # a slice with fewer keeps what the whole volume gave it
THICK = 1.2  # voxels this much longer on one axis show the plane of acquisition


def slice_axis(grid: Image) -> int:
    """Across the acquired slices, or else across axial ones."""
    if 1 in grid.shape:
        return grid.shape.index(1)
    return int(np.argmax(grid.voxel_mm * (1, 1, THICK)))


def at_bandwidth(method: Callable[..., Clustering], whole: Clustering) -> Callable[..., Clustering]:
    """Mean shift keeps, for every slice, the bandwidth that it found for the whole volume."""
    return method if whole.bandwidth is None else partial(method, bandwidth=whole.bandwidth)


def redo_by_slice(shares: Array, region: Image, shares_of: Callable[[Array], Array]) -> None:
    """Overwrite classes x N `shares`, over a mask's voxels, with `shares_of` each slice's rows."""
    slices = np.nonzero(region.data)[slice_axis(region)]
    groups = np.split(np.argsort(slices, kind="stable"), np.cumsum(np.bincount(slices))[:-1])

    def redo(rows: Array) -> None:
        try:
            shares[:, rows] = shares_of(rows)
        except InputError:  # the settings suited the volume, so the slice has too few values
            return

    each(redo, [rows for rows in groups if len(rows) >= MIN_VOXELS])
