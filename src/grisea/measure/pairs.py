"""Two arrays that are compared voxel by voxel."""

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


def step_agreement(first: Array, other: Array) -> float:
    """How well one row of values foretells the other's steps from point to point, up to 1."""
    groups = np.searchsorted(np.quantile(first, np.linspace(0, 1, 17)[1:-1]), first)
    foretold = (np.bincount(groups, other) / np.maximum(np.bincount(groups), 1))[groups]
    a, b = np.diff(foretold), np.diff(other.astype(float))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or np.inf))
