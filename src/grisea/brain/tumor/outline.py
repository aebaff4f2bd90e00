"""From the seeds of a mass to its outline. Arrays are dense, on one grid."""

import numpy as np
from scipy import ndimage

from grisea.align.resample import resample
from grisea.brain.tumor.relearn import MAX_ODDS, log_odds
from grisea.filters.regions import fill_holes, holding
from grisea.filters.smooth import blur, shrink
from grisea.image import Array, Image, bounding_box

# The draft is generous. Its edge lies at this share of the water in the tumour's middle, or at
# this many standard deviations. Enhancement over PLAINLY is tumour however dry it is.
EDGE_SHARE, EDGE_FLOOR, PLAINLY = 0.12, 0.8, 4.0
FAINT = 2.0  # enhancement under this may be only noise or shading
# Neighbours this near vote on a voxel, each by its distance from the edge up to MAX_VOTE.
EDGE_MM, MAX_VOTE = 1.2, 1.5
# Cortex and the ventricles' lining are bright, but too thin to fill this share of a neighbourhood.
# They are kept only on the fringe of what does.
BODY_MM, BODY, FRINGE = 4.0, 0.6, 0.12
# A rim encloses what a ball of this radius cannot reach through it.
BALL_MM, BALL_VOXEL_MM = 12.0, 2.0


def draft(water: Array, enhancement: Array, seeds: Array, voxel_mm: Array, dry: bool) -> Array:
    """A `dry` scan shows little water, so less enhancement has to do."""
    least = FAINT if dry else PLAINLY
    edge = max(EDGE_SHARE * float(np.median(water[seeds])), EDGE_FLOOR)
    votes = np.maximum(water - edge, enhancement - least).clip(-MAX_VOTE, MAX_VOTE)
    return _mass(votes, seeds, voxel_mm)


def redrawn(tumor: Array, values: Array, brain: Array, seeds: Array, voxel_mm: Array) -> Array:
    """`values` has the sequences, as channels x the grid."""
    odds = log_odds(tumor, values, brain, voxel_mm)
    odds[seeds] = MAX_ODDS  # a small focus may be unlike the large ones that were learned
    return _mass(odds, seeds, voxel_mm) & brain


def _mass(votes: Array, seeds: Array, voxel_mm: Array) -> Array:
    inside = blur(votes, EDGE_MM / voxel_mm) > 0
    body = holding((blur(inside, BODY_MM / voxel_mm) > BODY) | (seeds & inside), seeds)
    tumor = holding(body | (inside & (blur(body, BODY_MM / voxel_mm) > FRINGE)), body)
    return fill_holes(tumor)


def enclosed(rim: Array, voxel_mm: Array) -> Array:
    if not rim.any():
        return rim
    box, within = bounding_box(rim), np.zeros_like(rim)
    fine = Image(rim[box], np.diag([*voxel_mm, 1]))
    coarse = shrink(fine, BALL_VOXEL_MM)
    margin = int(BALL_MM / BALL_VOXEL_MM) + 2
    outside = np.pad(coarse.data < 0.4, margin, constant_values=True)
    grown = fill_holes(ndimage.distance_transform_edt(outside, coarse.voxel_mm) < BALL_MM)
    depth = ndimage.distance_transform_edt(grown, coarse.voxel_mm)[(np.s_[margin:-margin],) * 3]
    within[box] = resample(Image(depth, coarse.affine), fine).data > BALL_MM
    return within
