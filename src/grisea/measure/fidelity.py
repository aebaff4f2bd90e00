"""How far a processed image lies from its original."""

import math

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError

from .pairs import on_one_grid


def mse(original: ArrayLike, processed: ArrayLike) -> float:
    """The mean squared difference. To score a region, pass `image[mask]`."""
    original, processed = on_one_grid(original, processed)
    if not original.size:
        raise InputError("There are no voxels to compare.")
    return float(np.mean(np.subtract(original, processed, dtype=float) ** 2))


def psnr(original: ArrayLike, processed: ArrayLike, peak: float | None = None) -> float:
    """10 log10(peak^2 / MSE) in decibels, and infinite for identical images.

    `peak` is the original's largest magnitude, unless given.
    """
    error = mse(original, processed)
    if error == 0:
        return math.inf
    if peak is None:
        peak = float(np.abs(original, dtype=float).max())
    if not peak > 0:
        raise InputError(f"PSNR needs a positive peak, not {peak}: is the original blank?")
    return 20 * math.log10(peak) - 10 * math.log10(error)
