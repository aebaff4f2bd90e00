"""Parting a thresholded brain from its scalp, as gently as will do."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from grisea.filters.regions import fill_holes, largest_region
from grisea.image import Array

from .balls import depths, dilate, erode, seal
from .head import Head

MARGIN_MM = 2.0  # regrowth goes this much further than erosion, to take in the outer CSF
SEAL_MM = 8.0  # closes sulci and cisterns, so that the ventricles count as holes
SKIN_MM = 5.0  # no brain lies this near the surface of a head
OUTLINE_MM = 10.0  # a ball of this radius stays out of the ears, the nose and the skull
# A region has come free if it covers at most this much more of the skin than the best one does.
STRAY_SHARE = 0.02
# Skin fades into the air, but a mask cuts through tissue: at over this share of its brightness.
CUT_EDGE = 0.15
# Under a scalp, within this depth, the skull dims the darkest quarter of a layer to this share.
SKULL_DEPTH_MM, SKULL_DIP = 24.0, 0.6
SCALP = 0.4  # of typical tissue: a scalp is brighter, and the ghosts in the air are not
# To this depth, a bare brain has this share of tissue's brightness. A scalp has more, or less.
BARE_MM, CORTEX = 8.0, (0.7, 1.12)
MASKED_SHARE = 0.2  # a stripped scan has at least this share of exact zeros around it


def regrown(head: Head, core: Array, eroded_mm: float) -> Array:
    return dilate(core, (eroded_mm + MARGIN_MM) / head.grid_mm)


def filled(head: Head, region: Array) -> Array:
    return seal(region, SEAL_MM / head.grid_mm)


def body(head: Head) -> Array:
    return seal(head.data > head.air, OUTLINE_MM / head.grid_mm)


def under_skin_mm(head: Head) -> Array:
    """The depth of each voxel, in a body that is free of the ghosts and noise around it."""
    solid = ndimage.gaussian_filter(head.data, 1 / head.grid_mm) > head.level(SCALP)
    whole = largest_region(seal(solid, OUTLINE_MM / head.grid_mm))
    return depths(whole) * head.grid_mm


def _skin(head: Head) -> Array:
    whole = body(head)
    return whole & ~erode(whole, SKIN_MM / head.grid_mm)


def skin_covered(head: Head, mask: Array) -> float:
    """The share of the skin that a mask on the image's grid takes in."""
    skin = head.on_image_grid(_skin(head))
    return float(mask[skin].mean()) if skin.any() else 0.0


def first_detached(head: Head, regions: Sequence[Array]) -> int:
    """Of regions made by ever harsher settings, the first that stays clear of the skin."""
    if len(regions) == 1 or already_stripped(head):
        return 0
    skin = _skin(head)
    covered = np.array([np.count_nonzero(r & skin) if r.any() else np.inf for r in regions])
    return int(np.argmax(covered <= covered.min() + STRAY_SHARE * np.count_nonzero(skin)))


def already_stripped(head: Head) -> bool:
    """Then the "skin" is cortex, and keeping clear of it would cost brain."""
    data = head.image.data.squeeze()
    if np.mean(data == 0) < MASKED_SHARE:
        return False
    kept = fill_holes(data != 0)
    edge = data[kept & ~erode(kept, 1)]
    return bool(edge.size and np.median(edge) > head.level(CUT_EDGE)) and not _has_skull(head)


def bare(head: Head, depths_mm: Array) -> bool:
    """Stripped, though resizing or JPEG has since blurred the cut: cortex lies at the surface."""
    rim = head.data[(depths_mm > 1) & (depths_mm < BARE_MM)]
    if not rim.size or np.mean(head.image.data == 0) < MASKED_SHARE:
        return False
    dimmest, brightest = map(head.level, CORTEX)
    like_cortex = dimmest < np.percentile(rim, 75) and np.median(rim) < brightest
    return bool(like_cortex) and not _has_skull(head)


def _has_skull(head: Head) -> bool:
    depths = np.ceil(ndimage.distance_transform_edt(body(head)))
    layers = (head.data[depths == n] for n in range(1, int(SKULL_DEPTH_MM / head.grid_mm)))
    dim = np.array([np.percentile(layer, 25) for layer in layers if layer.size]) - head.dark
    above = np.minimum(np.maximum.accumulate(dim), head.tissue - head.dark)
    return bool(np.any(dim < SKULL_DIP * above))
