"""How much each place in a slice looks like the cord's centre.

The match looks at the direction of the intensity's slope and hardly at its size. So it holds
whatever the scanner, and the grey matter's butterfly counts even where CSF looks like the cord.
Pictures are slices x X x Y.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from grisea.align.resample import sample
from grisea.cord import shape
from grisea.cord.course import axes_of
from grisea.cord.planes import blur_slices
from grisea.filters.smooth import blur
from grisea.image import Array, Image

FAINT_SLOPE = 0.03  # per mm, of the log intensity: a slope below this counts for less
GRAY_SHARE = 0.6  # of the match; the rest is for the cord's outline
BORDER_MM = 0.25  # the softness of the borders that are looked for
DARK = 0.15  # of a slice's bright level: added to it, so that noise in air and bone is flat


@dataclass(frozen=True)
class Bank:
    """Cross-sections to try, as (half width in mm, half depth in mm, turn in degrees)."""

    pixel_mm: float
    sections: tuple[tuple[float, float, float], ...]

    def turned(self, degrees: float) -> "Bank":
        return Bank(self.pixel_mm, tuple((x, y, a + degrees) for x, y, a in self.sections))


FEW = Bank(
    1.0,
    (
        *((x, y, 0) for x, y in ((3.9, 2.8), (4.8, 3.1), (5.5, 4.0), (6.6, 3.5), (7.4, 4.2))),
        *((x, y, a) for x, y in ((4.8, 3.3), (6.4, 3.7)) for a in (-17, 17)),
    ),
)
MANY = Bank(
    0.5,
    tuple(
        (x, y, a)
        for x, y, a in product(
            (3.7, 4.3, 4.9, 5.6, 6.4, 7.2, 8.0), (2.4, 2.8, 3.3, 3.8, 4.3, 4.8), range(-30, 31, 10)
        )
        if 1.05 < x / y < 2.4
    ),
)
FILTER_REACH_MM = 9  # just past the widest cord


def log_patches(image: Image, corners: Array, counts: Array, pixel_mm: float) -> Array:
    """The log intensity on a square grid, from each slice's own corner in mm."""
    voxel_mm = image.voxel_mm[:2]
    data = blur_slices(image.data, 0.4 * pixel_mm, image.voxel_mm)
    points = np.empty((3, len(corners), *counts), np.float32)
    x, y = ((corners[:, [i]] + pixel_mm * np.arange(counts[i])) / voxel_mm[i] for i in range(2))
    points[0], points[1], points[2].T[:] = x[:, :, None], y[:, None], np.arange(len(corners))
    patches = sample(data, points.reshape(3, -1)).reshape(points.shape[1:])
    bright = np.percentile(patches[:, ::2, ::2], 99, axis=(1, 2), keepdims=True)
    bright = np.maximum(bright, 0.1 * patches.max((1, 2), keepdims=True)) + np.float32(1e-30)
    return np.log(np.maximum(patches, 0) / bright + DARK).astype(np.float32)


def best_match(logs: Array, bank: Bank) -> Array:
    """At every pixel, the match of the section that fits best."""
    filters, (width, depth) = _filters(bank), logs.shape[1:]
    half = filters.shape[-1] // 2
    size = [-(-(side + 2 * half) // 32) * 32 for side in (width, depth)]
    transfers = np.fft.rfft2(filters[..., ::-1, ::-1], size)
    best = np.empty_like(logs)
    for z, (x, y) in enumerate(np.fft.rfft2(_directions(logs, bank.pixel_mm), size)):
        matches = np.fft.irfft2(transfers[:, 0] * x + transfers[:, 1] * y, size)
        best[z] = matches[:, half : half + width, half : half + depth].max(0)
    return best


def matches(logs: Array, bank: Bank) -> Array:
    """Slices x X x Y x sections, at the pixels that are FILTER_REACH_MM or more from the edge."""
    filters = _filters(bank)
    flat = filters.reshape(len(filters), -1)
    used = np.flatnonzero(np.abs(flat).max(0) > 0.02 * flat.max())
    component, i, j = np.unravel_index(used, filters.shape[1:])
    counts = np.array(logs.shape[1:]) - filters.shape[-1] + 1
    x, y = np.indices(counts)[..., None]
    windows = np.ravel_multi_index((component, x + i, y + j), (2, *logs.shape[1:]))
    windows, weights = windows.reshape(-1, len(used)), np.ascontiguousarray(flat[:, used].T)
    each = [one.take(windows) @ weights for one in _directions(logs, bank.pixel_mm)]
    return np.array(each).reshape(len(logs), *counts, -1)


def _directions(logs: Array, pixel_mm: float) -> Array:
    """Slices x 2 x X x Y: the slope, made about 1 long wherever it is not faint."""
    smooth = blur(logs, np.array([0, 0.3, 0.3]) / pixel_mm)
    slopes = np.stack([np.gradient(smooth, pixel_mm, axis=axis) for axis in (1, 2)], 1)
    return slopes / np.sqrt((slopes**2).sum(1, keepdims=True) + FAINT_SLOPE**2)


@cache
def _filters(bank: Bank) -> Array:
    """Sections x 2 x X x Y. Grey matter is brighter than white, and so is CSF."""
    half = round(FILTER_REACH_MM / bank.pixel_mm)
    offsets = bank.pixel_mm * (np.indices((2 * half + 1,) * 2) - half)
    inverses = np.linalg.inv([axes_of(*section) for section in bank.sections])
    places = np.tensordot(inverses, offsets, 1).swapaxes(0, 1).astype(np.float32)

    def border(beyond_mm: Array) -> Array:
        slopes = np.array(np.gradient(shape.inside(beyond_mm, BORDER_MM), axis=(1, 2)))
        return (slopes / np.hypot(*slopes).sum((1, 2), keepdims=True)).swapaxes(0, 1)

    gray, outline = border(shape.beyond_gray_mm(places)), border(-shape.beyond_cord_mm(places))
    return (GRAY_SHARE * gray + (1 - GRAY_SHARE) * outline).astype(np.float32)
