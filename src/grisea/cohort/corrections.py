"""A correction outlasts every run, so a later result notes what it was drawn on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grisea.errors import Notice
from grisea.io.stored import file_sha256

UNUSABLE = "unusable-correction"
Record = dict[str, Any]  # the part of a provenance that is the cohort's


def drawn_on(correction: Path, earlier: Record) -> Record | None:
    """For the record that is about to replace `earlier`."""
    if not (earlier and correction.is_file()):
        return None
    return _known(correction, earlier) or {
        "correction": file_sha256(correction),
        "scan": _first_scan(earlier),
        "volumes": earlier["volumes"],
    }


def correction_warnings(correction: Path, record: Record) -> Iterator[Notice]:
    if not (origin := _known(correction, record)):
        return
    if origin["scan"] != _first_scan(record):
        cause = "The scan has been replaced since it was corrected, so the table has the automatic"
        yield Notice(UNUSABLE, f"{cause} volumes. Edit the correction to use it, or remove it.")
    elif origin["volumes"] != record["volumes"]:
        yield Notice("old-correction", "The result has changed since it was corrected.")


def _known(correction: Path, record: Record) -> Record | None:
    """Unless the correction has been edited since."""
    origin = record.get("drawn_on")
    is_same = origin and correction.is_file() and file_sha256(correction) == origin["correction"]
    return origin if is_same else None


def _first_scan(record: Record) -> str:
    return str(next(iter(record["inputs"].values()))["content"])
