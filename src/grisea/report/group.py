"""The report on a cohort: what needs a look, and how the volumes are spread."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grisea.errors import Notice
from grisea.image import Array
from grisea.report.page import render
from grisea.report.plots import ACROSS, HEIGHT, UP, WIDTH, Scale

FIRST_LOOKS = 25  # in view; the rest are folded away
MAX_BINS = 40
# These say how a scan differs from the rest, not that it went wrong.
MILD = {"other-sequences", "other-settings"}


@dataclass(frozen=True)
class Line:
    name: str
    link: str | None
    status: str
    cause: str | None
    mark: str | None
    corrected: bool
    warnings: Sequence[Notice]
    oddness: float

    @property
    def needs_look(self) -> bool:
        names = {warning.name for warning in self.warnings} - MILD
        return "old-mark" in names if self.mark else bool(names)


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    unit: str | None
    values: Array  # for each line; NaN where there is none
    ages: Array
    line: list[float] | None  # slope and intercept against age


def group_report(lines: list[Line], measures: list[Measure], provenance: Mapping[str, Any]) -> str:
    looks = sorted(
        (line for line in lines if line.needs_look),
        key=lambda line: (-sum(w.name not in MILD for w in line.warnings), -line.oddness),
    )
    odd = np.array([line.oddness > 0 for line in lines])
    return render(
        "group.html",
        provenance=provenance,
        lines=lines,
        statuses=Counter(line.status for line in lines),
        marks=Counter(line.mark for line in lines),
        looks=looks,
        first=FIRST_LOOKS,
        charts=[_chart(measure, lines, odd) for measure in measures],
    )


def _chart(measure: Measure, lines: list[Line], odd: Array) -> dict[str, Any]:
    values = measure.values[~np.isnan(measure.values)]
    x = Scale.over(values, ACROSS)
    bins = min(MAX_BINS, 4 + 2 * int(np.sqrt(len(values))))
    counts, edges = np.histogram(values, bins, x.ends)
    y = Scale((0, max(1.04 * counts.max(), 5)), UP, whole=True)
    tops = {edge: min(y(n), HEIGHT - 1) for edge, n in zip(x(edges), counts, strict=False) if n}
    return {
        "measure": measure,
        "count": len(values),
        "quartiles": np.percentile(values, [25, 50, 75]).tolist(),
        "axes": (x, y),
        "bars": [(edge, top, round(HEIGHT - top, 1)) for edge, top in tops.items()],
        "bar_width": round(WIDTH / bins - 1, 1),
        "by_age": _by_age(measure, lines, odd),
    }


def _by_age(measure: Measure, lines: list[Line], odd: Array) -> dict[str, Any] | None:
    """All points are one path, which a browser draws at once. Only outliers are links."""
    shown = np.flatnonzero(~np.isnan(measure.values + measure.ages))
    if not len(shown):
        return None
    ages, values = measure.ages[shown], measure.values[shown]
    x, y = Scale.over(ages, ACROSS), Scale.over(values, UP)
    points = list(zip(x(ages), y(values), strict=True))
    ends = np.array([ages.min(), ages.max()])
    return {
        "axes": (x, y),
        "points": "".join(f"M{a:g} {b:g}h0" for a, b in points),
        "point_width": 6 if len(points) < 200 else 3,
        "outliers": [(*at, lines[i]) for i, at in zip(shown, points, strict=True) if odd[i]],
        "ends": measure.line and (*x(ends), *y(np.polyval(measure.line, ends))),
    }
