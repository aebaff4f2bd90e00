"""Textbook denoising of a volume or a single slice: wavelet shrinkage and Gaussian smoothing."""

import warnings
from dataclasses import replace

import numpy as np

from grisea.errors import InputError
from grisea.filters.denoise import checked_noise
from grisea.image import Array, Image

WAVELET = "db2"  # the shortest that follows a ramp, so it neither leaves blocks nor rings far
LEVELS = 3  # coarser bands hold under 2 % of white noise
MAD_TO_SD = 1.4826  # for Gaussian noise
SIGMA_VOXELS = 0.6  # more than halves white noise in a slice, and leaves a thin cortex standing


def wavelet(image: Image, noise_sd: float | None = None) -> Image:
    """Soft-threshold each wavelet band by BayesShrink. `noise_sd` is measured unless given."""
    from skimage.restoration import denoise_wavelet

    data = np.atleast_1d(image.data.squeeze())
    noise_sd = _noise_sd(data) if noise_sd is None else checked_noise(noise_sd)
    if noise_sd == 0:
        return image
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Level value")  # a thin slab is all boundary
        # In units of the noise, since the library's floor on a band's variance is absolute.
        clean = denoise_wavelet(data / np.float32(noise_sd), 1.0, WAVELET, wavelet_levels=LEVELS)
    return _like(image, noise_sd * clean)


def gaussian(image: Image, sigma_mm: float | None = None) -> Image:
    """Smooth by the same distance along every axis: by default, 0.6 of the finest voxel side."""
    from scipy import ndimage

    if sigma_mm is None:
        sides_mm = image.voxel_mm[np.array(image.shape) > 1]
        sigma_mm = SIGMA_VOXELS * float(min(sides_mm, default=0))
    if not 0 <= sigma_mm < np.inf:
        raise InputError(f"The Gaussian's sigma must be 0 mm or more, not {sigma_mm}.")
    return _like(image, ndimage.gaussian_filter(image.data, sigma_mm / image.voxel_mm))


def wavelet_then_gaussian(
    image: Image, noise_sd: float | None = None, sigma_mm: float | None = None
) -> Image:
    return gaussian(wavelet(image, noise_sd), sigma_mm)


def _noise_sd(data: Array) -> float:
    """From the finest diagonal band, where it is not flat, as a masked background is."""
    import pywt

    data = data[tuple(slice(side - side % 2 or 1) for side in data.shape)]  # whole pairs only
    band = pywt.dwtn(data, "haar")["d" * data.ndim]
    head = pywt.dwtn(np.float32(data != data.min()), "haar")["a" * data.ndim] > 0
    return MAD_TO_SD * float(np.median(np.abs(band[head]))) if head.any() else 0.0


def _like(image: Image, data: Array) -> Image:
    data = np.ascontiguousarray(data.reshape(image.shape), np.float32)
    if image.missing is not None:
        data[image.missing] = 0
    return replace(image, data=data)
