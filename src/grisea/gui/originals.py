"""Finding the scan that a result was made from, since a provenance has only its name and hash."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import grisea
from grisea.api.reproduce import IN_STUDY
from grisea.api.viewing import Volume
from grisea.errors import InputError
from grisea.gui.reach import Reach
from grisea.io.stored import file_sha256

MAX_TRIED = 50  # of the files with its name, the nearest to the result


def find_original(
    scan: Mapping[str, str], known: Path | None, result: Path, reach: Reach
) -> tuple[Path, Volume] | None:
    in_study = IN_STUDY.fullmatch(scan["name"])
    name, series = in_study.groups() if in_study else (scan["name"], None)

    def nearness(path: Path) -> int:
        return sum(map(result.is_relative_to, path.parents))

    for path in [known] if known else sorted(reach.named(name), key=nearness)[::-1][:MAX_TRIED]:
        with suppress(InputError, OSError):
            reach.readable(path)
            if name.endswith((".nii", ".nii.gz")) and file_sha256(path) != scan["sha256"]:
                continue
            volume = grisea.read_volume(path, series=series)
            if known or volume.sha256 == scan["sha256"]:
                return path, volume
    return None
