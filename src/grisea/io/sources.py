"""From whatever the user names to the reader of its format."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np
from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError
from grisea.io import lps, nifti
from grisea.io.limits import check_shape
from grisea.io.stored import Source, Stored, reading

NRRD_SUFFIXES = (".nrrd", ".nhdr")
METAIMAGE_SUFFIXES = (".mha", ".mhd")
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
    suffix = _suffix(path)
    if suffix in nifti.SUFFIXES:
        return nifti.open_nibabel(path, path.name)
    if suffix in NRRD_SUFFIXES:
        return nullcontext(lps.open_nrrd(path, path.name))
    if suffix in METAIMAGE_SUFFIXES:
        return nullcontext(lps.open_metaimage(path, path.name))
    if is_picture(path):
        from grisea.io.picture import open_picture

        return nullcontext(open_picture(path, path.name, pixel_mm))
    from grisea.io.dicom.series import open_dicom

    return open_dicom(path, series)


def is_picture(path: Path) -> bool:
    return _suffix(path) in PICTURE_SUFFIXES


def is_dicom(path: Path) -> bool:
    """DICOM has no suffix of its own: it is whatever is not named like another format."""
    others = (*nifti.SUFFIXES, *NRRD_SUFFIXES, *METAIMAGE_SUFFIXES, *PICTURE_SUFFIXES)
    return _suffix(path) not in others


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


def _suffix(path: Path) -> str:
    """The suffix that tells a file's format: `.nii` for `T1.NII.gz`, and none for a folder."""
    name = path.name.lower().removesuffix(".gz").removesuffix(".bz2")
    return "" if path.is_dir() else Path(name).suffix
