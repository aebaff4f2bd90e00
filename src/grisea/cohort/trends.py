"""What shows only across scans: change between sessions, and what stands out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any
from unicodedata import normalize

import numpy as np

from grisea.cohort.review import CohortScan
from grisea.errors import Notice
from grisea.image import Array
from grisea.io.bids import SEQUENCE_NAMES, naturally
from grisea.io.table import Row

OUTLIER_Z = 3.5  # Iglewicz and Hoaglin's bound on the robust z-score
MIN_SCANS, MIN_FOR_AGE = 8, 20  # fewer give no usable spread, or no usable line against age
MIN_SPREAD = 0.005  # of the median: scans that are nearly copies make no outlier of the next one
FIRST_SESSIONS = ("pre", "base", "bl", "before", "screen")  # which sort after "post" or "2"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
CONTRAST = "contrast_to_noise"


@dataclass
class Entry:
    """A scan, and all that the group level knows of it."""

    scan: CohortScan
    person: str
    session: str | None
    facts: Row
    volumes: dict[str, float | None]  # after any correction
    warnings: list[Notice]
    corrected: bool = False
    baseline: str | None = None
    changes: dict[str, float] = field(default_factory=dict)  # in per cent of the baseline
    oddness: float = 0  # its largest robust z-score, if it is an outlier

    @property
    def counts(self) -> bool:
        return self.scan.status == "ok" and self.scan.mark != "fail"

    @property
    def age(self) -> float | None:
        """BIDS writes 89+ for all who are older."""
        match = re.fullmatch(
            r"(\d+\.?\d*)\s*(\+|y\w*)?", normalize("NFKC", self.facts.get("age") or ""), re.I
        )
        return float(match[1]) if match else None

    @property
    def date(self) -> str:
        return self.facts.get("acq_time") or self.facts.get("date") or ""

    @property
    def sequences(self) -> str:
        keys = self.scan.provenance.get("cohort", {}).get("inputs", ())
        return "+".join(key for key in keys if key in SEQUENCE_NAMES)

    def value(self, name: str) -> float | None:
        quality = self.scan.provenance.get("quality", {})
        contrast = quality.get(CONTRAST, quality.get(f"gray_{CONTRAST}"))  # the second in a cord
        return contrast if name == CONTRAST else self.volumes.get(name)


def add_changes(entries: list[Entry]) -> None:
    """From each person's first usable session; if that has several runs, from their mean."""
    people = defaultdict(list)
    for entry in entries:
        if entry.counts and entry.session:
            people[entry.person].append(entry)
    for own in people.values():
        session = _first(own).session
        baseline = [entry for entry in own if entry.session == session]
        for entry in (entry for entry in own if entry.session != session):
            entry.baseline = session
            for name, size in entry.volumes.items():
                sizes = [v for first in baseline if (v := first.volumes.get(name)) is not None]
                if size is not None and any(sizes):
                    entry.changes[name] = 100 * (size / fmean(sizes) - 1)


def _first(own: list[Entry]) -> Entry:
    """By ISO date where all have one, then by age, then by the session's label."""
    dated = all(ISO_DATE.match(entry.date) for entry in own)
    aged = all(entry.age is not None for entry in own)

    def order(entry: Entry) -> tuple[Any, ...]:
        label = str(entry.session).lower()
        is_later = not label.startswith(FIRST_SESSIONS)
        return dated and entry.date, aged and entry.age, is_later, naturally(label)

    return min(own, key=order)


def flag_outliers(entries: list[Entry], names: tuple[str, ...]) -> None:
    usable = [entry for entry in entries if entry.counts]
    ages = np.array([entry.age for entry in usable], float)
    scores: dict[int, dict[str, float]] = defaultdict(dict)
    for name in (*names, CONTRAST):
        values = np.array([entry.value(name) for entry in usable], float)
        changes = np.array([entry.changes.get(name) for entry in usable], float)
        words = name.replace("_", " ")
        for index, z in _outliers(values, ages):
            if name != CONTRAST or z < 0:
                scores[index][words] = z
        for index, z in _outliers(100 + changes, ages * np.nan):
            scores[index][f"change in {words}"] = z
    for index, own in scores.items():
        listed = ", ".join(f"{what} {z:+.1f}" for what, z in own.items())
        usable[index].warnings.append(Notice("outlier", f"Robust z-scores: {listed}."))
        usable[index].oddness = max(map(abs, own.values()))


def _outliers(values: Array, ages: Array) -> Iterator[tuple[int, float]]:
    """Indices and robust z-scores. Someone whose age is known is set against their age."""
    known = ~np.isnan(values)
    if known.sum() < MIN_SCANS:
        return
    median = np.median(values[known])
    line, aged = age_line(ages, values), known & ~np.isnan(ages)
    with_age = aged if line is not None else np.zeros_like(aged)
    residuals = values - np.where(with_age, np.polyval(line or [0], ages), median)
    for own, peers in [(with_age, residuals[with_age]), (~with_age, values[known] - median)]:
        if own.any():
            z = residuals / max(_spread(peers), MIN_SPREAD * abs(median), 1e-9)
            yield from ((int(i), float(z[i])) for i in np.flatnonzero(own & (abs(z) > OUTLIER_Z)))


def age_line(ages: Array, values: Array) -> list[float] | None:
    """Slope and intercept, fitted again without the points that lie far off."""
    used = both = ~np.isnan(ages + values)
    line = None
    for _ in range(3):
        if used.sum() < MIN_FOR_AGE or not np.ptp(ages[used]):
            break
        line = np.polyfit(ages[used], values[used], 1).tolist()
        residuals = values - np.polyval(line, ages)
        used = both & (abs(residuals) <= OUTLIER_Z * _spread(residuals[both]))
    return line


def _spread(residuals: Array) -> float:
    """The standard deviation, were they normal."""
    return 1.4826 * float(np.median(abs(residuals)))


def flag_unlike(entries: list[Entry]) -> None:
    """Volumes from other sequences, settings or versions differ by more than a year's ageing."""
    usable = [entry for entry in entries if entry.counts]

    def settings(entry: Entry) -> str:
        return str(
            sorted((entry.scan.provenance["cohort"]["settings"] | {"outputs": None}).items())
        )

    for kind, key in [("sequences", lambda entry: entry.sequences), ("settings", settings)]:
        counts = Counter(map(key, usable))
        usual = max(counts, key=counts.__getitem__, default=None)
        what = usual if kind == "sequences" else "other settings, or another version"
        for entry in usable:
            if key(entry) != usual:
                entry.warnings.append(Notice(f"other-{kind}", f"Most scans were made with {what}."))
