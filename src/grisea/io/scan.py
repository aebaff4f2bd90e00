"""The one input gate: from a path or a nibabel image to a checked `Image`."""

import hashlib
from dataclasses import dataclass
from math import prod
from pathlib import Path

import nibabel as nib
import numpy as np

from grisea.errors import InputError, Notice
from grisea.image import Array, Image
from grisea.io.geometry import checked_grid
from grisea.io.grid import Grid, c_ordered
from grisea.io.sources import open_source
from grisea.io.stored import DicomOrigin, Source, Stored, file_sha256, reading
from grisea.parallel import together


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


def stack_echoes(*paths: Path) -> nib.Nifti1Image:
    """One 4-D image, named after the first, from NIfTI files that hold one echo each."""
    first, *later = echoes = [read_scan(path) for path in paths]
    for echo in later:
        same_place = np.allclose(echo.image.affine, first.image.affine, atol=0.01)
        if echo.image.shape != first.image.shape or not same_place:
            raise InputError(
                f"{echo.name} is not on the grid of {first.name}, so they are not echoes of one "
                "scan. Leave one out."
            )
    stack = first.restore(np.stack([echo.image.data for echo in echoes], -1))
    stack.set_filename(str(paths[0]))
    return stack


def read_mask(source: Source, *, pixel_mm: float | None = None) -> Image:
    """Read a mask of 0/1, 0/255, fractions or labels. A soft edge is cut at half height."""
    values = read_values(source, pixel_mm)
    return Image(values.data > _mask_threshold(values.data), values.affine)


def read_labels(source: Source, *, pixel_mm: float | None = None) -> Image:
    """Read a label map, rounded to int32."""
    values = read_values(source, pixel_mm)
    return Image(np.rint(values.data).astype(np.int32), values.affine)


def to_scan(stored: Stored, volume: int | None = None) -> Scan:
    grid, warnings = checked_grid(stored)
    voxels = stored.volume(volume)
    image, sha256 = together(
        lambda: to_image(voxels, grid, stored.name), lambda: _sha256(voxels, grid, stored.file)
    )
    _check_contrast(image, stored.name)
    return Scan(
        image,
        stored.name,
        sha256,
        stored.warnings + warnings,
        stored.oriented,
        stored.is_picture,
        stored.has_mm,
        grid,
        stored.dicom,
    )


def read_values(source: Source, pixel_mm: float | None = None) -> Image:
    """Read a map as it is, even if it is blank."""
    with open_source(source, pixel_mm=pixel_mm) as stored:
        return to_image(stored.volume(None), checked_grid(stored)[0], stored.name)


def _mask_threshold(data: Array) -> float:
    # A 0/255 mask keeps few mid-grays through JPEG or interpolation; a label map has many.
    white = np.count_nonzero(data > 240)
    is_eight_bit = data.max() <= 255 and white > np.count_nonzero(data > 15) - white
    return 127.5 if is_eight_bit else 0.5


def to_image(voxels: Array, grid: Grid, name: str) -> Image:
    _check_real(voxels, name)
    with reading(name), np.errstate(over="ignore"):
        data = c_ordered(grid.to_ras(voxels), np.float32)
        if voxels.dtype.kind != "f" or np.isfinite([data.min(), data.max()]).all():
            return Image(data, grid.ras_affine)
        missing = ~np.isfinite(data)
    data[missing] = 0
    return Image(data, grid.ras_affine, missing)


def _check_real(voxels: Array, name: str) -> None:
    if voxels.dtype.kind not in "biuf":
        raise InputError(
            f"{name} holds {'complex numbers' if voxels.dtype.kind == 'c' else 'colors'}, "
            "and one intensity per voxel is needed. Give the magnitude image."
        )


def _check_contrast(image: Image, name: str) -> None:
    measured = image.data.ravel() if image.missing is None else image.data[~image.missing]
    # Piece by piece, since the first piece nearly always settles it.
    if not any((piece != measured[:1]).any() for piece in np.array_split(measured, 16)):
        value = f"{measured[0]:g}" if measured.size else "NaN or infinite"
        raise InputError(f"{name} is blank: every voxel is {value}. Check the step that made it.")


def _sha256(voxels: Array, grid: Grid, path: Path | None) -> str:
    if path is None:
        digest = hashlib.sha256(voxels.ravel(order="F").data)
        digest.update(grid.affine.tobytes())
        return digest.hexdigest()
    return file_sha256(path)
