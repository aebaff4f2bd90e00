"""Small pictures that the classical methods' reports share."""

from collections.abc import Sequence

import numpy as np

from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING
from grisea.image import Array, Image
from grisea.report.slices import Mosaic, overlay, windowed

# Distinct under every kind of colour blindness.
TUMOR_COLORS = {CORE: "#56B4E9", EDEMA: "#F0E442", ENHANCING: "#D55E00"}


def three_planes(mask: Array, grid: Image) -> Mosaic:
    """Through the middle of a mask, or of the grid if the mask is empty."""
    return Mosaic.around(Image(mask if mask.any() else ~mask, grid.affine), np.zeros(3, int), 1)


def window_of(sheet: Array) -> tuple[float, float]:
    """Of a drawn sheet, whose margins are 0."""
    shown = sheet[sheet != 0] if sheet.any() else sheet
    low, high = np.percentile(shown, [0.1, 99.5]).tolist()
    return min(low, 0), high


def window_with(sheet: Array, region: Array) -> tuple[float, float]:
    """Widened, so that a small bright region does not saturate."""
    low, high = window_of(sheet)
    return low, max(high, float(np.percentile(sheet[region], 95)) if region.any() else high)


def as_bytes(sheet: Array) -> Array:
    return windowed(sheet, window_of(sheet))


def label_picture(mosaic: Mosaic, labels: Array, colors: Sequence[tuple[int, str]]) -> str:
    """Each code in its colour, with smooth borders, and clear elsewhere."""

    def share(code: int) -> Array:
        return mosaic.draw_planes(lambda axis, i: labels.take(i, axis) == code, np.zeros(3))

    winners = np.argmax([share(0) + 1e-3, *(share(code) for code, _ in colors)], axis=0)
    return overlay([(winners == index, color) for index, (_, color) in enumerate(colors, 1)])
