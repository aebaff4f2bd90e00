"""A brain's intensities as points that can be clustered."""

from dataclasses import dataclass, replace

import numpy as np

from grisea.brain.background import black_level
from grisea.image import Array

from .brain import Brain

# Vessels, fat, contrast agent and bone lie beyond the tissues by more than this share of their
# span. They are clipped there, and have no say in the fit.
FENCE = 0.6
SOME = 50_000  # voxels that settle a standard deviation


@dataclass(frozen=True, eq=False)
class Features:
    """Each sequence is in units of its standard deviation in the brain."""

    points: Array  # N x sequences
    trusted: Array  # N: False where a value was clipped or filled in
    typical: Array  # tissues x sequences
    black: Array  # the background
    scales: Array

    @classmethod
    def of(cls, brain: Brain, typical: Array) -> "Features":
        reach = FENCE * np.ptp(typical, axis=0)
        low, high = (typical.min(0) - reach)[:, None], (typical.max(0) + reach)[:, None]
        values = np.clip(brain.values, low, high)
        trusted = (values == brain.values).all(0)
        some = values[:, :: 1 + len(trusted) // SOME].astype(float)
        scales = np.nanstd(some, axis=1).astype(np.float32)
        scales[~(scales > 0)] = 1
        points = gaps_filled(np.ascontiguousarray(values.T) / scales, typical / scales)
        black = np.array([black_level(image) for image in brain.images.values()], np.float32)
        return cls(points, trusted, typical / scales, black / scales, scales)

    def part(self, rows: Array) -> "Features":
        return replace(self, points=self.points[rows], trusted=self.trusted[rows])


def gaps_filled(points: Array, typical: Array) -> Array:
    """A missing value becomes that of the tissue that the voxel's other values are nearest to."""
    rows = np.unique(np.flatnonzero(np.isnan(points)) // points.shape[1])
    gapped = points[rows]
    nearest = np.nansum((gapped[:, None] - typical) ** 2, axis=2).argmin(1)
    points[rows] = np.where(np.isnan(gapped), typical[nearest], gapped)
    return points
