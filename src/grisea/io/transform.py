"""Affine transforms in the text formats of ITK and FLIRT."""

import numpy as np

from grisea.image import Array
from grisea.io.lps import LPS_TO_RAS
from grisea.io.scan import Scan


def itk_text(fixed_to_moving_ras: Array) -> str:
    """ITK maps fixed points to moving ones too, but in LPS."""
    matrix = np.linalg.inv(LPS_TO_RAS) @ fixed_to_moving_ras @ LPS_TO_RAS
    return (
        "#Insight Transform File V1.0\n"
        "#Transform 0\n"
        "Transform: AffineTransform_double_3_3\n"
        f"Parameters: {_numbers(matrix[:3, :3])} {_numbers(matrix[:3, 3])}\n"
        "FixedParameters: 0 0 0\n"
    )


def flirt_text(fixed_to_moving_ras: Array, fixed: Scan, moving: Scan) -> str:
    """FLIRT maps moving points to fixed ones, each in its own file's scaled voxel coordinates."""
    moving_to_fixed = np.linalg.inv(fixed_to_moving_ras)
    matrix = _world_to_scaled(fixed) @ moving_to_fixed @ np.linalg.inv(_world_to_scaled(moving))
    return "".join(f"{_numbers(row)}\n" for row in matrix)


def _world_to_scaled(scan: Scan) -> Array:
    """Indices times voxel size, with the first axis reversed if the affine is right-handed."""
    grid = scan.grid
    scale = np.diag([*np.abs(grid.header["pixdim"][1:4]) * grid.mm_per_unit, 1.0])
    if np.linalg.det(grid.affine) > 0:
        scale[0] = -scale[0, 0], 0, 0, (grid.shape[0] - 1) * scale[0, 0]
    return scale @ np.linalg.inv(grid.affine)


def _numbers(values: Array) -> str:
    return " ".join(f"{value + 0.0:.12g}" for value in values.flat)
