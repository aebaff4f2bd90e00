"""Going through a cohort's results: their files, marks of pass or fail, and corrections."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from grisea.api.choice import check_choice
from grisea.cohort.corrections import correction_warnings
from grisea.cohort.layout import FAILURE, MARK, Place, job_of
from grisea.errors import InputError, Notice
from grisea.io.bids import Name, joined, naturally
from grisea.io.drafts import writing
from grisea.io.folder import PROVENANCE
from grisea.io.listing import anat_folders, subject_folders

MARKS = ("pass", "fail")


@dataclass(frozen=True, eq=False)
class CohortScan:
    name: str  # such as sub-01_ses-2_run-1
    status: str  # "ok", "failed", or "missing" if it has not been run
    cause: str | None  # why it failed
    files: Mapping[str, Path]  # by the name that a single command gives them, such as dseg.nii.gz
    volumes: Mapping[str, float | None]  # the automatic ones
    unit: str | None
    warnings: tuple[Notice, ...]
    mark: str | None  # "pass" or "fail"
    note: str | None
    correction: Path  # where corrected labels go. Nothing in grisea's runs writes or removes it
    provenance: Mapping[str, Any] = field(repr=False)


def list_scans(folder: str | PathLike[str]) -> list[CohortScan]:
    """The scans that have a result in a cohort's folder, or that failed."""
    root = _root(folder)
    return [scan_at(Place(root, _entities(name))) for name in scan_names(root)]


def scan_names(root: Path) -> list[str]:
    names = {
        joined(Name.parse(path.name).entities)
        for subject in subject_folders(root)
        for anat in anat_folders(subject)
        for path in anat.glob("sub-*.json")
        if path.name.endswith((f"_{PROVENANCE}", f"_{FAILURE}"))
    }
    return sorted(names, key=naturally)


def read_cohort_scan(folder: str | PathLike[str], name: str) -> CohortScan:
    return scan_at(_existing(folder, name))


def mark_scan(folder: str | PathLike[str], name: str, mark: str | None, note: str = "") -> None:
    """Store "pass" or "fail" for a scan, or with None take its mark away."""
    place = _existing(folder, name)
    if mark is None:
        with writing(place.folder):
            return place.path(MARK).unlink(missing_ok=True)
    check_choice("mark", mark, MARKS)
    place.write(MARK, {"mark": mark, "note": note, "of": _identity(place.read(PROVENANCE) or {})})


def correction_path(folder: str | PathLike[str], name: str) -> Path:
    """Where a scan's corrected labels go: beside the automatic ones, with their grid and codes."""
    return read_cohort_scan(folder, name).correction


def scan_at(place: Place) -> CohortScan:
    try:
        failure, marked = place.read(FAILURE), place.read(MARK) or {}
        provenance = {} if failure else place.read(PROVENANCE) or {}
    except InputError as error:  # one damaged record must not hide the other scans
        failure, marked, provenance = {"cause": str(error)}, {}, {}
    record = provenance.get("cohort", {})
    warnings = [Notice(**warning) for warning in provenance.get("warnings", ())]
    if record and marked and marked.get("of") != _identity(provenance):
        warnings.append(Notice("old-mark", "The result has changed since it was marked."))
    files, correction = record.get("files", {}), place.correction(record.get("suffix", ".nii.gz"))
    warnings += correction_warnings(correction, record)
    return CohortScan(
        name=joined(place.entities),
        status="failed" if failure else "ok" if record else "missing",
        cause=failure["cause"] if failure else None,
        files={key: place.folder / name for key, name in files.items() if _is_plain(name)},
        volumes=record.get("volumes", {}),
        unit=record.get("unit"),
        warnings=tuple(warnings),
        mark=marked.get("mark"),
        note=marked.get("note") or None,
        correction=correction,
        provenance=provenance,
    )


def _is_plain(name: str) -> bool:
    """A folder may come from someone else, and must not point to files outside it."""
    return name.startswith("sub-") and "/" not in name and "\\" not in name


def _identity(provenance: dict[str, Any]) -> dict[str, Any]:
    """A result with the same volumes is the same result."""
    return dict(provenance.get("cohort", {}).get("volumes", {}))


def _root(folder: str | PathLike[str]) -> Path:
    root = Path(folder).expanduser().absolute()
    job_of(root)
    return root


def _entities(name: str) -> Mapping[str, str]:
    return Name.parse(name + "_").entities


def _existing(folder: str | PathLike[str], name: str) -> Place:
    place = Place(_root(folder), _entities(name))
    is_name = _is_plain(name) and name == joined(place.entities)
    if not (is_name and any(place.path(file).exists() for file in (PROVENANCE, FAILURE))):
        raise InputError(f"{folder} has no scan named {name!r}. Give one such as sub-01_ses-2.")
    return place
