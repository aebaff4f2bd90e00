"""The figures and reports of single steps: filtering, stripping, clustering and scoring."""

from collections.abc import Mapping
from colorsys import hls_to_rgb
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw

from grisea.brain.classical.brain import Brain
from grisea.image import Array, Image
from grisea.io.table import Rows
from grisea.report.page import render
from grisea.report.slices import outline, overlay
from grisea.report.style import COLORS
from grisea.report.views import as_bytes, label_picture, three_planes, window_of

STAGE_TILE, CAPTION = 240, 26  # pixels
OUTLINE_RGB = (255, 193, 7)
AGREEMENT = {"Both": "#BBBBBB", "Result only": COLORS["CSF"], "Reference only": COLORS["WM"]}
MAX_PICTURED = 12  # classes


def filter_report(before: Image, after: Image, sides: bool, provenance: Mapping[str, Any]) -> str:
    mosaic = three_planes(before.data > before.data.mean(), before)
    old, new = mosaic.draw(before.data), mosaic.draw(after.data)
    panels = {"Original": (old, window_of(old))}
    if provenance["command"] == "enhance":
        panels["Enhanced"] = new, (0, 1)
    else:
        change = np.abs(old - new)
        panels["Denoised"] = new, window_of(old)
        panels[f"Absolute difference: white is {window_of(change)[1]:.3g}"] = (
            change,
            window_of(change),
        )
    return _page(
        "Contrast enhancement" if provenance["command"] == "enhance" else "Denoising",
        provenance,
        [provenance["scores"]] if "scores" in provenance else [],
        {title: mosaic.gray(*panel, sides) for title, panel in panels.items()},
    )


def stages_figure(brain: Brain) -> Picture.Image:
    """A column for each stage of the stripping, and a row for each plane."""
    mosaic = three_planes(brain.mask, brain.grid)
    rows = [[cut] for cut in mosaic.rows[0]]
    mosaic = replace(mosaic, rows=rows, tile=STAGE_TILE, width_mm=1.15 * mosaic.width_mm)
    scan, inside = as_bytes(mosaic.draw(brain.grid.data)), mosaic.draw(brain.mask) > 0.5
    stages = {name: as_bytes(mosaic.draw(mask)) for name, mask in brain.stages.items()}
    columns = {"scan": scan, **stages, "outline": scan, "stripped": scan * inside}
    sheet = np.pad(np.hstack(list(columns.values())), ((CAPTION, 0), (0, 0)))
    sheet = np.dstack([sheet] * 3)
    sheet[CAPTION:, -2 * STAGE_TILE : -STAGE_TILE][outline(inside)] = OUTLINE_RGB
    picture = Picture.fromarray(sheet)
    for place, name in enumerate(columns):
        middle = (place + 0.5) * STAGE_TILE, CAPTION / 2
        ImageDraw.Draw(picture).text(middle, name, "white", anchor="mm", font_size=16)
    return picture


def class_colors(count: int) -> list[str]:
    """From dark blue to pale yellow, so that their order shows without colour vision."""
    shades = [hls_to_rgb(0.66 + 0.5 * t, 0.32 + 0.45 * t, 0.8) for t in np.linspace(0, 1, count)]
    return ["#" + bytes(round(255 * band) for band in shade).hex() for shade in shades]


def cluster_report(part: Brain, labels: Array, rows: Rows, provenance: Mapping[str, Any]) -> str:
    mosaic = three_planes(part.mask, part.grid)
    colors = [(row["index"], row["color"]) for row in rows]
    panels = {"Classes": label_picture(mosaic, labels, colors)}
    for name, image in part.images.items():
        sheet = mosaic.draw(image.data)
        title = f"{name}: {provenance['inputs'][name]['name']}"
        panels[title] = mosaic.gray(sheet, window_of(sheet), part.oriented)
    return _page("Clusters", provenance, rows, panels)


def evaluation_report(
    result: Array,
    reference: Image,
    pairs: Mapping[str, tuple[list[int], list[int]]],
    rows: Rows,
    provenance: Mapping[str, Any],
) -> str:
    panels = {}
    for name, (ours, theirs) in list(pairs.items())[:MAX_PICTURED]:
        masks = np.isin(result, ours), np.isin(reference.data, theirs)
        mosaic = three_planes(masks[0] | masks[1], reference)
        found, true = (mosaic.draw(mask) > 0.5 for mask in masks)
        regions = found & true, found & ~true, true & ~found
        panels[name] = overlay(list(zip(regions, AGREEMENT.values(), strict=True)))
    return _page("Evaluation", provenance, rows, panels, AGREEMENT)


def _page(
    title: str,
    provenance: Mapping[str, Any],
    rows: Rows,
    panels: dict[str, str],
    legend: Mapping[str, str] | None = None,
) -> str:
    content = {"heading": title, "rows": rows, "panels": panels, "legend": legend or {}}
    return render("step.html", provenance=provenance, **content)
