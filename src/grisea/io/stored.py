"""An image as its file holds it: what every format's reader returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError, Notice

Source = str | PathLike[str] | SpatialImage


@dataclass(frozen=True)
class DicomOrigin:
    """Where to find a series' files again."""

    path: Path
    series_uid: str


@dataclass(frozen=True, eq=False)
class Stored:
    image: SpatialImage  # of any shape and type; its voxels may still be on disk
    name: str
    format: str
    file: Path | None = None  # the one file that holds all of it, if there is one
    oriented: bool = True
    has_mm: bool = True
    is_picture: bool = False
    warnings: tuple[Notice, ...] = ()
    dicom: DicomOrigin | None = None


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Blame the file for what a library raises while it reads it: each has errors of its own."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(
            f"{name} does not fit in the free memory. Crop or downsample it, or allow more memory."
        ) from error
    except PermissionError as error:
        raise InputError(f"{name} may not be read. Check its permissions.") from error
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(
            f"{name} is damaged or incomplete ({cause}). Copy or export it again."
        ) from error
