"""A tumour's separate masses: the size, place and diameters of each."""

from dataclasses import dataclass

import numpy as np

from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING
from grisea.filters.regions import Regions
from grisea.image import Array, Box, bounding_box
from grisea.measure.diameters import largest_diameters

PARTS = {"non_enhancing": CORE, "edema": EDEMA, "enhancing": ENHANCING}
BOTH_SIDES = 0.25  # a focus is on both sides if each holds this share of it


@dataclass(frozen=True, eq=False)
class Focus:
    """Places are voxel coordinates on the grid of the labels."""

    box: Box
    counts: dict[str, int]  # voxels: "whole", and each of PARTS
    centroid: Array
    side: str | None  # "left", "right" or "both"
    diameters: tuple[float, float]  # in the unit of the voxel size
    ends: Array  # 2 diameters x 2 ends x 3


def axial_axis(shape: tuple[int, ...]) -> int:
    """The axis across the planes that diameters lie in. A single slice has only its own."""
    return 2 if 1 not in shape[:2] else shape.index(1)


def counts_of(labels: Array) -> dict[str, int]:
    counts = {name: int(np.count_nonzero(labels == code)) for name, code in PARTS.items()}
    return {"whole": sum(counts.values()), **counts}


def find_foci(labels: Array, voxel_size: Array, midline: Array | None) -> list[Focus]:
    """Largest first. Voxels that meet at a corner are one focus.

    `midline` is a plane over voxel coordinates that is positive on the right.
    """
    if not labels.any():
        return []
    around = bounding_box(labels)
    regions, foci = Regions.of(labels[around], corners=True), []
    for number in range(1, len(regions.sizes)):
        own = labels[around] * regions.mask_of(np.array([number]))
        inner = bounding_box(own)
        sides = zip(around, inner, strict=True)
        box = tuple(slice(a.start + b.start, a.start + b.stop) for a, b in sides)
        foci.append(_measure(own[inner], box, axial_axis(labels.shape), voxel_size, midline))
    return sorted(foci, key=lambda focus: -focus.counts["whole"])


def _measure(labels: Array, box: Box, axis: int, voxel_size: Array, midline: Array | None) -> Focus:
    corner = np.array([side.start for side in box])
    voxels = np.argwhere(labels) + corner
    found = largest_diameters(np.moveaxis(labels > 0, axis, 0), np.delete(voxel_size, axis))
    ends = np.insert(found.ends, axis, found.plane, axis=2) + corner
    return Focus(
        box, counts_of(labels), voxels.mean(0), _side(voxels, midline), found.lengths, ends
    )


def _side(voxels: Array, midline: Array | None) -> str | None:
    if midline is None:
        return None
    right = np.mean(voxels @ midline[:3] + midline[3] > 0)
    return "left" if right < BOTH_SIDES else "right" if right > 1 - BOTH_SIDES else "both"
