"""Clustering a histogram, by cutting it at its valleys."""

import numpy as np
from scipy import ndimage

from grisea.image import Array

BINS, SMOOTHING_BINS = 64, 2.0
VALLEY = 0.9  # a dip divides two peaks if it is under this share of the lower one


def even_histogram(values: Array) -> tuple[Array, Array]:
    """Counts and edges. Each bin spans as many grey levels, or there would be false valleys."""
    levels = np.unique(values[:: 1 + len(values) // 50_000])
    step = np.median(np.diff(levels)) if len(levels) > 1 else 1e-3
    low, high = np.percentile(values, [0.1, 99.5], method="nearest") if len(values) else (0, 0)
    width = step * max(np.ceil((high - low) / BINS / step), 1)
    return np.histogram(values, low - step / 2 + width * np.arange((high - low) // width + 2))


def peak_numbers(counts: Array) -> Array:
    """The peak that each bin belongs to, from 0."""
    heights = ndimage.gaussian_filter1d(counts.astype(float), SMOOTHING_BINS)
    starts, top, dip = np.zeros(len(heights), int), 0, 0
    for i, height in enumerate(heights):
        if heights[dip] < VALLEY * min(heights[top], height):
            starts[dip], top, dip = 1, i, i
        elif height > heights[top]:
            top = dip = i
        elif height < heights[dip]:
            dip = i
    return np.cumsum(starts)
