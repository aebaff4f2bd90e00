"""Whether a header's geometry can be used, and what is doubtful about it."""

from dataclasses import replace
from itertools import product

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine, voxel_sizes

from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.grid import Grid, grid_of
from grisea.io.stored import Stored, reading

FLATTEST = 1e-3  # a voxel's volume over the product of its sides; real shears stay above 0.8
FORMS_AGREE_VOXELS = 0.5  # a qform holds no shear, and rounds rotations near a half turn
FIELD_OF_VIEW_MM = (5, 2000)  # the longest side of anything that fits a scanner


def checked_grid(stored: Stored) -> tuple[Grid, tuple[Notice, ...]]:
    with reading(stored.name):
        affine = stored.image.affine
        if affine is not None and not _is_invertible(affine):
            raise InputError(
                f"{stored.name} has a singular or undefined affine, so its voxels have no size or "
                "place. Convert it again from the scanner's files, or repair its qform and sform."
            )
        grid = grid_of(stored.image, stored.oriented)
    warnings = []
    if not stored.oriented and not stored.is_picture:
        message = f"{stored.name} does not say how the head lies: left and right are unknown."
        warnings.append(Notice("no-orientation", message))
    if _forms_disagree(grid):
        message = f"The qform and sform of {stored.name} disagree. The sform was used."
        warnings.append(Notice("qform-sform-differ", message))
    if not _fits_scanner(grid) and _fits_scanner(replace(grid, mm_per_unit=1.0)):
        grid = replace(grid, mm_per_unit=1.0)
        message = f"The unit of length in {stored.name} gives an absurd size; mm were assumed."
        warnings.append(Notice("units-ignored", message))
    return grid, tuple(warnings)


def _is_invertible(affine: Array) -> bool:
    if not np.isfinite(affine).all():
        return False
    return abs(np.linalg.det(affine[:3, :3])) > FLATTEST * voxel_sizes(affine).prod()


def _forms_disagree(grid: Grid) -> bool:
    if not (grid.header["qform_code"] and grid.header["sform_code"]):
        return False
    try:
        to_sform = np.linalg.inv(grid.header.get_sform()) @ grid.header.get_qform()
    except (ValueError, nib.spatialimages.HeaderDataError):  # the qform is no rotation at all
        return True
    corners = np.array(list(product(*[(0, side - 1) for side in grid.shape])))
    return not np.allclose(apply_affine(to_sform, corners), corners, atol=FORMS_AGREE_VOXELS)


def _fits_scanner(grid: Grid) -> bool:
    shortest, longest = FIELD_OF_VIEW_MM
    return shortest <= max(voxel_sizes(grid.affine) * grid.shape) <= longest
