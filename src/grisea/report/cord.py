"""The report on one cord, or on a cohort and its template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image as Picture

from grisea.cord.agreement import compare
from grisea.cord.flags import COUNTED
from grisea.cord.segmentation import Cord, mean_image
from grisea.cord.shape import class_names
from grisea.image import Array, Image
from grisea.io.table import Rows
from grisea.model.template import Template
from grisea.report.page import render
from grisea.report.plots import Series, plot
from grisea.report.slices import Mosaic, data_url, outline, overlay, windowed

COLORS = {"GM": "#FFC107", "WM": "#1E88E5", "CSF": "#D81B60"}
REFERENCE_COLOR, CORD_COLOR = "#00E5A0", "#1d2733"
ZOOM_MM, TILE, COLUMNS = 22.0, 192, 6
SLICES_ALONE = 36  # at most; a cohort shows one row for each scan


@dataclass(frozen=True, eq=False)
class Panel:
    name: str
    cord: Cord
    numbers: Array  # of the whole scan's slices
    references: Mapping[str, Array]
    areas: Rows
    means: Rows
    agreement: Rows


def cord_report(
    panels: Sequence[Panel],
    template: Template,
    provenance: Mapping[str, Any],
    history: Rows | None = None,
) -> str:
    """`history` is that of the learning, for a cohort."""
    maps, cohort = template.maps, history is not None
    mean = mean_image([panel.cord for panel in panels], template)
    inner = mean.data[maps.data[..., 1] > 0.5]
    pictures = {"mean image": _map(mean, _window(inner))}
    for index, name in enumerate(class_names(maps.data.shape[3])):
        pictures[name] = _map(Image(maps.data[..., index], maps.affine), (0, 1))
    agreement = [row for panel in panels for row in panel.agreement]
    return render(
        "cord.html",
        provenance=provenance,
        cohort=cohort,
        colors=COLORS,
        reference_color=REFERENCE_COLOR,
        cord_color=CORD_COLOR,
        maps=pictures,
        means=[row for panel in panels for row in panel.means],
        scans=[_scan(panel, COLUMNS if cohort else SLICES_ALONE) for panel in panels],
        agreement=agreement,
        comparisons=[
            _comparison(region, rows, panels)
            for region in ("GM", "cord")
            if (rows := [row for row in agreement if row["region"] == region])
        ],
        history=history and _history(history),
    )


def _map(image: Image, window: tuple[float, float]) -> str:
    picture = Picture.fromarray(windowed(image.data[:, ::-1, 0].T, window))
    return data_url(picture, "png")


def _window(cord: Array) -> tuple[float, float]:
    """Narrow enough to show the grey matter."""
    low, middle, high = np.percentile(cord, [10, 50, 90]).tolist() if cord.size else (0, 0, 1)
    reach = max(2 * (high - low), 0.3 * middle)
    return middle - reach, middle + 1.3 * reach


def _scan(panel: Panel, count: int) -> dict[str, Any]:
    cord, image = panel.cord, panel.cord.located.image
    tissue, tiles = cord.fractions[:2].sum(0), []
    shown = np.unique(np.linspace(0, image.shape[2] - 1, count).round().astype(int)).tolist()
    for z in shown[:: 1 if panel.numbers[0] == 0 else -1]:
        center = np.array([*cord.located.course.centers[z] / image.voxel_mm[:2] + 0.5, z])
        view = Mosaic([[(2, z)]], image.voxel_mm, center, ZOOM_MM, TILE)
        gray, white, fluid = map(view.draw, cord.fractions)
        inside = gray + white > 0.5
        regions = [(view.draw(mask) > 0.5, REFERENCE_COLOR) for mask in panel.references.values()]
        regions += [(gray + white + fluid > 0.5, COLORS["CSF"]), (inside, COLORS["WM"])]
        regions += [(inside & (gray > white), COLORS["GM"])]
        window = _window(image.data[..., z][tissue[..., z] > 0.5])
        tiles.append(
            {
                "number": panel.numbers[cord.located.box[2]][z],
                "flag": cord.flags[z],
                "scan": view.gray(view.draw(image.data), window, sides=False),
                "outlines": overlay([(outline(region), color) for region, color in regions]),
            }
        )
    rows = [row for row in panel.areas if row["cord_mm2"] is not None]
    numbers, good = [row["slice"] for row in rows], [row["flag"] in COUNTED for row in rows]
    curves = {"cord_mm2": CORD_COLOR, "wm_mm2": COLORS["WM"], "gm_mm2": COLORS["GM"]}
    series = [
        Series(numbers, [row[key] for row in rows], color, joined=True, solid=good)
        for key, color in curves.items()
    ]
    return {"name": panel.name, "tiles": tiles, "plot": plot(series, "slice", "mm²", also=(0,))}


def _comparison(region: str, rows: Rows, panels: Sequence[Panel]) -> dict[str, Any]:
    """A point for each scan, or for each slice if there is only one scan."""
    if len(panels) > 1:
        keys = ("area_mm2", "reference_mm2", "dice")
        ours, theirs, dice = np.array([[row[key] for row in rows] for key in keys])
        places = np.array([i for i, p in enumerate(panels, 1) if region in p.references])
    else:
        cord = panels[0].cord
        found = compare(cord, region, panels[0].references[region])
        ours, theirs, dice = found.area_mm2, found.reference_mm2, found.dice
        places = panels[0].numbers[cord.located.box[2]][found.slices]
    differences = ours - theirs
    bias = float(differences.mean())
    reach = 1.96 * float(differences.std(ddof=1)) if len(differences) > 1 else None
    color = COLORS["GM" if region == "GM" else "WM"]
    each = "scan" if len(panels) > 1 else "slice"
    return {
        "region": region,
        "each": each,
        "bias": bias,
        "reach": reach,
        "mean_dice": float(np.mean([row["dice"] for row in rows])),
        "dice": plot([Series(places, dice, color)], each, "Dice", also=(0.5, 1)),
        "bland_altman": plot(
            [Series((ours + theirs) / 2, differences, color)],
            "mean of the two areas (mm²)",
            "grisea less reference (mm²)",
            rules=(bias,) if reach is None else (bias, bias - reach, bias + reach),
            also=(0,),
        ),
    }


def _history(history: Rows) -> dict[str, Any]:
    """One curve for each level, since levels look at different points."""
    levels = {row["spacing_mm"]: None for row in history}
    groups = [[row for row in history if row["spacing_mm"] == level] for level in levels]
    series = [
        Series([r["iteration"] for r in g], [r["log_likelihood"] for r in g], CORD_COLOR, True)
        for g in groups
    ]
    return {"levels": list(levels), "plot": plot(series, "iteration", "log-likelihood per point")}
