"""A tissue result in ICBM152 space."""

from collections.abc import Mapping
from dataclasses import dataclass

import nibabel as nib
import numpy as np

from grisea.brain.segmentation import Segmentation
from grisea.brain.standard import AFFINE, SPACE, Normalization
from grisea.image import Array, Image, translation
from grisea.io.field import itk_field
from grisea.io.grid import new_nifti


@dataclass(frozen=True, eq=False)
class StandardMaps:
    """The warps are ITK displacement fields, named for the way in which they move an image."""

    fractions: Mapping[str, nib.Nifti1Image]
    modulated: Mapping[str, nib.Nifti1Image]  # each sums to the tissue's own volume
    to_mni: nib.Nifti1Image
    from_mni: nib.Nifti1Image

    def files(self, suffix: str) -> dict[str, nib.Nifti1Image]:
        images = self.to_mni, self.from_mni, *self.fractions.values(), *self.modulated.values()
        names = standard_names(suffix, list(self.fractions))
        return dict(zip(names, images, strict=True))


def standard_names(suffix: str, classes: list[str]) -> list[str]:
    """`suffix` is the BIDS suffix of the first sequence."""
    return [
        f"from-{suffix}_to-{SPACE}_mode-image_xfm.nii.gz",
        f"from-{SPACE}_to-{suffix}_mode-image_xfm.nii.gz",
        *(f"space-{SPACE}_label-{name}_probseg.nii.gz" for name in classes),
        *(f"space-{SPACE}_label-{name}_desc-modulated_probseg.nii.gz" for name in classes),
    ]


def in_standard_space(
    way: Normalization, found: Segmentation, maps: dict[str, Array]
) -> StandardMaps:
    # A rim of zeros keeps the maps from running on where the scan cuts the brain.
    stack = np.pad(np.stack(list(maps.values()), 3), [(1, 1)] * 3 + [(0, 0)])
    affine = found.grid.affine @ translation([side.start - 1 for side in found.box])
    plain, modulated = way.carried(Image(stack, affine))
    return StandardMaps(
        dict(zip(maps, map(_in_space, plain), strict=True)),
        dict(zip(maps, map(_in_space, modulated), strict=True)),
        to_mni=itk_field(way.from_standard),  # an image is moved by pulling
        from_mni=itk_field(way.to_standard(found.grid)),
    )


def _in_space(data: Array) -> nib.Nifti1Image:
    return new_nifti(data, AFFINE, "mni")
