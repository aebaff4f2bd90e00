"""Points and curves on two axes, laid out for the macro in `plots.html`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grisea.image import Array

WIDTH, HEIGHT = 400, 150


@dataclass(frozen=True, eq=False)
class Series:
    x: Sequence[float] | Array
    y: Sequence[float] | Array
    color: str
    joined: bool = False
    solid: Sequence[bool] | None = None  # the other points are hollow


def plot(
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    rules: Sequence[float] = (),
    also: Sequence[float] = (),
) -> dict[str, Any]:
    """`rules` are heights of lines across it, and `also` are heights to keep in view."""
    across = _Axis.over(np.concatenate([one.x for one in series]), 0, WIDTH)
    up = _Axis.over(np.concatenate([*(one.y for one in series), rules, also]), HEIGHT, 0)

    def points(one: Series) -> list[tuple[float, float, bool]]:
        solid = one.solid or [True] * len(one.x)
        return list(zip(across.place(one.x), up.place(one.y), solid, strict=True))

    return {
        "width": WIDTH,
        "height": HEIGHT,
        "labels": (x_label, y_label),
        "ticks": (across.ticks(), up.ticks()),
        "rules": up.place(rules),
        "series": [{"color": s.color, "joined": s.joined, "points": points(s)} for s in series],
    }


@dataclass(frozen=True)
class _Axis:
    ends: tuple[float, float]
    pixels: tuple[int, int]
    whole: bool  # its values are all integers

    @classmethod
    def over(cls, values: Array, first: int, last: int) -> "_Axis":
        margin = 0.05 * np.ptp(values) or 1
        whole = bool((values == np.rint(values)).all())
        return cls((values.min() - margin, values.max() + margin), (first, last), whole)

    def place(self, values: Sequence[float] | Array) -> list[float]:
        return np.interp(values, self.ends, self.pixels).round(1).tolist()

    def ticks(self) -> list[tuple[float, str]]:
        rough = max((self.ends[1] - self.ends[0]) / 7, self.whole)
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
        step = steps[steps >= rough][0]
        values = np.arange(np.ceil(self.ends[0] / step), self.ends[1] / step) * step + 0
        return list(zip(self.place(values), (f"{value:g}" for value in values), strict=True))
