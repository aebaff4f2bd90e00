"""From whatever the user names to the reader of its format."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np
from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError
from grisea.io import nifti
from grisea.io.limits import check_shape
from grisea.io.stored import Source, Stored, reading

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


@contextmanager
def open_source(
    source: Source, series: str | None = None, pixel_mm: float | None = None
) -> Iterator[Stored]:
    """Open an image of any shape and type. Its voxels can be read until the block ends."""
    with _open(source, series, pixel_mm) as stored:
        check_shape(stored.image.shape, stored.name)
        yield stored


def _open(
    source: Source, series: str | None, pixel_mm: float | None
) -> AbstractContextManager[Stored]:
    if isinstance(source, SpatialImage):
        name = Path(source.get_filename() or "the image in memory").name
        return nullcontext(nifti.from_nibabel(source, name))
    path = existing(source)
    if suffix_of(path) in nifti.SUFFIXES:
        return nifti.open_nibabel(path, path.name)
    if suffix_of(path) in PICTURE_SUFFIXES:
        from grisea.io.picture import open_picture

        return nullcontext(open_picture(path, path.name, pixel_mm))
    raise InputError(f"{path} is not an image that grisea reads. Give DICOM, NIfTI or a picture.")


def existing(source: Source) -> Path:
    if isinstance(source, SpatialImage | np.ndarray):
        raise InputError("An array has no place in the world. Give a path or a nibabel image.")
    path = Path(source).expanduser()
    with reading(str(path)):
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if path.is_file() and path.stat().st_size == 0:
            raise InputError(f"{path} is empty. Copy or export it again.")
    return path


def suffix_of(path: Path) -> str:
    """The suffix that tells a file's format: `.nii` for `T1.NII.gz`, and none for a folder."""
    name = path.name.lower().removesuffix(".gz").removesuffix(".bz2")
    return "" if path.is_dir() else Path(name).suffix
