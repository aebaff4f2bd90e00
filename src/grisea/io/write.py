"""Writing an image. Equal images give equal bytes, and threads may write side by side."""

import io
from os import PathLike
from pathlib import Path
from typing import IO, Any

import nibabel as nib
import numpy as np
from isal import igzip

from grisea.errors import InputError
from grisea.io.grid import c_ordered
from grisea.io.limits import describe_shape

SUFFIXES = (".nii.gz", ".nii", ".png")
SLAB = 16  # slices in memory at once: of a transposed float32 array, one cache line


def write_image(image: nib.Nifti1Image, path: str | PathLike[str]) -> None:
    """Write `.nii.gz`, `.nii` or, for one slice, `.png`. NIfTI holds the array's type, unscaled.

    In a PNG, integers keep their values, a restored boolean mask is 0 or 255, and floats are
    stretched to 16 bits: fractions are 65535 where they are 1.
    """
    path = Path(path)
    suffix = checked_suffix(path)
    if suffix == ".png":
        _write_picture(image, path)
    elif suffix == ".nii":
        with path.open("wb") as file:
            _write_nifti(image, file)
    else:
        with path.open("wb") as file, igzip.IGzipFile("", "wb", 1, file, mtime=0) as stream:
            _write_nifti(image, stream)


def checked_suffix(path: Path) -> str:
    for suffix in SUFFIXES:
        if path.name.lower().endswith(suffix):
            return suffix
    raise InputError(f"{path.name} cannot be written. End its name in {' or '.join(SUFFIXES)}.")


def _write_nifti(image: nib.Nifti1Image, file: IO[bytes] | Any) -> None:
    data = np.asanyarray(image.dataobj)
    header = image.header.copy()
    header.set_data_dtype(data.dtype)
    header.set_slope_inter(1, 0)
    header.set_data_offset(0)  # so that nibabel puts the voxels right after the header
    start = io.BytesIO()
    header.write_to(start)
    # ISA-L hashes its own address into its table of matches if a stream opens with a long write,
    # which changes one file in some thousands. A short first block takes it past that step.
    file.write(start.getvalue()[:4])
    file.flush()
    file.write(start.getvalue()[4:].ljust(header.get_data_offset() - 4, b"\0"))
    slices = np.atleast_3d(data).T
    for volume in np.ndindex(slices.shape[:-3]):
        for first in range(0, slices.shape[-3], SLAB):
            slab = c_ordered(slices[volume][first : first + SLAB], header.get_data_dtype())
            file.write(slab.reshape(-1).view(np.uint8).data)


def _write_picture(image: nib.Nifti1Image, path: Path) -> None:
    from grisea.io.picture import write_png

    if len(image.shape) != 3 or 1 not in image.shape or image.get_data_dtype().kind not in "iuf":
        raise InputError(
            f"{path.name} can hold one gray slice, and the image has "
            f"{describe_shape(image.shape)} voxels. End the name in .nii.gz."
        )
    with path.open("wb") as file:
        write_png(image, file)
