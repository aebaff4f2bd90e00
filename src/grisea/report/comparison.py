"""The report on methods against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from PIL import Image as Picture

from grisea.brain.segmentation import FUSED, TISSUES, Segmentation
from grisea.io.table import Rows
from grisea.measure import t_interval
from grisea.report.joint import Axis, decision_regions, joint_histogram
from grisea.report.page import render
from grisea.report.slices import Mosaic, data_url
from grisea.report.style import TITLES
from grisea.report.views import as_bytes, label_picture, three_planes

PLOTTED = ("t1", "t2")  # the axes of the decision regions, where the subject has them


@dataclass
class SubjectFigures:
    """All drawn on the intensities and planes of the first segmentation that is added."""

    histograms: Rows = field(default_factory=list)
    fusion: dict[str, Any] = field(default_factory=dict)
    methods: dict[str, dict[str, Any]] = field(default_factory=dict)
    _canvas: tuple[Segmentation, Mosaic, list[Axis]] | None = None

    def add(self, label: str, found: Segmentation, colors: Sequence[tuple[int, str]]) -> None:
        first, mosaic, axes = self._canvas = self._canvas or self._begin(found)
        labels = found.whole(found.labels)
        self.methods[label] = {
            "labels": label_picture(mosaic, labels, colors),
            "regions": decision_regions(axes[0], axes[1], labels[first.box][first.mask], colors),
        }

    def release(self) -> None:
        """Keep only the pictures."""
        self._canvas = None

    def _begin(self, found: Segmentation) -> tuple[Segmentation, Mosaic, list[Axis]]:
        mosaic = three_planes(found.whole(found.mask), found.grid)
        names = sorted(found.corrected, key=lambda name: name not in PLOTTED)
        axes = [
            Axis.of(TITLES[name], found.corrected[name].data[found.box][found.mask])
            for name in names
        ]
        if len(axes) == 1:
            along = 2 if found.mask.shape[2] > 1 else 1
            heights = np.nonzero(found.mask)[along] + found.box[along].start
            axes.append(Axis.of("height (voxels)", heights))
        self.histograms = [joint_histogram(*pair) for pair in combinations(axes, 2)]
        self.fusion = _fusion(found, mosaic)
        return found, mosaic, axes


def _fusion(found: Segmentation, mosaic: Mosaic) -> dict[str, Any]:
    """Other sequences fill the gaps in FUSED."""
    spare = [name for name in found.corrected if name not in FUSED]
    names = [n if n in found.corrected else spare.pop(0) if spare else None for n in FUSED]
    if len(found.corrected) == 1:
        names = [*found.corrected, *found.corrected, *found.corrected]
    inside = mosaic.draw(found.whole(found.mask)) > 0.5
    bands = [as_bytes(inside * (mosaic.draw(found.corrected[n].data) if n else 0.0)) for n in names]
    picture = data_url(Picture.fromarray(np.dstack(bands)), "jpeg", quality=85)
    return {"picture": picture, "names": [TITLES[name] if name else "none" for name in names]}


def comparison_report(
    tables: Mapping[str, Rows],
    figures: Mapping[str, SubjectFigures],
    legend: Mapping[str, str],
    provenance: Mapping[str, Any],
) -> str:
    summary, scores = tables["summary"], tables["scores"]
    by_method = _pivot(summary, lambda row: row["class"] is not None and row["measure"] == "dice")
    return render(
        "comparison.html",
        provenance=provenance,
        ranking=[row | by_method.get(row["method"], {}) for row in tables["ranking"]],
        means={tissue: class_means(summary, tissue) for tissue in TISSUES},
        sizes=_sizes(summary),
        slicewise=_slicewise(scores, provenance),
        scores=scores,
        runs=tables["runs"],
        figures=figures,
        legend=legend,
    )


def _pivot(summary: Rows, wanted: Any) -> dict[str, dict[str, Any]]:
    """For each method, the wanted intervals by a name made of their class and measure."""
    table: dict[str, dict[str, Any]] = {}
    for row in filter(wanted, summary):
        measure = row["measure"].replace("dice", "Dice").replace("size_", "").replace("m2", "m²")
        name = f"{row['class']} ({measure})" if row["class"] else row["measure"]
        table.setdefault(row["method"], {})[name] = row
    return table


def class_means(summary: Rows, tissue: str) -> Rows:
    table: dict[str, dict[str, Any]] = {}
    for row in summary:
        if row["class"] == tissue and not row["measure"].startswith("size_"):
            line = table.setdefault(row["method"], {"method": row["method"], "n": row["count"]})
            line[row["measure"]] = row
    return list(table.values())


def _sizes(summary: Rows) -> Rows:
    table = _pivot(summary, lambda row: row["class"] is None or row["measure"].startswith("size_"))
    return [{"method": method, **cells} for method, cells in table.items()]


def _slicewise(scores: Rows, provenance: Mapping[str, Any]) -> Rows:
    """For each pair of methods that differ only in `per_slice`: what Dice gains by it."""
    methods, confidence = provenance["methods"], provenance["settings"]["confidence"]
    dice = {(row["method"], row["class"], row["subject"]): row["dice"] for row in scores}

    def gain(volume: str, slices: str, tissue: str) -> dict[str, Any]:
        gains = [
            value - dice[volume, tissue, subject]
            for (method, name, subject), value in dice.items()
            if (method, name) == (slices, tissue) and (volume, tissue, subject) in dice
        ]
        return vars(t_interval(gains, confidence))

    return [
        {"method": volume, **{tissue: gain(volume, slices, tissue) for tissue in TISSUES}}
        for volume, options in methods.items()
        for slices in methods
        if dice and volume != slices and methods[slices] == options | {"per_slice": True}
    ]
