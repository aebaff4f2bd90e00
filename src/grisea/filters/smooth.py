"""Separable linear filters, as one small matrix product per axis."""

from collections.abc import Sequence

import numpy as np

from grisea.image import Array, Image, translation
from grisea.parallel import in_blocks

# A large volume is filtered this many planes at a time, and this many rows of a matrix at a time.
SMALL, PLANES, BAND = 1_000_000, 8, 32


def along_axes(volume: Array, matrices: Sequence[Array]) -> Array:
    """Multiply each of the last three axes by its matrix, of shape (new length, old length)."""
    first, second, third = matrices
    *lead, x, y, z = volume.shape
    if volume.size < SMALL and len(first) * len(second) * len(third) < SMALL:
        volume = (first @ volume.reshape(*lead, x, y * z)).reshape(*lead, len(first), y, z)
        if z == len(third) == 1:  # a slice: one matrix product, not one for each row
            return (volume[..., 0] @ (third * second).T)[..., None]
        return second @ volume @ third.T
    out = np.empty((*lead, len(first), len(second), len(third)), np.float32)

    def fill(start: int, stop: int) -> None:
        rows, band = _band(first[start:stop])
        slab = rows @ volume[..., band, :, :].reshape(*lead, -1, y * z).astype(
            np.float32, copy=False
        )
        slab = slab.reshape(*lead, -1, y, z)
        bands = [_band(second[row : row + BAND]) for row in range(0, len(second), BAND)]
        slab = np.concatenate([rows @ slab[..., band, :] for rows, band in bands], -2)
        for row in range(0, len(third), 2 * BAND):
            rows, band = _band(third[row : row + 2 * BAND])
            out[..., start:stop, :, row : row + 2 * BAND] = slab[..., band] @ rows.T

    in_blocks(fill, len(first), PLANES)
    return out


def _band(rows: Array) -> tuple[Array, slice]:
    """Rows of a filter without the columns that are all zero."""
    used = np.flatnonzero(rows.any(0))
    band = slice(used[0], used[-1] + 1)
    return rows[:, band], band


def _gaussian_rows(centers: Array, length: int, sigma: float) -> Array:
    """Weights that sum to one around each centre, so that edges do not fade."""
    distance = np.abs(centers[:, None] - np.arange(length)) / max(sigma, 1e-3)
    weights = np.where(distance < 3.5, np.exp(-0.5 * distance**2), 0)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def linear_rows(places: Array, length: int) -> Array:
    """Weights that interpolate at `places`, and continue past the ends with the end's value."""
    distance = np.subtract.outer(np.clip(places, 0, length - 1), np.arange(length))
    return np.maximum(1 - np.abs(distance), 0).astype(np.float32)


def blur(volume: Array, sigma_voxels: Array) -> Array:
    """Gaussian smoothing of the last three axes."""
    axes = zip(volume.shape[-3:], sigma_voxels, strict=True)
    rows = [_gaussian_rows(np.arange(length), length, sigma) for length, sigma in axes]
    return along_axes(volume, rows)


def shrink(image: Image, spacing_mm: float, sigma_mm: float | None = None) -> Image:
    """A smoothed copy with voxels `spacing_mm` apart, along the axes where they were nearer."""
    shape = np.array(image.data.shape[-3:])
    steps = np.maximum(spacing_mm / image.voxel_mm, 1)
    counts = np.ceil(shape / steps - 1e-3).astype(int)
    starts = (shape - 1 - steps * (counts - 1)) / 2
    sigmas = (sigma_mm or spacing_mm / 2) / image.voxel_mm
    rows = [
        _gaussian_rows(start + step * np.arange(count), length, sigma)
        for start, step, count, length, sigma in zip(
            starts, steps, counts, shape, sigmas, strict=True
        )
    ]
    affine = image.affine @ translation(starts) @ np.diag([*steps, 1])
    return Image(along_axes(image.data, rows), affine)


def flattened(image: Image, sigma_mm: float = 30.0) -> Image:
    """Divided by the object's local brightness, which removes most of even a strong bias."""
    sigma = sigma_mm / image.voxel_mm
    data = np.maximum(image.data, 0)
    weight = np.minimum(data / (0.5 * data.mean() + 1e-30), 1) ** 2  # 0 in the air around it
    level = blur(data * weight, sigma) / (blur(weight, sigma) + 1e-30)
    return Image(data / (level + 0.05 * level.max() + 1e-30), image.affine)
