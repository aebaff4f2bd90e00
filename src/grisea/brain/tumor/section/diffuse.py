"""Masses that hold too much water: bright on FLAIR, T2 and PD, and dark on T1.

Intensities are counted in spreads beyond the healthy level.
"""

import numpy as np
from scipy import ndimage

from grisea.brain.stripping.balls import dilate, erode, seal
from grisea.filters.regions import Regions, fill_holes, holding
from grisea.image import Array, uncrop

from .healthy import contrast
from .view import Mass, View, box_around, smoothed, smoothed_within

ABNORMAL, CERTAIN = 2.0, 6.0  # beyond the second, brighter is no surer
CORE_MM = 3.0  # a mass is thicker than twice this; cortex, caps and most plaques are not
SMOOTH_MM = 1.2
# A tumour's core holds this many spreads times mm2 that the other side does not match: on FLAIR,
# and on the sequences where grey matter and CSF can look like it.
LEAST_FLAIR, LEAST_OTHER = 300.0, 900.0
UNMIRRORED = 2.5  # times as much is asked where there is no other side to compare
HINT = 0.25  # with less evidence than this, a core is not looked at further
# The outline is tried at these shares of the core's brightness, but above healthy tissue.
EDGE_SHARES, FAINTEST_EDGE = (0.2, 0.27, 0.35, 0.45, 0.55), 1.1
NECK_MM = 2.0  # the outline does not follow a ribbon of cortex thinner than twice this
GAP_MM = 4.0  # a tumour spans the sulci in it
THIN_MM = 5  # cortex, sulci and most ventricles hold no disc of this radius
# The spread is at least this share of the step between white and grey matter, at these percentiles.
GRAY_STEP, WHITE_AND_GRAY = 0.6, (15, 65)
FLUID = 0.75  # of the way from white matter to CSF


def diffuse_masses(view: View, data: Array, kind: str) -> list[Mass]:
    """`kind` is the sequence's contrast: T1, T2 or FLAIR."""
    sign = -1 if kind == "T1" else 1
    seen = view.inside & ~np.isnan(data)
    thick, fluid = (data, ~seen) if kind == "FLAIR" else _without_folds(data, seen, sign)
    least = LEAST_FLAIR if kind == "FLAIR" else LEAST_OTHER
    least *= UNMIRRORED if view.mirror is None else 1
    suspect = None
    # The second time, healthy tissue is fitted without what the first found.
    for worth_outlining in (HINT, 1):
        found = contrast(view, thick, sign, suspect)
        spread = found.spread
        if kind != "FLAIR":
            steps = np.percentile((sign * data / found.level)[found.healthy], WHITE_AND_GRAY)
            spread = max(spread, GRAY_STEP * np.ptp(steps))
        scores = found.excess / spread * seen
        cores = [core for core in _cores(view, scores, fluid, least) if core.evidence > HINT]
        masses = [
            Mass(_outline(view, scores, core.region), core.evidence)
            if core.evidence >= worth_outlining
            else core
            for core in cores
        ]
        if not masses:
            break
        suspect = dilate(np.any([mass.region for mass in masses], 0), GAP_MM)
    return masses


def _without_folds(data: Array, seen: Array, sign: int) -> tuple[Array, Array]:
    """The slice with all that is thin turned to white matter; and where it looks like CSF."""
    wet = sign * smoothed_within(data, seen, 0.8)
    white, fluid = np.percentile(wet[seen], [25, 99.5])
    disc = np.hypot(*np.ogrid[-THIN_MM : THIN_MM + 1, -THIN_MM : THIN_MM + 1]) < THIN_MM + 0.2
    thick = sign * ndimage.grey_opening(np.where(seen, wet, white), footprint=disc)
    return np.where(seen, thick, np.nan), wet > white + FLUID * (fluid - white)


def _cores(view: View, scores: Array, fluid: Array, least: float) -> list[Mass]:
    abnormal = fill_holes(smoothed(scores > ABNORMAL, SMOOTH_MM) > 0.5)
    regions = Regions.of(erode(abnormal & (view.depths_mm > 1), CORE_MM))
    if view.mirror is None:  # then only its brightness tells a ventricle
        worth = scores * ~fluid
    else:
        worth = scores - np.maximum(view.mirror.reflect(smoothed(scores, 2)), 0)
    worth = np.where(scores < 0, ABNORMAL, worth.clip(0, CERTAIN))  # a cyst counts too
    cores = map(regions.mask_of, np.arange(1, len(regions.sizes))[:, None])
    return [Mass(core, float(worth[core].sum() / least)) for core in cores]


def _outline(view: View, scores: Array, core: Array) -> Array:
    """Of the contours around a core, the one with the most edge along it."""
    top = np.percentile(scores[dilate(core, CORE_MM)], 75)
    box = box_around(holding(scores > 0.8 * FAINTEST_EDGE, dilate(core, CORE_MM)) | core, GAP_MM)
    scores, core, inner = scores[box], core[box], view.inner[box]
    slopes = np.hypot(*np.gradient(smoothed(scores.clip(0, top), 1)))

    def contour(level: float) -> Array:
        above = fill_holes(smoothed(np.clip(scores - level, -1, 1), SMOOTH_MM) > 0)
        return dilate(holding(erode(above, NECK_MM), core), NECK_MM)

    def edge(region: Array) -> float:
        """By the perimeter of a disc as large, so that raggedness earns nothing."""
        rim = dilate(region, 1) & ~erode(region, 1) & inner
        return float(slopes[rim].mean() * np.sqrt(region.sum())) if rim.any() else 0

    levels = sorted({max(FAINTEST_EDGE, share * top) for share in EDGE_SHARES})
    best = max(map(contour, levels), key=edge)
    return uncrop(seal(best | core, GAP_MM), box, view.inside.shape) & view.inside
