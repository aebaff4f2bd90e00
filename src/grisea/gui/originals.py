"""Finding the scan that a result was made from, since a provenance has only its name and hash."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import grisea
from grisea.api.reproduce import IN_STUDY
from grisea.api.viewing import Volume
from grisea.cohort.changes import unchanged
from grisea.errors import InputError
from grisea.gui.reach import Reach
from grisea.gui.shelf import Entry
from grisea.io.stored import file_sha256

MAX_TRIED = 50  # of the files with its name, the nearest to the result


def find_original(
    key: str, provenance: Mapping[str, Any], entry: Entry, reach: Reach
) -> tuple[Path, Volume] | None:
    scan, known = provenance["inputs"][key], entry.paths.get(key)
    in_study = IN_STUDY.fullmatch(scan["name"])
    name, series = in_study.groups() if in_study else (scan["name"], None)
    # Where a cohort's scan was stacked from files of one echo each, its hash is that of no file.
    parts = provenance.get("cohort", {}).get("inputs", {}).values() if key == "scan" else ()

    def nearness(path: Path) -> int:
        return sum(map(entry.folder.is_relative_to, path.parents))

    for path in [known] if known else sorted(reach.named(name), key=nearness)[::-1][:MAX_TRIED]:
        with suppress(InputError, OSError):
            is_part = any(unchanged(reach.readable(path), part) for part in parts)
            if not is_part and _is_another_nifti(reach.readable(path), scan["sha256"]):
                continue
            volume = grisea.read_volume(path, series=series)
            if is_part or volume.sha256 == scan["sha256"]:
                return path, volume
    return None


def _is_another_nifti(path: Path, sha256: str) -> bool:
    """Which is told without unpacking it."""
    return path.name.endswith((".nii", ".nii.gz")) and file_sha256(path) != sha256
