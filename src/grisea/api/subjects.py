"""The subjects of a comparison, from a table of files or a BIDS folder."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from grisea.api.inputs import SEQUENCES
from grisea.errors import InputError
from grisea.io.listing import anat_folders, files_of, read_people, scans_in, subject_folders
from grisea.io.sources import existing
from grisea.io.table import Row

OTHER_FILES = ("mask", "reference")


@dataclass(frozen=True)
class Subject:
    name: str
    files: dict[str, Path]  # by sequence, or one of OTHER_FILES


def read_subjects(
    path: str | PathLike[str], references: str | PathLike[str] | None
) -> list[Subject]:
    path = existing(path)
    if path.is_dir():
        subjects = _from_bids(path, None if references is None else existing(references))
    elif references is not None:
        raise InputError(f"--references is for BIDS. Give {path.name} a column named reference.")
    else:
        subjects = [_from_row(row, n, path.parent) for n, row in enumerate(read_people(path), 1)]
    if not any(set(subject.files) & set(SEQUENCES) for subject in subjects):
        raise InputError(
            f"{path.name} lists no scans. Give a BIDS folder, or a table with any of the columns "
            f"subject, {', '.join([*SEQUENCES, *OTHER_FILES])}."
        )
    names = Counter(subject.name for subject in subjects)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(f"{path.name} has two subjects named {repeated[0]!r}. Rename one.")
    return subjects


def _from_row(row: Row, number: int, folder: Path) -> Subject:
    name = row.get("participant_id") or f"row {number}"
    return Subject(name, dict(files_of(row, folder, OTHER_FILES)))


def _from_bids(root: Path, references: Path | None) -> list[Subject]:
    """Each session is a subject. Of several runs, the first counts."""
    subjects = []
    for anat in (anat for subject in subject_folders(root) for anat in anat_folders(subject)):
        place, files = anat.relative_to(root), {k: runs[0] for k, runs in scans_in(anat).items()}
        if references and (maps := sorted((references / place).glob("sub-*_dseg.nii*"))):
            files["reference"] = maps[0]
        subjects.append(Subject("_".join(place.parent.parts), files))
    return subjects
