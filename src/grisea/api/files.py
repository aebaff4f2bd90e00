"""Looking into any readable image, and converting it."""

from dataclasses import dataclass
from math import prod
from os import PathLike
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import voxel_sizes
from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.dicom.series import Contents, Series, open_contents
from grisea.io.folder import publishing_file
from grisea.io.geometry import checked_grid
from grisea.io.sources import existing, is_dicom, open_source
from grisea.io.stored import Source, Stored
from grisea.io.write import checked_suffix, write_image


@dataclass(frozen=True)
class ImageInfo:
    name: str
    format: str
    shape: tuple[int, ...]
    dtype: str  # as stored
    voxel_mm: tuple[float, ...] | None  # None for a picture
    orientation: str | None  # where the axes point, such as "RAS"; None if unknown
    warnings: tuple[Notice, ...]
    series: Series | None  # for DICOM


def info(source: Source) -> list[ImageInfo]:
    """Describe an image from its header: one entry, or for DICOM one for each series."""
    if not isinstance(source, SpatialImage) and is_dicom(path := existing(source)):
        with open_contents(path) as contents:
            return [_describe_series(contents, series) for series in contents.stacks]
    with open_source(source) as stored:
        return [_describe(stored)]


def convert(
    source: Source,
    output: str | PathLike[str],
    *,
    series: str | None = None,
    volume: int | None = None,
    pixel_mm: float | None = None,
    overwrite: bool = False,
) -> tuple[Notice, ...]:
    """Write an image as `.nii.gz`, `.nii` or, for one slice, `.png`, and return the warnings.

    Values and geometry are kept, and the header's free text is not. `series` picks a DICOM
    series, and `volume` one volume of a 4-D image (from 0).
    """
    output = Path(output).expanduser()
    checked_suffix(output)
    with (
        publishing_file(output, overwrite) as draft,
        open_source(source, series, pixel_mm) as stored,
    ):
        grid, warnings = checked_grid(stored)
        write_image(grid.wrap(_values(stored, volume)), draft)
    return stored.warnings + warnings


def _values(stored: Stored, volume: int | None) -> Array:
    whole = volume is None and prod(stored.image.shape[3:]) > 1
    values = stored.voxels() if whole else stored.volume(volume)
    # Scaled 16-bit integers arrive as float64, and float32 holds all that they tell apart.
    widened = values.dtype == np.float64 and stored.image.get_data_dtype().itemsize <= 2
    return values.astype(np.float32) if widened else values


def _describe(stored: Stored, series: Series | None = None) -> ImageInfo:
    grid, warnings = checked_grid(stored)
    return ImageInfo(
        stored.name,
        stored.format,
        tuple(map(int, stored.image.shape)),
        np.dtype(stored.image.get_data_dtype()).name,
        tuple(voxel_sizes(grid.affine).tolist()) if stored.has_mm else None,
        "".join(nib.aff2axcodes(grid.affine)) if stored.oriented else None,
        stored.warnings + warnings,
        series,
    )


def _describe_series(contents: Contents, series: Series) -> ImageInfo:
    """One unusable series does not hide the others."""
    try:
        return _describe(contents.open([series]), series)
    except InputError as error:
        warnings = (Notice("unusable-series", str(error)),)
        return ImageInfo(contents.name, "DICOM", series.shape, "n/a", None, None, warnings, series)
