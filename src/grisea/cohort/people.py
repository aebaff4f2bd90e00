"""What a study says about each scan: the person's and the session's columns, and the scanner."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from grisea.cohort.task import Task, label
from grisea.errors import InputError
from grisea.io.bids import Sidecars
from grisea.io.listing import read_people
from grisea.io.table import Row

PARTICIPANTS = "participants.tsv"


def facts_of(source: Path, tasks: list[Task]) -> Iterator[Row]:
    """A session's own value, such as its age, overrules the person's."""
    root = source if source.is_dir() else source.parent
    labels = [label(task.person, "sub") for task in tasks]
    # A spreadsheet drops leading zeros.
    known = {text.lstrip("0") or "0": text for text in labels if text.isdecimal()}
    known |= {text: text for text in labels}
    sidecars, indexed = Sidecars(root), cache(partial(_indexed, known=known))
    for task in tasks:
        person, session, folder = task.label("sub"), task.label("ses"), f"sub-{task.person}"
        facts = {"scanner": _scanner(sidecars, task)}
        tables = [root / PARTICIPANTS, root / folder / f"{folder}_sessions.tsv"]
        for rows in (indexed(path) for path in tables if path != source):
            for key in [(person, None), (None, session), (person, session)]:
                facts = _overruled(facts, rows.get(key, {}))
        yield _overruled(facts, task.facts)


def _overruled(facts: Row, others: Row) -> Row:
    return facts | {column: text or facts.get(column) for column, text in others.items()}


def _indexed(path: Path, known: dict[str, str]) -> dict[tuple[str | None, str | None], Row]:
    """By person and session. Either is None where the table does not give it."""
    rows: dict[tuple[str | None, str | None], Row] = {}
    for row in read_people(path) if path.is_file() else ():
        if "participant_id" not in row and path.name == PARTICIPANTS:
            raise InputError(f"{path} has no column participant_id. Name its first column so.")
        person, session = row.pop("participant_id", None), row.pop("session", None)
        person = person and label(person, "sub")
        key = person and known.get(person, person), session and label(session, "ses")
        if any(key) and rows.setdefault(key, row) != row:
            raise InputError(f"{path} has two different rows for {person or session}. Remove one.")
    return rows


def _scanner(sidecars: Sidecars, task: Task) -> str | None:
    metadata = {}
    with suppress(InputError, StopIteration):  # the table is worth having without it
        metadata = sidecars.of(next(iter(task.files.values())))
    tesla = metadata.get("MagneticFieldStrength")
    words = [metadata.get("Manufacturer"), metadata.get("ManufacturersModelName")]
    words.append(f"{tesla:.2g} T" if isinstance(tesla, int | float) else tesla)
    return " ".join(str(word) for word in words if word) or None
