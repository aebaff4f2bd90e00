"""The scans that a template is learned from: their names, their other files, and failures."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any

from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError
from grisea.io.scan import Source
from grisea.io.sources import existing

SUFFIX = re.compile(r"\.(nii|hdr|img|mgz|mgh|mnc|nrrd|nhdr|mha|mhd|zip|dcm)(\.gz|\.bz2)?$", re.I)
MAX_NAME = 100  # characters; file systems allow 255 bytes


def listed(sources: Source | Iterable[Source]) -> list[Source]:
    return [sources] if isinstance(sources, str | PathLike | SpatialImage) else list(sources)


def sifted(
    names: Iterable[str], outcomes: Iterable[Any], left_out: dict[str, str]
) -> dict[str, Any]:
    """The outcomes by name. Those that are the cause of a failure go to `left_out`."""
    named = dict(zip(names, outcomes, strict=True))
    left_out |= {name: cause for name, cause in named.items() if isinstance(cause, str)}
    if kept := {name: one for name, one in named.items() if name not in left_out}:
        return kept
    name, cause = next(iter(left_out.items()))
    raise InputError(f"None of the scans can be used. {name}: {cause}")


def scan_names(scans: Sequence[Source]) -> list[str]:
    """The parts of each path that differ from the others'."""
    paths = [_path(scan) for scan in scans]
    if twice := [p for p, count in Counter(p.resolve() for p in paths if p).items() if count > 1]:
        raise InputError(f"{twice[0]} is given twice. Give it once.")
    parts = [(*p.parent.parts[1:], _stem(p)) if p else ("scan",) for p in paths]
    for end in (0, -1):
        while min(map(len, parts)) > 1 and len({one[end] for one in parts}) == 1:
            parts = [one[:-1] if end else one[1:] for one in parts]
    if len(set(map(len, parts))) == 1:
        differ = [len(set(column)) > 1 for column in zip(*parts, strict=True)]
        parts = [tuple(compress(one, differ)) or one for one in parts]
    names = [re.sub(r'[<>:"\\|?*.\x00-\x1f]', "-", "_".join(one))[-MAX_NAME:] for one in parts]
    if len({name.casefold() for name in names}) < len(names) or not all(names):
        return [f"{name}-{number}" for number, name in enumerate(names, 1)]
    return names


def companions(given: Sequence[Source], scans: Sequence[Source], option: str) -> list[list[Source]]:
    """Each scan's files: listed in the scans' order, or by a pattern with {folder} or {stem}."""
    patterns = [str(one) for one in given if _is_pattern(one)]
    named: list[Source] = [
        one if isinstance(one, SpatialImage) else existing(one).absolute()
        for one in given
        if not _is_pattern(one)
    ]
    if len(named) % len(scans):
        raise InputError(
            f"{option} names {len(named)} files for {len(scans)} scans. Give one for each scan, "
            "in the same order, or a pattern such as '{folder}/{stem}_mask.nii.gz'."
        )
    files = [named[index :: len(scans)] for index in range(len(scans))]
    paths = [_path(scan) for scan in scans]
    for pattern in patterns:
        found = {i: one for i, p in enumerate(paths) if p and (one := _filled(pattern, p)).exists()}
        if not found:
            raise InputError(f"{option} {pattern} matches no file for any scan. Check the pattern.")
        for index, path in found.items():
            files[index].append(path)
    return files


def _is_pattern(source: Source) -> bool:
    return not isinstance(source, SpatialImage) and bool(re.search("{folder}|{stem}", str(source)))


def _filled(pattern: str, scan: Path) -> Path:
    words = {"{folder}": str(scan.parent), "{stem}": _stem(scan)}
    return (
        Path(re.sub("|".join(words), lambda word: words[word[0]], pattern)).expanduser().absolute()
    )


def _path(scan: Source) -> Path | None:
    if isinstance(scan, SpatialImage):
        return Path(name).absolute() if (name := scan.get_filename()) else None
    return existing(scan).absolute()


def _stem(path: Path) -> str:
    return SUFFIX.sub("", path.name)
