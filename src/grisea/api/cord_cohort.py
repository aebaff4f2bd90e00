"""What each scan of a cohort is called, and which other files belong to it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError
from grisea.io.scan import Source
from grisea.io.sources import existing

SUFFIX = re.compile(r"\.(nii|hdr|img|mgz|mgh|mnc|nrrd|nhdr|mha|mhd|zip|dcm)(\.gz|\.bz2)?$", re.I)
MAX_NAME = 100  # characters; file systems allow 255 bytes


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
    listed: list[Source] = [
        one if isinstance(one, SpatialImage) else existing(one)
        for one in given
        if not _is_pattern(one)
    ]
    if len(listed) % len(scans):
        raise InputError(
            f"{option} names {len(listed)} files for {len(scans)} scans. Give one for each scan, "
            "in the same order, or a pattern such as '{folder}/{stem}_mask.nii.gz'."
        )
    files = [listed[index :: len(scans)] for index in range(len(scans))]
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
    return Path(re.sub("|".join(words), lambda word: words[word[0]], pattern)).expanduser()


def _path(scan: Source) -> Path | None:
    if isinstance(scan, SpatialImage):
        return Path(name).absolute() if (name := scan.get_filename()) else None
    return existing(scan).absolute()


def _stem(path: Path) -> str:
    return SUFFIX.sub("", path.name)
