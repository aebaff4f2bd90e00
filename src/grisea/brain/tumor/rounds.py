"""Rounds of fuzzy c-means over a brain's voxels, each named by rules and kept on record."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grisea.brain.classical.brain import Brain
from grisea.brain.classical.features import gaps_filled
from grisea.brain.classical.slicewise import redo_by_slice
from grisea.brain.tumor.rules import CODES, Verdict
from grisea.cluster import fcm
from grisea.cluster.cloud import Cloud
from grisea.cluster.lloyd import Nearest
from grisea.image import Array, Image

POINTS, SLICE_POINTS = 8192, 1024  # a sample that settles the centres, or adapts them to a slice
TOLERANCE, RESTARTS = 3e-4, 3  # the rules look at the order of the centres, not their decimals

Rules = Callable[[Array], list[Verdict]]


@dataclass
class Rounds:
    brain: Brain
    points: Array  # N x features, NaN where missing
    to_scan: Callable[[Array], Array]  # from features to the scans' own intensities
    per_slice: bool  # each slice then moves the volume's centres, and applies the rules again
    records: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def run(self, name: str, active: Array, centers: Array, decide: Rules) -> Array:
        """The class code of every voxel, and 0 for those that are masked out."""
        points, verdicts = self.points[active], decide(centers)
        labels = nearest(points, centers)
        codes = _codes(verdicts)[labels]
        counts = np.bincount(labels, minlength=len(centers)).tolist()
        self.records[name] = [
            {"center": center, "voxels": count, "class": kind, "rule": rule}
            for center, count, (kind, rule) in zip(
                self.to_scan(centers).tolist(), counts, verdicts, strict=True
            )
        ]

        def of_slice(rows: Array) -> Array:
            own = fuzzy_centers(some(points[rows], SLICE_POINTS), len(centers), centers)
            return _codes(decide(own))[nearest(points[rows], own)]

        if self.per_slice:
            region = Image(self.brain.in_box(active), self.brain.region.affine)
            redo_by_slice(codes[None], region, of_slice)
        every = np.zeros(len(active), np.uint8)
        every[active] = codes
        return every

    def centers(self, active: Array, k: int) -> Array:
        return fuzzy_centers(self.points[some(np.flatnonzero(active))], k)


def some(rows: Array, count: int = POINTS) -> Array:
    if len(rows) <= count:
        return rows
    return rows[np.random.default_rng(0).integers(len(rows), size=count)]


def fuzzy_centers(points: Array, k: int, starts: Array | None = None) -> Array:
    """Where most points lack a feature, the brain's median stands in for it."""
    complete = points[~np.isnan(points).any(1)]
    points = complete if 2 * len(complete) > len(points) else np.nan_to_num(points)
    k = k if starts is not None else min(k, len(np.unique(points, axis=0)))
    return fcm(points, k, starts=starts, restarts=RESTARTS, tolerance=TOLERANCE).centers


def nearest(points: Array, centers: Array) -> Array:
    """The highest membership is that of the nearest centre, by the features that were measured."""
    return Nearest(centers).sweep(Cloud(gaps_filled(points.astype(np.float32), centers))).labels


def _codes(verdicts: list[Verdict]) -> Array:
    return np.array([CODES[name] for name, _ in verdicts], np.uint8)
