"""The check on two arrays that are compared voxel by voxel."""

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.image import Array


def on_one_grid(first: ArrayLike, second: ArrayLike) -> tuple[Array, Array]:
    first, second = np.asarray(first), np.asarray(second)
    if first.shape != second.shape:
        raise InputError(
            f"Shapes {first.shape} and {second.shape} cannot be compared: "
            "resample one onto the other's grid."
        )
    return first, second
