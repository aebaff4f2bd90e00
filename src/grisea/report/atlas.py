"""The report on a learned brain atlas."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grisea.brain.atlas import FULL, Tissue, load_atlas
from grisea.brain.classify import KINDS
from grisea.brain.segmentation import TISSUES
from grisea.image import Image
from grisea.report.page import render
from grisea.report.slices import gradient_palette, paletted
from grisea.report.style import GAIN_COLORS
from grisea.report.views import three_planes

FULL_CHANGE = 0.25


def atlas_report(maps: Image, history: list[dict[str, Any]], provenance: Mapping[str, Any]) -> str:
    kinds = KINDS[: len(TISSUES)]
    learned, bundled = (
        np.tensordot(kinds, data[..., : len(Tissue)], (1, 3))
        for data in (maps.data, load_atlas().maps.data / np.float32(FULL))
    )
    mosaic = three_planes(learned[1] > 0.5, maps)
    panels = {}
    for name, new, old in zip(TISSUES, learned, bundled, strict=True):
        change = np.clip(mosaic.draw(new - old) / FULL_CHANGE, -1, 1)
        panels[name] = mosaic.gray(mosaic.draw(new), (0, 1))
        codes = (128 + 127 * change).astype(np.uint8)
        title = f"{name}: change from the bundled map, from -{FULL_CHANGE} (blue) to {FULL_CHANGE}"
        panels[title] = paletted(codes, gradient_palette(GAIN_COLORS))
    return render(
        "step.html",
        heading="Study atlas",
        provenance=provenance,
        rows=history,
        panels=panels,
        legend={},
    )
