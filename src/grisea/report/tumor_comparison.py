"""The report on tumour methods against each other."""

from collections.abc import Mapping
from typing import Any

from grisea.brain.tumor.finding import Finding
from grisea.brain.tumor.foci import Focus
from grisea.image import Array
from grisea.io.table import Rows
from grisea.report.comparison import class_means
from grisea.report.page import render
from grisea.report.slices import outline, overlay
from grisea.report.tumor import view_of
from grisea.report.tumor_stages import first_cut, stage_panels

REFERENCE = "#CC79A7"


def side_by_side(
    findings: Mapping[str, Finding], focus: Focus | None, truth: Array | None, oriented: bool
) -> dict[str, Rows]:
    """Each method's stages, with the reference's outline under its own."""
    view = first_cut(view_of(next(iter(findings.values())), focus), 240)
    stages = {label: stage_panels(found, view, oriented) for label, found in findings.items()}
    if truth is not None:
        drawn = overlay([(outline(view.draw(truth) > 0.5), REFERENCE)])
        for panels in stages.values():
            panels[-1]["layers"].insert(1, drawn)
    return stages


def tumor_comparison_report(
    tables: Mapping[str, Rows],
    stages: Mapping[str, Mapping[str, Rows]],
    provenance: Mapping[str, Any],
) -> str:
    regions = dict.fromkeys(row["class"] for row in tables["scores"])
    return render(
        "tumor_comparison.html",
        provenance=provenance,
        **tables,
        means={region: class_means(tables["summary"], region) for region in regions},
        stages=stages,
        reference_color=REFERENCE,
    )
