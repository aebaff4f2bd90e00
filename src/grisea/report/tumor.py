"""The report on one head's tumours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw

from grisea.brain.segmentation import LESION_CODE, TISSUES
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING, Finding
from grisea.brain.tumor.foci import PARTS, Focus, axial_axis
from grisea.brain.tumor.sequences import sequence_for
from grisea.image import Array, Box, Image, bounding_box
from grisea.report.page import render
from grisea.report.slices import Mosaic, outline, overlay
from grisea.report.style import COLORS, TITLES
from grisea.report.tumor_stages import cluster_colors, first_cut, round_plots, stage_panels
from grisea.report.views import TUMOR_COLORS, label_picture, three_planes, window_with

RULER = "#FFFFFF"
COLUMNS = 5
MAX_PICTURED = 4  # foci


def tumor_report(
    found: Finding,
    foci: Sequence[Focus],
    oriented: bool,
    tables: Mapping[str, list[dict[str, Any]]],
    provenance: Mapping[str, Any],
) -> str:
    view = view_of(found, foci[0] if foci else None)
    rulers = diameter_lines(view, foci[:1])
    codes = {short: code for short, (code, _) in TISSUES.items()} | {"L": LESION_CODE}
    healthy = {short: COLORS[short] for short in codes if codes[short] in found.tissue}
    others = [(focus, view_of(found, focus)) for focus in foci[1:MAX_PICTURED]]
    shown = sequence_for(found.images)
    panels: dict[str, tuple[Mosaic, str, Array | None]]
    panels = {TITLES[name]: (view, name, rulers) for name in found.images}
    if 1 not in found.labels.shape:
        box = foci[0].box if foci else bounding_box(found.tissue)
        panels[f"{TITLES[shown]}, bottom to top"] = _levels(view, box), shown, None
    for number, (focus, mosaic) in enumerate(others, 2):
        panels[f"Focus {number}"] = mosaic, shown, diameter_lines(mosaic, [focus])
    return render(
        "tumor.html",
        provenance=provenance,
        **tables,
        found=found,
        oriented=oriented,
        colors={name: TUMOR_COLORS[code] for name, code in PARTS.items()},
        tissue_colors=healthy,
        panels={
            title: _layers(mosaic, found.images[name], found.labels, lines, oriented)
            for title, (mosaic, name, lines) in panels.items()
        },
        stages=hasattr(found, "stages") and stage_panels(found, first_cut(view, 400), oriented),
        plots=round_plots(found.details),
        cluster_colors=cluster_colors(found),
        healthy=label_picture(view, found.tissue, [(codes[k], COLORS[k]) for k in codes]),
    )


def view_of(found: Finding, focus: Focus | None) -> Mosaic:
    """The whole brain, in the plane of a focus's diameters and in two more through its centre."""
    view = three_planes((found.tissue | found.labels) > 0, next(iter(found.images.values())))
    if focus is None:
        return view
    axis = axial_axis(found.labels.shape)
    point = np.rint(focus.centroid).astype(int)
    point[axis] = focus.ends[0, 0, axis]
    return replace(view, rows=[[(across, point[across]) for across, _ in view.rows[0]]])


def _levels(view: Mosaic, box: Box) -> Mosaic:
    """Axial cuts, spread evenly through a box."""
    levels = np.linspace(box[2].start, box[2].stop, 2 * COLUMNS + 1)[1::2].astype(int)
    return replace(view, rows=[[(2, index) for index in np.unique(levels)]])


def regions_of(mosaic: Mosaic, labels: Array) -> list[tuple[Array, str]]:
    """The whole tumour, and the parts that are drawn over it."""

    def drawn(*codes: int) -> Array:
        def plane(axis: int, index: int) -> Array:
            return np.isin(np.moveaxis(labels, axis, 0)[index], codes)

        return mosaic.draw_planes(plane, np.zeros(3)) > 0.5

    parts = {EDEMA: (CORE, EDEMA, ENHANCING), ENHANCING: (ENHANCING,), CORE: (CORE,)}
    return [(drawn(*codes), TUMOR_COLORS[code]) for code, codes in parts.items()]


def diameter_lines(mosaic: Mosaic, foci: Sequence[Focus]) -> Array:
    """A mask of the first tile's pixels that the diameters cross."""
    axis, size = mosaic.rows[0][0][0], mosaic.tile
    sheet = Picture.new("1", (size * len(mosaic.rows[0]), size))
    for ends in (ends for focus in foci for ends in focus.ends):
        offsets_mm = np.delete((ends + 0.5 - mosaic.center) * mosaic.voxel_mm, axis, 1)
        pixels = size * (0.5 + offsets_mm * (1, -1) / mosaic.width_mm)
        ImageDraw.Draw(sheet).line(pixels.ravel().tolist(), 1)
    return np.asarray(sheet)


def _layers(
    mosaic: Mosaic, image: Image, labels: Array, lines: Array | None, oriented: bool
) -> dict[str, str]:
    sheet, regions = mosaic.draw(image.data), regions_of(mosaic, labels)
    rulers = [] if lines is None else [(lines, RULER)]
    return {
        "scan": mosaic.gray(sheet, window_with(sheet, regions[0][0]), oriented),
        "outlines": overlay([*rulers, *((outline(region), color) for region, color in regions)]),
        "fill": overlay(regions),
    }
