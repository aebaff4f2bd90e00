"""Points and curves on two axes, laid out for the macros in `plots.html`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grisea.image import Array

WIDTH, HEIGHT = 400, 150
ACROSS, UP = (0, WIDTH), (HEIGHT, 0)


@dataclass(frozen=True)
class Scale:
    """One axis. Called with values, it gives their pixels."""

    ends: tuple[float, float]
    pixels: tuple[int, int]  # at the ends
    whole: bool = False  # its values are all integers

    @classmethod
    def over(cls, values: Array, pixels: tuple[int, int]) -> "Scale":
        whole = bool((values == np.rint(values)).all())
        margin = 0.05 * np.ptp(values) or max(0.01 * abs(values[0]), whole)
        return cls((values.min() - margin, values.max() + margin), pixels, whole)

    def __call__(self, values: Any) -> Any:
        (low, high), (first, last) = self.ends, self.pixels
        places = first + (np.asarray(values) - low) / (high - low) * (last - first)
        return places.round(1).tolist()

    @property
    def ticks(self) -> list[tuple[float, str]]:
        rough = max((self.ends[1] - self.ends[0]) / 7, self.whole)
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
        step = steps[steps >= rough][0]
        values = np.arange(np.ceil(self.ends[0] / step), self.ends[1] / step) * step + 0
        return [(self(value), f"{value:g}") for value in values]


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
    across = Scale.over(np.concatenate([one.x for one in series]), ACROSS)
    up = Scale.over(np.concatenate([*(one.y for one in series), rules, also]), UP)

    def points(one: Series) -> list[tuple[float, float, bool]]:
        solid = one.solid or [True] * len(one.x)
        return list(zip(across(one.x), up(one.y), solid, strict=True))

    return {
        "scales": (across, up),
        "labels": (x_label, y_label),
        "rules": up(rules),
        "series": [{"color": s.color, "joined": s.joined, "points": points(s)} for s in series],
    }
