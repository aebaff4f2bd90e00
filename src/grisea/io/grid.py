"""An input's own voxel grid, and the way from it to the RAS order of `Image` and back."""

from dataclasses import dataclass

import nibabel as nib
import numpy as np
from nibabel.orientations import apply_orientation, inv_ornt_aff, io_orientation, ornt_transform
from nibabel.spatialimages import SpatialImage

from grisea.image import Array

RAS = io_orientation(np.eye(4))
MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # by NIfTI code: meters and microns
SPACE_UNIT_BITS = 0b111
NIFTI1_MAX_SIDE = 2**15 - 1
GEOMETRY_FIELDS = (
    *("pixdim", "qform_code", "sform_code", "srow_x", "srow_y", "srow_z"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
)


@dataclass(frozen=True, eq=False)
class Grid:
    shape: tuple[int, ...]  # three sides, in the input's order
    header: nib.Nifti1Header  # the input's geometry, and nothing else of its header
    mm_per_unit: float

    @property
    def affine(self) -> Array:
        """From the input's own voxel indices to the world, in mm."""
        return np.diag([*[self.mm_per_unit] * 3, 1]) @ self.header.get_best_affine()

    @property
    def ras_affine(self) -> Array:
        return self.affine @ inv_ornt_aff(io_orientation(self.affine), self.shape)

    def to_ras(self, array: Array) -> Array:
        """A view of the input's voxels in RAS order."""
        return apply_orientation(array, io_orientation(self.affine))

    def restore(self, array: Array) -> nib.Nifti1Image:
        """A view of a RAS-ordered array as an image on this grid."""
        stored = apply_orientation(array, ornt_transform(RAS, io_orientation(self.affine)))
        if stored.shape[:3] != self.shape:
            raise ValueError(f"an array of shape {array.shape} is not on the scan's grid")
        return self.wrap(stored)

    def wrap(self, array: Array) -> nib.Nifti1Image:
        """An array in the input's own order as an image. Booleans become uint8."""
        is_mask = array.dtype == bool
        array = array.view(np.uint8) if is_mask else array
        kind = nib.Nifti2Image if isinstance(self.header, nib.Nifti2Header) else nib.Nifti1Image
        affine = self.header.get_best_affine()
        return kind(array, affine, self.header, extra={"mask": is_mask}, dtype=array.dtype)


def grid_of(image: SpatialImage, oriented: bool) -> Grid:
    header = _geometry(image, oriented)
    unit = int(header["xyzt_units"]) & SPACE_UNIT_BITS
    return Grid((*map(int, image.shape), 1, 1)[:3], header, MM_PER_UNIT.get(unit, 1.0))


def _geometry(image: SpatialImage, oriented: bool) -> nib.Nifti1Header:
    source = image.header
    wide = isinstance(source, nib.Nifti2Header) or max(image.shape) > NIFTI1_MAX_SIDE
    header = nib.Nifti2Header() if wide else nib.Nifti1Header()
    header.set_data_shape((*image.shape, 1, 1)[: max(3, len(image.shape))])
    if isinstance(source, nib.Nifti1Header):
        for field in (*GEOMETRY_FIELDS, "xyzt_units"):
            header[field] = source[field]
    else:
        header.set_xyzt_units("mm")
        header.set_qform(image.affine, code=int(oriented))
        header.set_sform(image.affine, code=int(oriented))
    # An affine that the header cannot hold otherwise: Analyze's origin, or one edited in memory.
    if image.affine is not None and not np.allclose(image.affine, header.get_best_affine()):
        header.set_qform(image.affine, code="unknown")
        header.set_sform(image.affine, code="aligned")
    return header


def new_nifti(data: Array, affine: Array, space: str = "scanner") -> nib.Nifti1Image:
    """An image on a grid of grisea's own. `space` is NIfTI's name for the affine's world."""
    image = nib.Nifti1Image(data, affine)
    image.set_qform(affine, space)
    image.set_sform(affine, space)
    image.header.set_xyzt_units("mm")
    return image


def c_ordered(view: Array, dtype: type | np.dtype) -> Array:
    """Copy a 3-D view. Plane by plane, a transposition stays in the processor's cache."""
    copy = np.empty(view.shape, dtype)
    axis = 1 if abs(view.strides[0]) < abs(view.strides[1]) else 0
    for target, source in zip(copy.swapaxes(0, axis), view.swapaxes(0, axis), strict=True):
        target[...] = source
    return copy
