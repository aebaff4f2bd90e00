"""The report on a cohort: what needs a look, and how the volumes are spread."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grisea.errors import Notice
from grisea.image import Array
from grisea.report.page import render

WIDTH, HEIGHT = 400, 150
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


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    length: float

    @classmethod
    def of(cls, values: Array, length: float) -> "Scale":
        margin = 0.04 * np.ptp(values) or 0.01 * abs(values[0]) or 1
        return cls(values.min() - margin, values.max() + margin, length)

    def __call__(self, values: Any) -> Any:
        return np.round((values - self.low) / (self.high - self.low) * self.length, 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / 6
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
        step = steps[steps >= rough][0]
        ticks = np.arange(np.ceil(self.low / step), self.high / step) * step + 0
        return [(self(tick), f"{tick:g}") for tick in ticks]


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
        width=WIDTH,
        height=HEIGHT,
    )


def _chart(measure: Measure, lines: list[Line], odd: Array) -> dict[str, Any]:
    values = measure.values[~np.isnan(measure.values)]
    x = Scale.of(values, WIDTH)
    bins = min(MAX_BINS, 4 + 2 * int(np.sqrt(len(values))))
    counts, edges = np.histogram(values, bins, (x.low, x.high))
    y = Scale(0, max(1.04 * counts.max(), 5), HEIGHT)
    return {
        "measure": measure,
        "count": len(values),
        "quartiles": np.percentile(values, [25, 50, 75]).tolist(),
        "axes": (x, y),
        "bars": [(x(edge), y(n)) for edge, n in zip(edges, counts, strict=False) if n],
        "bar_width": round(WIDTH / bins - 1, 1),
        "by_age": _by_age(measure, lines, odd),
    }


def _by_age(measure: Measure, lines: list[Line], odd: Array) -> dict[str, Any] | None:
    """All points are one path, which a browser draws at once. Only outliers are links."""
    shown = np.flatnonzero(~np.isnan(measure.values + measure.ages))
    if not len(shown):
        return None
    ages, values = measure.ages[shown], measure.values[shown]
    x, y = Scale.of(ages, WIDTH), Scale.of(values, HEIGHT)
    points = list(zip(x(ages).tolist(), (HEIGHT - y(values)).round(1).tolist(), strict=True))
    ends = np.array([ages.min(), ages.max()])
    return {
        "axes": (x, y),
        "points": "".join(f"M{a:g} {b:g}h0" for a, b in points),
        "point_width": 6 if len(points) < 200 else 3,
        "outliers": [(*at, lines[i]) for i, at in zip(shown, points, strict=True) if odd[i]],
        "ends": measure.line and (*x(ends), *(HEIGHT - y(np.polyval(measure.line, ends)))),
    }
