"""The scans with their bias divided out."""

import numpy as np

from grisea.brain.background import black_level
from grisea.brain.fitting import HeadFit
from grisea.filters.smooth import along_axes, linear_rows
from grisea.image import Image, all_indices, transform

GAIN_SPACING_MM = 5.0


def gains(fitted: HeadFit) -> dict[str, Image]:
    """Each sequence's bias, on a coarse grid with the same corners as the scan's."""
    head = fitted.head
    shape, affine = head.whole_grid.coarsened(GAIN_SPACING_MM)
    nodes = all_indices(shape)
    fields = fitted.fit.at(transform(head.world_to_atlas @ affine, nodes))[1]
    return {
        name: Image(field.reshape(shape), affine)
        for name, field in zip(head.originals, fields, strict=True)
    }


def corrected(image: Image, gain: Image) -> Image:
    """Zeros stay zero, so a stripped scan keeps its background."""
    black = black_level(image)
    sides = zip(image.shape, gain.shape, strict=True)
    data = along_axes(1 / gain.data, [linear_rows(np.linspace(0, n - 1, m), n) for m, n in sides])
    data *= image.data - black if black else image.data
    if black:
        data += black
        data *= image.data != 0
    return Image(data, image.affine, image.missing)
