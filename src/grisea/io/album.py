"""The files and the pictures in a user's folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from grisea.io.folder import PROVENANCE
from grisea.io.sources import is_picture
from grisea.io.stored import reading

DICOM_MARK, DICOM_MARK_AT = b"DICM", 128


def files_in(folder: Path) -> Iterator[Path]:
    """Hidden files are left out, and so are subfolders that hold a result."""
    for root, inner, names in os.walk(folder):
        inner[:] = [n for n in inner if n[0] != "." and not Path(root, n, PROVENANCE).exists()]
        yield from (Path(root, name) for name in names if name[0] != ".")


def pictures_in(folder: Path) -> dict[str, Path]:
    """By their paths within it, in order. A DICOM folder has none, whatever strays lie in it."""
    files = list(files_in(folder))
    if any(_is_dicom(path) for path in files if not is_picture(path)):
        return {}
    return {p.relative_to(folder).as_posix(): p for p in sorted(files) if is_picture(p)}


def _is_dicom(path: Path) -> bool:
    if path.suffix.lower() in (".dcm", ".ima"):
        return True
    if not path.is_file():
        return False
    with reading(str(path)), path.open("rb") as file:
        return file.read(DICOM_MARK_AT + len(DICOM_MARK))[DICOM_MARK_AT:] == DICOM_MARK
