"""The way that a method took to a tumour, as pictures and plots."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from grisea.brain.tumor import rules
from grisea.brain.tumor.finding import EDEMA, Finding
from grisea.brain.tumor.sequences import sequence_for
from grisea.io.table import Rows
from grisea.report.slices import Mosaic, outline, overlay
from grisea.report.steps import class_colors
from grisea.report.style import COLORS as TISSUE_COLORS
from grisea.report.style import TITLES
from grisea.report.views import TUMOR_COLORS, label_picture, window_with

CLASS_COLORS = {
    rules.AIR: "#000000",
    rules.EXTRACRANIAL: "#8C6D46",
    rules.WHITE: TISSUE_COLORS["WM"],
    rules.UNKNOWN: "#BBBBBB",
    rules.FLUID: TISSUE_COLORS["CSF"],
    rules.GRAY: TISSUE_COLORS["GM"],
    rules.PATHOLOGY: "#009E73",
    rules.TUMOR: "#D55E00",
    rules.OTHER: "#56B4E9",
}
STAGE_TITLES = {
    "enhanced": "Enhanced",
    "clusters": "K-means clusters",
    "selected": "Chosen cluster",
    "histogram": "Histogram clustering",
    "first": "1. Air, scalp and WM",
    "second": "2. CSF and GM",
    "closer": "2b. A closer look at the cluster highest in PD",
    "third": "3. Tumour and the rest",
}
PLOT, MARGIN = 280, 14  # in the units of the SVG


def first_cut(view: Mosaic, tile: int) -> Mosaic:
    return replace(view, rows=[view.rows[0][:1]], tile=tile)


def stage_panels(found: Finding, view: Mosaic, oriented: bool) -> Rows:
    """The scan, each stage, and the outline: a title and layers of pictures for each."""
    name = sequence_for(found.images)
    sheet, tumor = view.draw(found.images[name].data), view.draw(found.labels > 0) > 0.5
    scan = view.gray(sheet, window_with(sheet, tumor), oriented)
    panels = {f"Input: {TITLES[name]}": [scan]}
    for stage, volume in getattr(found, "stages", {}).items():
        if volume.dtype != np.uint8:
            layer = view.gray(view.draw(volume), (0, 1), oriented)
        elif stage == "clusters":
            layer = label_picture(view, volume, [*enumerate(cluster_colors(found), 1)])
        else:
            layer = label_picture(view, volume, [*enumerate(CLASS_COLORS.values(), 1)])
        panels[STAGE_TITLES[stage]] = [layer]
    panels["Located tumour"] = [scan, overlay([(outline(tumor), TUMOR_COLORS[EDEMA])])]
    return [{"title": title, "layers": layers} for title, layers in panels.items()]


def cluster_colors(found: Finding) -> list[str]:
    return class_colors(len(found.details.get("clusters", ())))


def round_plots(details: Mapping[str, Any]) -> Rows:
    """For each round of fcm-rules: its centres in T1-PD space, and the rule that took each."""
    names = [
        role if name == role.lower() else f"{role} ({TITLES[name]})"
        for role, name in details.get("features", {}).items()
    ]
    return [
        {"title": STAGE_TITLES[stage], **_plot(clusters, names)}
        for stage, clusters in details.get("rounds", {}).items()
    ]


def _plot(clusters: Rows, names: list[str]) -> dict[str, Any]:
    centers = np.array([cluster["center"][:2] for cluster in clusters])
    low, high = centers.min(0), centers.max(0)
    places = MARGIN + (PLOT - 2 * MARGIN) * (centers - low) / np.maximum(high - low, 1e-30)
    rows = [
        {
            "cluster": number,
            **dict(zip(names, cluster["center"], strict=True)),
            "voxels_in_skull": cluster["voxels"],
            "color": CLASS_COLORS[cluster["class"]],
            "class": cluster["class"].replace("tumor", "tumour"),
            "rule": cluster["rule"],
        }
        for number, cluster in enumerate(clusters, 1)
    ]
    axes = [(names[i], f"{low[i]:.4g}", f"{high[i]:.4g}") for i in range(2)]
    return {"rows": rows, "places": places.round(1).tolist(), "axes": axes, "size": PLOT}
