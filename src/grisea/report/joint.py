"""Plots of a brain's voxels over two sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ImageColor

from grisea.image import Array
from grisea.report.slices import gradient_palette, paletted

MAX_BINS = 128
DENSITY_COLORS = ("#0D0887", "#7E03A8", "#CC4778", "#F89540", "#F0F921")  # from rare to common
SHADES = 32  # of each class's colour


@dataclass(frozen=True, eq=False)
class Axis:
    title: str
    bins: Array  # each voxel's; -1 if it is off the axis
    count: int
    low: float
    high: float

    @classmethod
    def of(cls, title: str, values: Array) -> "Axis":
        """No finer than the data can fill, and in whole steps for whole numbers."""
        low, high = np.percentile(values, [0.05, 99.95]).tolist()
        width = (high - low) / min(MAX_BINS, np.sqrt(len(values)) / 2) or 1.0
        if np.array_equal(values, np.rint(values)):
            width = float(np.ceil(width))
        count = int((high - low) / width) + 1
        bins = np.floor((values - low) / width).astype(int)
        return cls(title, np.where((bins >= 0) & (bins < count), bins, -1), count, low, high)


def joint_histogram(x: Axis, y: Axis) -> dict[str, Any]:
    counts = _counts(x, y, np.True_)
    return _plot(x, y, np.ceil(255 * _density(counts)), gradient_palette(DENSITY_COLORS))


def decision_regions(
    x: Axis, y: Axis, labels: Array, colors: Sequence[tuple[int, str]]
) -> dict[str, Any]:
    """Each bin in the colour of its commonest class, and paler where voxels are few."""
    counts = np.array([_counts(x, y, labels == code) for code, _ in colors])
    shades = np.ceil(SHADES * _density(counts.sum(0)))
    strength = np.linspace(0.3, 1, SHADES)[:, None]
    tints = [255 - strength * (255 - np.array(ImageColor.getrgb(color))) for _, color in colors]
    return _plot(x, y, counts.argmax(0) * SHADES + shades, np.vstack([np.zeros(3), *tints]))


def _counts(x: Axis, y: Axis, where: Array | np.bool_) -> Array:
    cells = (y.bins * x.count + x.bins)[where & (x.bins >= 0) & (y.bins >= 0)]
    return np.bincount(cells, minlength=x.count * y.count).reshape(y.count, x.count)[::-1]


def _density(counts: Array) -> Array:
    return np.log1p(counts) / np.log1p(max(counts.max(), 1))


def _plot(x: Axis, y: Axis, codes: Array, palette: Array) -> dict[str, Any]:
    ends = {key: (a.title, f"{a.low:.4g}", f"{a.high:.4g}") for key, a in (("x", x), ("y", y))}
    return {"picture": paletted(codes.astype(np.uint8), palette), **ends}
