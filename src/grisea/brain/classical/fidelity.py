"""Measures of a segmentation that need no reference."""

import numpy as np

from grisea.brain.segmentation import Segmentation
from grisea.brain.stripping.head import survey
from grisea.brain.stripping.scalp import body
from grisea.filters.regions import largest_region
from grisea.image import Image
from grisea.measure import mse, psnr


def head_voxels(image: Image) -> float:
    """How many lie within the skin."""
    head = survey(image)
    return float(largest_region(body(head)).mean()) * image.data.size


def fidelity(
    original: Image, found: Segmentation, denoised: Image | None
) -> dict[str, float | None]:
    """Within the mask: the image of each class's mean, and the denoised one, against the scan."""
    values, labels = original.data[found.box][found.mask], found.labels[found.mask]
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    peak = float(np.abs(original.data).max())
    clean = None if denoised is None else denoised.data[found.box][found.mask]
    return {
        "mse": mse(values, means[labels]),
        "psnr_db": psnr(values, means[labels], peak),
        "denoising_mse": None if clean is None else mse(values, clean),
        "denoising_psnr_db": None if clean is None else psnr(values, clean, peak),
    }
