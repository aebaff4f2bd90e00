"""Filters that stay within each slice, since slices are often far apart."""

import numpy as np

from grisea.filters.regions import fill_holes
from grisea.filters.smooth import blur
from grisea.image import Array, Image

FILL_MM = 0.5  # a gap is filled from what lies about this near


def blur_slices(data: Array, sigma_mm: float, voxel_mm: Array) -> Array:
    return blur(data.astype(np.float32, copy=False), np.array([sigma_mm, sigma_mm, 0]) / voxel_mm)


def local_mean(data: Array, known: Array, sigma_mm: float, voxel_mm: Array) -> Array:
    """Of the `known` voxels around each voxel; 0 where there are none."""
    total, weight = blur_slices(np.stack([np.where(known, data, 0), known]), sigma_mm, voxel_mm)
    return total / (weight + 1e-20)


def core_of(mask: Array, rim_mm: float, voxel_mm: Array) -> Array:
    """Without its rim."""
    one_sigma_inside = 0.84
    return mask & (blur_slices(mask, rim_mm, voxel_mm) > one_sigma_inside)


def covered(image: Image) -> Array:
    """The voxels that were measured, and the holes among them."""
    if image.missing is None:
        return np.ones(image.shape, bool)
    return np.stack([fill_holes(plane) for plane in ~np.moveaxis(image.missing, 2, 0)], 2)


def filled(image: Image, gaps: Array | None) -> Array:
    """The intensities, with those in `gaps` taken from their surroundings."""
    if gaps is None or image.missing is None or not gaps.any():
        return image.data
    around = local_mean(image.data, ~image.missing, FILL_MM, image.voxel_mm)
    return np.where(gaps, around, image.data)
