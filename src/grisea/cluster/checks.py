"""The gate from a caller's arguments to arrays that the kernels can trust."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.image import Array

# Kernels work in float32, where sums of the squares of larger values would overflow.
LARGEST_VALUE = 1e12
# Stands for "every point counts once", without an array of ones as long as the points.
UNWEIGHTED = np.empty(0, np.float32)


def _as_numbers(values: ArrayLike, name: str) -> Array:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be an array whose rows have one length.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not {array.dtype}.")
    if array.size == 0:
        raise InputError(f"{name} is empty (shape {array.shape}).")
    if not -LARGEST_VALUE < float(array.min()) <= float(array.max()) < LARGEST_VALUE:
        raise InputError(
            f"{name} holds NaN, infinity or values beyond {LARGEST_VALUE:g}: "
            "leave those rows out, or rescale."
        )
    return np.require(array, np.float32, ["C", "A", "W"])


def as_points(values: ArrayLike, name: str = "points", columns: int | None = None) -> Array:
    """Finite, C-ordered float32, N x D."""
    points = _as_numbers(values, name)
    if points.ndim not in (1, 2):
        raise InputError(
            f"{name} must be N x D, not of shape {points.shape}: "
            "give one row per voxel, such as image[mask]."
        )
    points = points.reshape(len(points), -1)
    if columns not in (None, points.shape[1]):
        raise InputError(f"{name} must have {columns} column(s), not {points.shape[1]}.")
    return points


def as_weights(values: ArrayLike | None, count: int) -> Array:
    if values is None:
        return UNWEIGHTED
    weights = _as_numbers(values, "weights")
    if weights.shape != (count,):
        raise InputError(f"weights must have shape ({count},), one per point, not {weights.shape}.")
    if weights.min() < 0 or weights.max() == 0:
        raise InputError("weights must not be negative, and at least one must be positive.")
    return weights


def as_starts(values: ArrayLike, k: int, columns: int) -> Array:
    starts = as_points(values, "starts", columns)
    if len(starts) != k or len(np.unique(starts, axis=0)) != k:
        raise InputError(f"starts must be {k} different rows, one per cluster.")
    return starts


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
