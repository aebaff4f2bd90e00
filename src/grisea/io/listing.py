"""Which scans a BIDS folder or a table of files holds."""

import re
from collections.abc import Iterator
from pathlib import Path

from grisea.errors import InputError
from grisea.io.bids import SEQUENCE_NAMES, SEQUENCE_OF, Name, naturally
from grisea.io.table import Row, read_table

ID_COLUMNS = ("participant_id", "subject", "subject_id", "participant", "sub", "id", "name")
SYNONYMS = {**SEQUENCE_OF, "ses": "session", "session_id": "session", "visit": "session"}
FILE_WORDS = re.compile(r"_(path|file|filename|image|scan)$")  # as in "T1 file"


def subject_folders(root: Path) -> list[Path]:
    folders = (path for path in root.glob("sub-*") if path.is_dir())
    return sorted(folders, key=lambda path: naturally(path.name))


def anat_folders(subject: Path) -> list[Path]:
    found = [*subject.glob("anat"), *subject.glob("ses-*/anat")]
    return sorted(found, key=lambda path: naturally(path.parent.name))


def scans_in(anat: Path) -> dict[str, list[Path]]:
    """The magnitude images, by sequence. A T1 with a contrast agent is "t1c"."""
    found: dict[str, list[Path]] = {key: [] for key in SEQUENCE_NAMES}
    for path in sorted(anat.glob("sub-*.nii*"), key=lambda path: naturally(path.name)):
        name = Name.parse(path.name)
        key = SEQUENCE_OF.get(name.suffix.lower())
        is_image = name.extension in (".nii", ".nii.gz")
        if key and is_image and name.entities.get("part", "mag") == "mag":
            found["t1c" if key == "t1" and "ce" in name.entities else key].append(path)
    return {key: paths for key, paths in found.items() if paths}


def read_people(path: Path) -> list[Row]:
    """A table whose columns have their usual names: participant_id, session, t1, mask, ..."""
    rows = read_table(path)
    names: dict[str, str] = {}
    identifier = next((name for name in ID_COLUMNS if rows and name in rows[0]), None)
    for column in rows[0] if rows else ():
        word = FILE_WORDS.sub("", column)
        name = word if word in ("mask", "exclude") else SYNONYMS.get(word, column)
        if name in names:
            raise InputError(f"{path.name} has both {names[name]} and {column}. Remove one column.")
        names["participant_id" if column == identifier else name] = column
    return [{name: row[column] for name, column in names.items()} for row in rows]


def files_of(row: Row, folder: Path, others: tuple[str, ...]) -> Iterator[tuple[str, Path]]:
    """The sequences and the `others`. Paths count from the table's `folder`."""
    for key in (*SEQUENCE_NAMES, *others):
        if text := row.get(key):
            yield key, folder / Path(text.replace("\\", "/")).expanduser()
