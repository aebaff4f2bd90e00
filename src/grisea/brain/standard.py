"""The way between a head and ICBM152 space, and tissue maps carried there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grisea.align.resample import sample
from grisea.image import Array, Image, all_indices, transform, translation
from grisea.model.warp import jacobians
from grisea.parallel import each, in_columns

SPACE = "MNI152NLin2009aSym"
# The template's own 1 mm grid. Displacements are kept at every FIELD_MM-th voxel of it.
SHAPE, AFFINE, FIELD_MM = (197, 233, 189), translation([-98, -134, -72]), 2
# The warp is inverted by steps of this length, until this near.
DAMPING, TOLERANCE_MM, MAX_STEPS = 0.7, 0.02, 80


@dataclass(frozen=True, eq=False)
class Normalization:
    """Fields are X x Y x Z x 3: what to add to each voxel's place, in mm."""

    world_to_atlas: Array
    warp: Image  # the field that follows the affine transform

    def to_standard(self, grid: Image) -> Image:
        """The field over a scan's grid that takes its points to ICBM152 space."""
        shape, affine = grid.coarsened(FIELD_MM)
        points = transform(affine, all_indices(shape))
        placed = transform(self.world_to_atlas, points)
        return Image((placed + self._shift(placed) - points).T.reshape(*shape, 3), affine)

    @cached_property
    def from_standard(self) -> Image:
        """The field over the template's grid that takes its points to the scan."""
        shape = np.array(SHAPE) // FIELD_MM + 1
        affine = AFFINE @ np.diag([FIELD_MM] * 3 + [1])
        points = transform(affine, all_indices(shape))
        found = transform(np.linalg.inv(self.world_to_atlas), in_columns(self._undone, points))
        return Image(np.ascontiguousarray((found - points).T).reshape(*shape, 3), affine)

    def carried(self, maps: Image) -> tuple[Array, Array]:
        """X x Y x Z x N maps as N x the template's grid: plain, and modulated to keep sums."""
        field = self.from_standard
        growth = np.abs(jacobians(np.moveaxis(field.data, 3, 0) / FIELD_MM))
        to_voxels, plane = np.linalg.inv(maps.affine), all_indices((1, *SHAPE[1:]))
        plain, modulated = np.empty((2, maps.data.shape[3], *SHAPE), np.float32)

        def fill(x: int) -> None:
            voxels = plane + np.array([[x], [0], [0]], np.float32)
            points = transform(AFFINE, voxels) + sample(field.data, voxels / FIELD_MM)
            values = sample(maps.data, transform(to_voxels, points))
            plain[:, x] = values.reshape(-1, *SHAPE[1:])
            scale = sample(growth, voxels / FIELD_MM - 0.5)
            modulated[:, x] = (values * scale).reshape(-1, *SHAPE[1:])

        each(fill, range(SHAPE[0]))
        return plain, modulated

    def _shift(self, points: Array) -> Array:
        return sample(self.warp.data, transform(np.linalg.inv(self.warp.affine), points))

    def _undone(self, targets: Array) -> Array:
        """The points that the warp takes to `targets`."""
        points, unsettled = targets - self._shift(targets), np.arange(targets.shape[1])
        for _ in range(MAX_STEPS):
            some = points[:, unsettled]
            error = targets[:, unsettled] - some - self._shift(some)
            points[:, unsettled] = some + DAMPING * error
            unsettled = unsettled[np.abs(error).max(0) > TOLERANCE_MM]
            if not len(unsettled):
                break
        return points
