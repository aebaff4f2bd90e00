"""From the seeds of a mass to its outline, and to its parts. Arrays are dense, on one grid."""

import numpy as np
from scipy import ndimage

from grisea.align.resample import resample
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING
from grisea.filters.regions import fill_holes, holding
from grisea.filters.smooth import blur, shrink
from grisea.image import Array, Image, bounding_box

# The edge lies at this share of the water in the tumour's middle, but no nearer to healthy brain
# than this many standard deviations. Enhancement over PLAINLY is tumour however dry it is.
EDGE_SHARE, EDGE_FLOOR, PLAINLY = 0.17, 1.05, 4.0
# Neighbours this near vote on a voxel, each by its distance from the edge up to MAX_VOTE.
EDGE_MM, MAX_VOTE = 1.2, 1.5
# Cortex and the ventricles' lining are bright, but too thin to fill this share of a neighbourhood.
# They are kept only on the fringe of what does.
BODY_MM, BODY, FRINGE = 4.0, 0.6, 0.12
# Enhancement counts from this share of the tumour's strongest, and from this floor.
STRONGEST, ENHANCING_SHARE, ENHANCING_FLOOR, ENHANCING_MM = 98, 0.2, 0.8, 0.7
UNSUBTRACTED_FLOOR = 1.3
# Vessels and noise fill less of a neighbourhood than this.
SOLID, NEAR_SOLID = 0.28, 0.025
# The core is what a ball of this radius cannot reach through the enhancing rim.
BALL_MM, BALL_VOXEL_MM = 12.0, 2.0
# Where that is under this share of the tumour, or faint, the darkest part on T1 is core too.
LOW_GRADE = 0.15
DARKER = 0.1  # than grey matter, as a share of bright tissue; oedema alone is no darker


def whole_tumor(water: Array, enhancement: Array, seeds: Array, voxel_mm: Array) -> Array:
    edge = max(EDGE_SHARE * float(np.median(water[seeds])), EDGE_FLOOR)
    votes = np.maximum(water - edge, enhancement - PLAINLY).clip(-MAX_VOTE, MAX_VOTE)
    inside = blur(votes, EDGE_MM / voxel_mm) > 0
    body = holding(blur(inside, BODY_MM / voxel_mm) > BODY, seeds)
    tumor = holding(body | (inside & (blur(body, BODY_MM / voxel_mm) > FRINGE)), body)
    return fill_holes(tumor)


def parts(tumor: Array, enhancement: Array, t1: Array, voxel_mm: Array, subtracted: bool) -> Array:
    """Labels. `t1` is 0 for grey matter. Faint enhancement counts only if a plain T1 was
    `subtracted`, since some tumours are a little bright without contrast agent."""
    wide = BODY_MM / voxel_mm
    enhancement = blur(enhancement, ENHANCING_MM / voxel_mm)
    strongest = np.percentile(enhancement[tumor], STRONGEST)
    floor = ENHANCING_FLOOR if subtracted else UNSUBTRACTED_FLOOR if strongest > PLAINLY else np.inf
    enhancing = tumor & (enhancement > max(ENHANCING_SHARE * strongest, floor))
    solid = enhancing & (blur(enhancing, wide) > SOLID)
    enhancing = holding(enhancing, solid) & (blur(solid, wide) > NEAR_SOLID)
    core = enhancing | enclosed(enhancing, voxel_mm)
    if strongest < PLAINLY or core.sum() < LOW_GRADE * tumor.sum():
        t1 = blur(t1 * tumor, wide) / (blur(tumor, wide) + 1e-6)
        core |= t1 < min(np.percentile(t1[tumor], [10, 90]).mean(), -DARKER)
    labels = np.where(core, np.uint8(CORE), np.uint8(EDEMA)) * tumor
    labels[enhancing] = ENHANCING
    return labels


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
