"""A segmented cord against a reference mask, slice by slice."""

from dataclasses import dataclass

import numpy as np

from grisea.cord.segmentation import Cord
from grisea.image import Array

DRAWN_MM2 = 1.5  # a reference that covers less of a slice was not drawn in it


@dataclass(frozen=True, eq=False)
class Agreement:
    """In the slices where the reference was drawn. Both areas are corrected for the angle."""

    slices: Array
    dice: Array
    area_mm2: Array
    reference_mm2: Array
    overall_dice: float


def compare(cord: Cord, region: str, mask: Array) -> Agreement:
    """`region` is "GM" or "cord"."""
    sections = cord.sections
    codes, areas = ((1,), sections.gm_mm2) if region == "GM" else ((1, 2), sections.cord_mm2)
    pixel_mm2 = cord.located.image.voxel_mm[:2].prod() * np.cos(np.radians(sections.angle_degrees))
    theirs = mask.sum((0, 1)) * pixel_mm2
    drawn = np.flatnonzero(theirs >= min(DRAWN_MM2, theirs.max()))
    found, true = np.isin(cord.labels[..., drawn], codes), mask[..., drawn]
    both, total = 2 * (found & true).sum((0, 1)), found.sum((0, 1)) + true.sum((0, 1))
    overall = float(both.sum() / total.sum())
    return Agreement(drawn, both / total, areas[drawn], theirs[drawn], overall)
