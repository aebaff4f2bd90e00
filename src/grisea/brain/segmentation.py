"""What every tissue method gives, and the sizes that follow from it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grisea.brain.standard import Normalization
from grisea.errors import Notice
from grisea.image import Array, Box, Image, uncrop

# The order of the fractions, with the BIDS label and name of each.
TISSUES = {"CSF": (3, "Cerebrospinal Fluid"), "GM": (1, "Gray Matter"), "WM": (2, "White Matter")}
FUSED = ("t2star", "flair", "t1")  # red, green and blue, as MVQ was published
LESION_CODE = 7
UNDIVIDED_CODE = 12  # GM and WM as one: the first label that BIDS leaves free


@dataclass(frozen=True, eq=False)
class Distribution:
    """One sequence's corrected intensities in the brain, and what the method made of them."""

    centers: Array
    counts: Array
    fitted: Array  # tissues x bins, on the scale of `counts`


@dataclass(frozen=True)
class Lesion:
    voxels: float  # the sum of its shares
    center: tuple[float, ...]  # in the world
    side: str
    periventricular: bool


@dataclass(frozen=True, eq=False)
class Lesions:
    flat: Array  # indices into the box of the tissue maps
    shares: Array  # over a half in a lesion, and less on its rim
    each: tuple[Lesion, ...]  # the largest first
    from_flair: bool

    def on_grid(self, shape: tuple[int, ...]) -> Array:
        dense = np.zeros(shape, np.float32)
        dense.ravel()[self.flat] = self.shares
        return dense

    def sizes(self, voxel_size: float) -> dict[str, float]:
        near = sum(each.voxels for each in self.each if each.periventricular) * voxel_size
        deep = sum(each.voxels for each in self.each if not each.periventricular) * voxel_size
        return {
            "lesion": near + deep,
            "lesion_periventricular": near,
            "lesion_deep": deep,
            "lesion_count": len(self.each),
        }


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The arrays cover `box` of the first sequence's grid. The images cover all of it."""

    box: Box
    mask: Array
    fractions: Array  # tissues x X x Y x Z, summing to the mask; WM includes lesions
    labels: Array  # BIDS codes
    corrected: dict[str, Image]  # each sequence, aligned and free of bias
    gains: dict[str, Image]  # the bias that was divided out, on a coarser grid
    distributions: dict[str, Distribution]
    stripped: bool  # the skull was gone or masked, so the intracranial volume is unknown
    partial: bool  # part of the brain is outside the scan
    oriented: bool  # left and right are known
    excluded_voxels: int = 0
    # The default method alone gives these three.
    lesions: Lesions | None = None
    regional: Array | None = None  # the fractions' sums: tissues x sides x regions
    normalization: Normalization | None = None
    warnings: tuple[Notice, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)  # for the provenance

    @property
    def grid(self) -> Image:
        return next(iter(self.corrected.values()))

    def whole(self, array: Array) -> Array:
        """An array over `box`, on the whole grid."""
        return uncrop(array, self.box, self.grid.shape)

    def sizes(self, voxel_size: float) -> dict[str, float | None]:
        """From the fractions, in the unit of `voxel_size`. None stands for unknown."""
        csf, gm, wm = (self.fractions.sum((1, 2, 3), dtype=float) * voxel_size).tolist()
        excluded = self.excluded_voxels * voxel_size
        inside = None if self.stripped else csf + gm + wm + excluded
        return {
            "GM": gm,
            "WM": wm,
            "CSF": csf,
            **({"excluded": excluded} if excluded else {}),
            "brain": gm + wm,
            "intracranial": inside,
            "brain_parenchymal_fraction": (gm + wm) / inside if inside else None,
        }


def label_codes(winners: Array, mask: Array) -> Array:
    """BIDS codes, from each voxel's index into TISSUES."""
    return np.array([code for code, _ in TISSUES.values()], np.uint8)[winners] * mask
