"""Separable linear filters, as one small matrix product per axis."""

from collections.abc import Sequence

import numpy as np

from grisea.image import Array, Image, translation
from grisea.parallel import in_blocks

# A filter's matrix is a band. It is applied this many rows at a time, skipping the zeros.
BAND_ROWS = 32


def along_axes(volume: Array, matrices: Sequence[Array]) -> Array:
    """Multiply each of the last three axes by its matrix, of shape (new length, old length)."""
    first, second, third = matrices
    *lead, x, y, z = volume.shape
    volume = _product(first, volume.reshape(*lead, x, y * z)).reshape(*lead, len(first), y, z)
    volume = _product(second, volume)
    return (volume.reshape(-1, z) @ third.T).reshape(*volume.shape[:-1], len(third))


def _product(matrix: Array, stack: Array) -> Array:
    if matrix.all():
        return matrix @ stack
    out = np.empty((*stack.shape[:-2], len(matrix), stack.shape[-1]), np.float32)

    def fill(start: int, stop: int) -> None:
        used = np.flatnonzero(matrix[start:stop].any(0))
        band = slice(used[0], used[-1] + 1)
        np.matmul(matrix[start:stop, band], stack[..., band, :], out=out[..., start:stop, :])

    in_blocks(fill, len(matrix), BAND_ROWS)
    return out


def _gaussian_rows(centers: Array, length: int, sigma: float) -> Array:
    """Weights that sum to one around each centre, so that edges do not fade."""
    distance = np.abs(centers[:, None] - np.arange(length)) / max(sigma, 1e-3)
    weights = np.where(distance < 3.5, np.exp(-0.5 * distance**2), 0)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def blur(volume: Array, sigma_voxels: Array) -> Array:
    """Gaussian smoothing of the last three axes."""
    axes = zip(volume.shape[-3:], sigma_voxels, strict=True)
    rows = [_gaussian_rows(np.arange(length), length, sigma) for length, sigma in axes]
    return along_axes(volume.astype(np.float32, copy=False), rows)


def shrink(image: Image, spacing_mm: float) -> Image:
    """A smoothed copy with voxels `spacing_mm` apart, along the axes where they were nearer."""
    shape = np.array(image.data.shape[-3:])
    steps = np.maximum(spacing_mm / image.voxel_mm, 1)
    counts = np.ceil(shape / steps - 1e-3).astype(int)
    starts = (shape - 1 - steps * (counts - 1)) / 2
    sigmas = 0.5 * spacing_mm / image.voxel_mm
    rows = [
        _gaussian_rows(start + step * np.arange(count), length, sigma)
        for start, step, count, length, sigma in zip(
            starts, steps, counts, shape, sigmas, strict=True
        )
    ]
    affine = image.affine @ translation(starts) @ np.diag([*steps, 1])
    return Image(along_axes(image.data.astype(np.float32, copy=False), rows), affine)
