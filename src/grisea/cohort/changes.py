"""Telling whether an input has changed, without reading it each time."""

import hashlib
import os
from glob import escape
from pathlib import Path
from typing import Any

from grisea.io.sources import existing, is_dicom
from grisea.io.stored import file_sha256, reading

IN_TWO_FILES = {".hdr", ".img", ".mhd", ".nhdr"}


def fingerprint(path: Path) -> dict[str, str]:
    with reading(str(existing(path))):
        members = _members(path)
        return {"stamp": _stamp(members), "content": _content(members)}


def unchanged(path: Path, earlier: dict[str, str]) -> bool:
    """A file that was only copied or touched is unchanged. One that is gone is not."""
    try:
        members = _members(path)
        return _stamp(members) == earlier["stamp"] or _content(members) == earlier["content"]
    except OSError:
        return False


def outdated(files: dict[str, Path], earlier: dict[str, dict[str, str]]) -> bool:
    """Whether a result is of other inputs than these. Those that are not at hand cannot tell."""
    at_hand = (key for key, path in files.items() if os.access(path, os.R_OK))
    return files.keys() != earlier.keys() or not all(
        unchanged(files[k], earlier[k]) for k in at_hand
    )


def _members(path: Path) -> list[Path]:
    """The files that reading `path` may touch."""
    if path.is_dir():
        return sorted(filter(Path.is_file, path.rglob("[!.]*")))
    if IN_TWO_FILES & {suffix.lower() for suffix in path.suffixes}:
        found = path.parent.glob(escape(path.name.partition(".")[0]) + ".*")
    elif is_dicom(path) and path.suffix.lower() != ".zip":
        found = path.parent.glob("**/[!.]*" if path.name == "DICOMDIR" else "[!.]*")
    else:
        return [path]
    return [path, *sorted(filter(Path.is_file, found))]


def _stamp(members: list[Path]) -> str:
    """Unlike the time of modification, that of the last change cannot be set back."""
    states = (member.stat() for member in members)
    return _digest([(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in states])


def _content(members: list[Path]) -> str:
    return _digest([file_sha256(member) for member in members])


def _digest(values: list[Any]) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
