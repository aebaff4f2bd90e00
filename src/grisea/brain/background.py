"""What lies around a head: voxels that were masked, padded or never measured."""

import numpy as np

from grisea.filters.regions import reaching_edge
from grisea.image import Array, Image, bounding_box

# Intensities are counted from this percentile, so that z-scored or offset scans have a black.
BLACK_PERCENTILE = 0.5
# Anything this many times brighter than the bright tissues is a spike, and is cut off there.
SPIKE = 3


def black_level(image: Image) -> float:
    return float(np.percentile(_some(image.data), BLACK_PERCENTILE))


def _some(data: Array) -> Array:
    return data.ravel()[:: data.size // 200_000 | 1]


def without_background(image: Image) -> Image:
    """Intensities from 0 up, with the one constant value that surrounds the head as missing."""
    rim = np.concatenate(
        [image.data.take([0, -1], axis).ravel() for axis in range(3) if image.shape[axis] > 1]
    )
    values, counts = np.unique(rim, return_counts=True)
    blank = image.data == values[counts.argmax()]
    black = black_level(image)
    # In noise, no value takes much of the rim.
    missing = reaching_edge(blank) if counts.max() > 0.2 * len(rim) else np.zeros_like(blank)
    if image.missing is not None:
        missing |= image.missing
    data = image.data - black
    lit = _some(data)[_some(data) > 0]
    data.clip(0, SPIKE * np.percentile(lit, 99.5) if lit.size else None, out=data)
    data[missing] = 0
    return Image(data, image.affine, missing if missing.any() else None)


def measured(image: Image) -> Array:
    return np.ones(image.shape, bool) if image.missing is None else ~image.missing


def trimmed(image: Image) -> Image:
    """Without its padding."""
    return image if image.missing is None else image.crop(bounding_box(~image.missing))
