"""The one input gate: from a path or a nibabel image to a checked `Image`."""

import hashlib
from dataclasses import dataclass
from math import prod

import nibabel as nib
import numpy as np

from grisea.errors import InputError, Notice
from grisea.image import Array, Image
from grisea.io.geometry import checked_grid
from grisea.io.grid import Grid, c_ordered
from grisea.io.limits import describe_shape
from grisea.io.sources import open_source
from grisea.io.stored import DicomOrigin, Source, Stored, reading

__all__ = ["Scan", "Source", "read_labels", "read_mask", "read_scan", "read_volumes"]


@dataclass(frozen=True, eq=False)
class Scan:
    image: Image
    name: str  # for messages and reports; never a patient's data from a header
    sha256: str  # of the file; of the voxels and affine where there is no single file
    warnings: tuple[Notice, ...]
    oriented: bool  # False if the input does not say which way its axes run
    is_picture: bool
    has_mm: bool  # False if sizes are in pixels
    grid: Grid  # the input's own
    dicom: DicomOrigin | None = None

    def restore(self, array: Array) -> nib.Nifti1Image:
        """Put an array on `image`'s grid back on the input's, as a view with its qform and sform.

        The data type is kept, except that booleans become uint8.
        """
        return self.grid.restore(array)


def read_scan(
    source: Source,
    *,
    series: str | None = None,
    volume: int | None = None,
    pixel_mm: float | None = None,
) -> Scan:
    """Read one 3-D scan, or raise InputError.

    `series` picks among DICOM series, `volume` among the volumes of a 4-D image (from 0), and
    `pixel_mm` gives a picture its scale. Each is ignored where there is nothing for it to do.
    """
    with open_source(source, series, pixel_mm) as stored:
        return to_scan(stored, volume)


def read_volumes(
    source: Source, *, series: str | None = None, pixel_mm: float | None = None
) -> list[Scan]:
    """Read every volume of a 3-D or 4-D image, such as the echoes of one acquisition."""
    with open_source(source, series, pixel_mm) as stored:
        return [to_scan(stored, volume) for volume in range(prod(stored.image.shape[3:]))]


def read_mask(source: Source, *, pixel_mm: float | None = None) -> Image:
    """Read a mask: any positive whole number is inside, and so is the upper half of fractions."""
    values = _read_values(source, pixel_mm)
    data = values.data
    # JPEG's ringing and an interpolated 0/255 edge are whole numbers too.
    soft = data.max() == 255 or not np.allclose(data, np.rint(data), atol=0.05)
    return Image(data > (data.max() / 2 if soft and data.max() > 0 else 0.5), values.affine)


def read_labels(source: Source, *, pixel_mm: float | None = None) -> Image:
    """Read a label map, rounded to int32."""
    values = _read_values(source, pixel_mm)
    return Image(np.rint(values.data).astype(np.int32), values.affine)


def to_scan(stored: Stored, volume: int | None = None) -> Scan:
    grid, warnings = checked_grid(stored)
    image = _to_image(stored, grid, volume)
    _check_contrast(image, stored.name)
    return Scan(
        image,
        stored.name,
        _sha256(stored, image),
        stored.warnings + warnings,
        stored.oriented,
        stored.is_picture,
        stored.has_mm,
        grid,
        stored.dicom,
    )


def _read_values(source: Source, pixel_mm: float | None) -> Image:
    with open_source(source, pixel_mm=pixel_mm) as stored:
        return _to_image(stored, checked_grid(stored)[0], None)


def _to_image(stored: Stored, grid: Grid, volume: int | None) -> Image:
    index = _volume_index(stored, volume)
    _check_real(stored)
    with reading(stored.name), np.errstate(over="ignore"):
        voxels = np.asanyarray(stored.image.dataobj[(..., *index)]).reshape(grid.shape, order="F")
        data = c_ordered(grid.to_ras(voxels), np.float32)
        if voxels.dtype.kind != "f" or np.isfinite([data.min(), data.max()]).all():
            return Image(data, grid.ras_affine)
        missing = ~np.isfinite(data)
    data[missing] = 0
    return Image(data, grid.ras_affine, missing)


def _volume_index(stored: Stored, volume: int | None) -> tuple[int, ...]:
    shape = stored.image.shape
    count = prod(shape[3:])
    if count == 1:
        return (0,) * len(shape[3:])
    if volume is None or not 0 <= volume < count:
        raise InputError(
            f"{stored.name} holds {count} volumes ({describe_shape(shape)}), and one is needed. "
            f"Pick it with `grisea convert --volume N`, where N is from 0 to {count - 1}."
        )
    return tuple(map(int, np.unravel_index(volume, shape[3:], order="F")))


def _check_real(stored: Stored) -> None:
    kind = stored.image.dataobj.dtype.kind if hasattr(stored.image.dataobj, "dtype") else "f"
    if kind not in "biuf":
        raise InputError(
            f"{stored.name} holds {'complex numbers' if kind == 'c' else 'colors'}, "
            "and one intensity per voxel is needed. Give the magnitude image."
        )


def _check_contrast(image: Image, name: str) -> None:
    measured = image.data if image.missing is None else image.data[~image.missing]
    if measured.size == 0 or measured.min() == measured.max():
        value = f"{measured.flat[0]:g}" if measured.size else "NaN or infinite"
        raise InputError(f"{name} is blank: every voxel is {value}. Check the step that made it.")


def _sha256(stored: Stored, image: Image) -> str:
    if stored.file is None:
        digest = hashlib.sha256(image.data.data)
        digest.update(image.affine.tobytes())
        return digest.hexdigest()
    with stored.file.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
