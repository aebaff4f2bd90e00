"""Contrast enhancement of a volume or a single slice. Every result runs from 0 to 1.

A background that was masked out, as in a stripped scan, takes no part and stays 0.
"""

from dataclasses import replace

import numpy as np

from grisea.errors import InputError
from grisea.image import Array, Image

# The automatic window spans these percentiles of the head: vessels and fat may saturate.
WINDOW_PERCENTILES = (0.5, 99.5)
# Voxels under this share of the way from the darkest to the 98th percentile are taken for air.
AIR = 0.1
# CLAHE has 256 bins; a few very bright voxels must not squeeze the tissues into a handful.
CLAHE_SATURATED_PERCENT = 0.1


def automatic_window(image: Image) -> tuple[float, float]:
    """The (width, level) that spans the head's intensities, leaving out the air."""
    values = image.data[_foreground(image)]
    darkest, bright = np.percentile(values, [0, 98])
    head = values[values >= darkest + AIR * (bright - darkest)]
    low, high = np.percentile(head, WINDOW_PERCENTILES)
    return float(high - low) or 1.0, float(low + high) / 2


def window(image: Image, width: float | None = None, level: float | None = None) -> Image:
    """Map `level` +/- `width` / 2 to 0..1, and clip. Whichever is not given is automatic."""
    if width is None or level is None:
        automatic = automatic_window(image)
        width = automatic[0] if width is None else width
        level = automatic[1] if level is None else level
    if not (0 < width < np.inf and np.isfinite(level)):
        raise InputError(f"A window needs a positive width and a level, not {width} and {level}.")
    return _like(image, _ramp(image.data, level - width / 2, level + width / 2))


def stretch(image: Image, percent: float = 1.0) -> Image:
    """Stretch linearly, so that `percent` of the voxels saturate at each end."""
    if not 0 <= percent < 50:
        raise InputError(f"The share to saturate must be from 0 to under 50 %, not {percent}.")
    low, high = np.percentile(image.data[_foreground(image)], [percent, 100 - percent])
    return _like(image, _ramp(image.data, low, high))


def equalize(image: Image) -> Image:
    """Histogram equalisation, without bins: each voxel becomes the share that is no brighter."""
    inside, shares = _foreground(image), np.zeros(image.shape, np.float32)
    _, ranks, counts = np.unique(image.data[inside], return_inverse=True, return_counts=True)
    shares[inside] = (np.cumsum(counts) / counts.sum())[ranks]
    return _like(image, shares)


def clahe(image: Image, clip_limit: float = 0.01, tiles: int = 8) -> Image:
    """Contrast-limited adaptive equalisation, in tiles that are as near cubes as they can be.

    `tiles` fit along the longest side. No bin may hold over the share `clip_limit` of a tile.
    """
    from skimage.exposure import equalize_adapthist

    if not (0 < clip_limit <= 1 and tiles >= 1):
        raise InputError(
            f"CLAHE needs a clip limit above 0 and up to 1, and at least 1 tile, "
            f"not {clip_limit} and {tiles}."
        )
    shape = np.array(image.shape)
    tile_mm = np.max((shape - 1) * image.voxel_mm) / tiles
    tile = np.clip(np.ceil(tile_mm / image.voxel_mm), 1, shape).astype(int)
    scaled = stretch(image, CLAHE_SATURATED_PERCENT)
    if not np.ptp(scaled.data):
        return scaled
    return _like(image, equalize_adapthist(scaled.data.squeeze(), tile[shape > 1], clip_limit))


def _foreground(image: Image) -> Array:
    """All but the exact zeros, unless there is nothing else."""
    return image.data != 0 if image.data.any() else np.ones(image.shape, bool)


def _ramp(data: Array, low: float, high: float) -> Array:
    return np.clip((data - low) / (high - low), 0, 1) if high > low else data >= high


def _like(image: Image, data: Array) -> Image:
    data = np.where(image.data != 0, data.reshape(image.shape), 0)
    return replace(image, data=np.ascontiguousarray(data, np.float32))
