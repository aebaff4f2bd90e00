"""An image as its file holds it: what every format's reader returns."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from os import PathLike
from pathlib import Path

import numpy as np
from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.limits import describe_shape

Source = str | PathLike[str] | SpatialImage


@dataclass(frozen=True)
class DicomOrigin:
    """Where to find a series' files again."""

    path: Path
    series_uid: str
    echo: int | None  # its number, if the series has several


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

    def voxels(self) -> Array:
        with reading(self.name):
            return np.asarray(self.image.dataobj)

    def volume(self, number: int | None) -> Array:
        """The voxels of one volume, with three axes. `number` matters only among several."""
        shape = self.image.shape
        count = prod(shape[3:])
        if count > 1 and (number is None or not 0 <= number < count):
            raise InputError(
                f"{self.name} holds {count} volumes ({describe_shape(shape)}), and one is needed. "
                f"Pick it with `grisea convert --volume N`, where N is from 0 to {count - 1}."
            )
        index = np.unravel_index((number or 0) % count, shape[3:], "F") if shape[3:] else ()
        with reading(self.name):
            voxels = np.asarray(self.image.dataobj[(..., *map(int, index))])
        return voxels.reshape((*shape, 1, 1)[:3], order="F")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
