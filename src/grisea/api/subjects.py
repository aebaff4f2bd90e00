"""The subjects of a comparison, from a table of files or a BIDS folder."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from grisea.api.inputs import SEQUENCES
from grisea.errors import InputError
from grisea.io.sources import existing
from grisea.io.table import Row, read_table

NAME_COLUMNS = ("subject", "participant_id", "id", "name")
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
        subjects = [_from_row(row, n, path.parent) for n, row in enumerate(read_table(path), 1)]
    if not any(set(subject.files) & set(SEQUENCES) for subject in subjects):
        raise InputError(
            f"{path.name} lists no scans. Give a BIDS folder, or a table with any of the columns "
            f"subject, {', '.join([*SEQUENCES, *OTHER_FILES])}."
        )
    names = [subject.name for subject in subjects]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{path.name} has two subjects named {repeated[0]!r}. Rename one.")
    return subjects


def _sequence(word: str) -> str | None:
    """From a BIDS suffix in lower case."""
    keys = {suffix.lower(): key for key, suffix in SEQUENCES.items()}
    return keys.get(word.replace("*", "starw"))


def _from_row(row: Row, number: int, folder: Path) -> Subject:
    """Paths count from the table's folder."""
    cells = {_sequence(column) or column: text for column, text in row.items() if text}
    name = next((cells[column] for column in NAME_COLUMNS if column in cells), f"row {number}")
    keys = [key for key in (*SEQUENCES, *OTHER_FILES) if key in cells]
    return Subject(name, {key: folder / Path(cells[key]).expanduser() for key in keys})


def _from_bids(root: Path, references: Path | None) -> list[Subject]:
    """Each session is a subject. Of several runs, the first counts."""
    subjects = []
    for anat in sorted([*root.glob("sub-*/anat"), *root.glob("sub-*/ses-*/anat")]):
        place, files = anat.relative_to(root), {}
        for scan in sorted(anat.glob("sub-*.nii*"), reverse=True):
            key = _sequence(scan.name.partition(".nii")[0].rpartition("_")[2].lower())
            if key and "_part-phase" not in scan.name:
                files["t1c" if key == "t1" and "_ce-" in scan.name else key] = scan
        if references and (maps := sorted((references / place).glob("sub-*_dseg.nii*"))):
            files["reference"] = maps[0]
        subjects.append(Subject("_".join(place.parent.parts), files))
    return subjects
