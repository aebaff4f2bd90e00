"""What the two published methods share: healthy intensities, masses, and the healthy rest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grisea.brain.classical.brain import Brain
from grisea.brain.classical.tissue import Plan, segment
from grisea.brain.tumor.finding import Finding
from grisea.brain.tumor.foci import axial_axis
from grisea.cluster import kmeans
from grisea.errors import Notice
from grisea.filters.classical import MAD_TO_SD
from grisea.filters.regions import Regions, fill_holes, holding
from grisea.filters.smooth import blur
from grisea.image import Array, uncrop

# An opening at this scale cuts off cortex, vessels and meninges, which are up to 4 mm thick.
OPENING_MM, ERODED, REGROWN = 2.0, 0.7, 0.1
# A region is a mass if somewhere it fills this share of a Gaussian this wide.
MASS_MM, MASS_SHARE = 4.0, 0.7
MAX_HOLE_MM2 = 2000  # a necrotic centre is smaller, and what cortex or meninges surround is larger
CLIP, CLIP_ROUNDS = 2.5, 3  # standard deviations above the median that hold the healthy tissue
# This percentile lies within this many of them, or white matter could pass for a tumour on T1.
BULK_PERCENTILE, BULK_REACH = 80, 1.25
# The warnings of a tissue clustering that bear on a tumour too.
RELEVANT = ("poor-alignment", "unexpected-contrast")


@dataclass(frozen=True, eq=False, kw_only=True)
class Staged(Finding):
    """A finding that shows its way. `details` describes the clusters."""

    stages: dict[str, Array]  # in order, on the whole grid


def spread(values: Array, sequence: str) -> tuple[float, float]:
    """The median, and a standard deviation on which a tumour has little effect."""
    some = values[:: 1 + len(values) // 50_000]
    middle, deviation, bulk = np.inf, np.inf, -np.inf
    if sequence in ("t1", "t1c"):
        bulk = np.nanpercentile(some, BULK_PERCENTILE)
    for _ in range(CLIP_ROUNDS):
        healthy = some[some <= middle + CLIP * deviation]
        middle = float(np.median(healthy))
        scatter = max(MAD_TO_SD * np.median(np.abs(healthy - middle)), (bulk - middle) / BULK_REACH)
        deviation = float(scatter or healthy.std() or 1)
    return middle, deviation


def _opened(mask: Array, voxel_mm: Array) -> Array:
    """Erosion, then dilation within the mask. Gaussians serve any voxel shape at one cost."""
    sigma = OPENING_MM / voxel_mm
    return mask & (blur(blur(mask, sigma) > ERODED, sigma) > REGROWN)


def masses(mask: Array, voxel_mm: Array) -> Array:
    """Without the regions that are too thin."""
    return holding(mask, blur(mask, MASS_MM / voxel_mm) > MASS_SHARE)


def filled(mask: Array, voxel_mm: Array) -> Array:
    """With the holes that it surrounds in an axial plane, or in a single slice."""
    axis = axial_axis(mask.shape)
    limit = MAX_HOLE_MM2 / np.delete(voxel_mm, axis).prod()
    whole = mask.copy()
    for plane in np.moveaxis(whole, axis, 0):
        if plane.any():
            holes = Regions.of(fill_holes(plane) & ~plane)
            plane |= holes.mask_of(np.flatnonzero(holes.sizes < limit))
    return whole


def solid(mask: Array, voxel_mm: Array) -> Array:
    """Filled, so that a ring counts as a mass, and then opened."""
    return _opened(filled(mask, voxel_mm), voxel_mm)


def conclude(
    brain: Brain,
    labels: Array,
    stages: dict[str, Array],
    details: dict[str, Any],
    warnings: tuple[Notice, ...] = (),
    divided: bool = False,
) -> Staged:
    """From arrays over the brain's box. The healthy rest is divided by k-means."""

    def whole(part: Array) -> Array:
        return uncrop(part, brain.box, brain.mask.shape)

    labels = whole(labels.astype(np.uint8))
    rest = segment(replace(brain, mask=brain.mask & (labels == 0)), Plan(kmeans, 1, started=True))
    relevant = RELEVANT if 1 in labels.shape else (*RELEVANT, "brain-cut")
    return Staged(
        labels,
        rest.whole(rest.labels),
        brain.images,
        divided,
        None if brain.world_to_atlas is None else brain.world_to_atlas[0],
        (*brain.warnings, *(each for each in rest.warnings if each.name in relevant), *warnings),
        brain.details | details,
        stages={name: whole(stage) for name, stage in stages.items()},
    )
