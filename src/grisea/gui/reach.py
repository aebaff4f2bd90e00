"""What the page may read: the paths that it was started with, and what was uploaded to it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grisea.errors import InputError

MAX_LISTED = 500_000  # files and folders, among which the scan of an earlier result is looked for
# The header of an NRRD or MetaImage file may name any other file as its voxels.
POINTING = (".nrrd", ".nhdr", ".mha", ".mhd")
POINTER = re.compile(rb"(?:^|[\r\n])\s*(?:data ?file|ElementDataFile)\s*[:=]+([^\r\n]*)", re.I)
MAX_HEADER_BYTES = 2**20


@dataclass
class Reach:
    roots: tuple[Path, ...]
    uploads: Path

    def inside(self, path: str | Path) -> Path:
        """The path, if it and what it links to lie within reach."""
        path = Path(os.path.normpath(path))
        if "\0" in str(path) or not (path.is_absolute() and self.holds(path)):
            raise InputError(
                f"{path} is, or links to, a place outside the paths that grisea gui was started "
                "with. Start it with a folder that holds that place."
            )
        return path

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(root.resolve()) for root in (*self.roots, self.uploads))

    def readable(self, source: str | Path) -> Path:
        """The path, if all that reading it as an image may touch lies within reach."""
        path = self.inside(source)
        if path in self.roots and path.is_file():  # named by the user, with whatever belongs to it
            return path
        for file in _companions(path):
            self.inside(file)
            if file.name.lower().removesuffix(".gz").removesuffix(".bz2").endswith(POINTING):
                self._check_pointer(file)
        return path

    def named(self, name: str) -> list[Path]:
        """The files and folders of this name."""
        uploaded = [path for path in _below(self.uploads) if path.name == name]
        return [*uploaded, *self._index.get(name, ())]

    def shown(self, path: Path) -> str:
        """An upload's path is that within its drop: the browser does not tell the rest."""
        if path.is_relative_to(self.uploads):
            return str(Path(*path.relative_to(self.uploads).parts[2:]))
        return str(path)

    def without_uploads(self, message: str) -> str:
        return re.sub(re.escape(str(self.uploads)) + r"([/\\][^/\\]+){2}[/\\]", "", message)

    @cached_property
    def _index(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for root in self.roots:
            for _, path in zip(range(MAX_LISTED), _below(root), strict=False):
                index.setdefault(path.name, []).append(path)
        return index

    def _check_pointer(self, header: Path) -> None:
        if not header.is_file():
            return
        with header.open("rb") as file:
            names = [
                os.fsdecode(name).strip() for name in POINTER.findall(file.read(MAX_HEADER_BYTES))
            ]
        if not names and header.suffix.lower() == ".nrrd":
            return
        lists = any(name.upper().startswith("LIST") or "%" in name for name in names)
        if lists or not names or not all(self.holds(header.parent / name) for name in names):
            raise InputError(
                f"{header.name} does not keep its voxels in one file that the page may read. "
                "Turn it into NIfTI with grisea convert."
            )


def _companions(path: Path) -> Iterator[Path]:
    from grisea.io.sources import is_dicom

    if path.is_dir() or path.name.upper() == "DICOMDIR":
        return _below(path if path.is_dir() else path.parent)
    stem = "" if is_dicom(path) and path.suffix.lower() != ".zip" else path.name.split(".")[0] + "."
    return (file for file in path.parent.glob("*") if file.name.startswith(stem) or file == path)


def _below(root: Path) -> Iterator[Path]:
    yield root
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name[0] != "."]
        yield from (Path(folder, name) for name in (*inner, *names))
