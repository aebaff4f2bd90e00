"""An array of voxels and its place in the world."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Box = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class Image:
    """A 3-D array whose axes run as nearly as they can to the right, front and top (RAS).

    A scan's `data` is finite, C-ordered float32. A single slice has one axis of length 1.
    """

    data: Array
    affine: Array  # voxel to world, in mm
    missing: Array | None = None  # True where nothing was measured; `data` is 0 there

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape[:3]

    @property
    def voxel_mm(self) -> Array:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_ml(self) -> float:
        return float(abs(np.linalg.det(self.affine[:3, :3]))) / 1000

    def crop(self, box: Box) -> "Image":
        """The voxels in `box`, each where it was in the world."""
        missing = None if self.missing is None else self.missing[box]
        affine = self.affine @ translation([side.start for side in box])
        return Image(np.ascontiguousarray(self.data[box]), affine, missing)

    def coarsened(self, spacing_mm: float) -> tuple[tuple[int, ...], Array]:
        """The shape and affine of a grid with the same corners, about `spacing_mm` apart."""
        span = np.array(self.shape) - 1
        cells = np.minimum(np.ceil(span * self.voxel_mm / spacing_mm), span).astype(int)
        steps = np.maximum(span, 1) / np.maximum(cells, 1)
        return tuple(cells + 1), self.affine @ np.diag([*steps, 1])


def translation(shift: Any) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = shift
    return matrix


def transform(matrix: Array, points: Array) -> Array:
    """Apply a 4 x 4 matrix to 3 x N points, keeping float32 points in float32."""
    matrix = matrix.astype(np.result_type(points, np.float32))
    return matrix[:3, :3] @ points + matrix[:3, 3:]


def all_indices(shape: Any) -> Array:
    """The coordinates of every voxel, as axes x N."""
    return np.indices(shape, np.float32).reshape(len(shape), -1)


def indices(flat: Array, shape: tuple[int, ...]) -> Array:
    """Flat indices as 3 x N voxel coordinates."""
    lines = flat // shape[2]  # several times quicker than np.unravel_index
    x = lines // shape[1]
    return np.array([x, lines - x * shape[1], flat - lines * shape[2]], np.float32)


def uncrop(array: Array, box: Box, shape: tuple[int, ...]) -> Array:
    """An array over `box`, on the whole grid, with 0 around it."""
    whole = np.zeros(shape, array.dtype)
    whole[box] = array
    return whole


def bounding_box(mask: Array, margin: Any = 0) -> Box:
    """The smallest box that holds a non-empty mask, widened by `margin` voxels where it can be."""
    box = []
    for axis, extra in enumerate(np.broadcast_to(margin, 3).astype(int)):
        used = np.flatnonzero(mask.any(axis=tuple({0, 1, 2} - {axis})))
        box.append(slice(max(used[0] - extra, 0), min(used[-1] + 1 + extra, mask.shape[axis])))
    return tuple(box)
