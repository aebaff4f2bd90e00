"""From a BIDS folder or a table to the scans to segment, each with its files."""

import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from grisea.cohort.jobs import Job
from grisea.cohort.pairing import from_bids
from grisea.cohort.task import Task, label
from grisea.errors import InputError, Notice
from grisea.io.bids import SEQUENCE_NAMES, read_filters
from grisea.io.listing import files_of, read_people, subject_folders
from grisea.io.sources import existing
from grisea.io.table import Row

MASKS = ("mask", "exclude")
Labels = str | Iterable[str] | None


def find_tasks(
    source: str | PathLike[str],
    job: Job,
    participants: Labels = None,
    sessions: Labels = None,
    bids_filter_file: str | PathLike[str] | None = None,
) -> list[Task]:
    path = existing(source).absolute()
    wanted = {"sub": _labels(participants, "sub"), "ses": _labels(sessions, "ses")}
    if path.is_dir():
        tasks = list(from_bids(path, job, wanted["sub"], read_filters(bids_filter_file)))
    elif bids_filter_file is not None:
        raise InputError(f"--bids-filter-file is for a BIDS folder, and {path.name} is a table.")
    else:
        tasks = _from_table(path, job)
    for key, labels in wanted.items():
        tasks = [task for task in tasks if not labels or task.label(key) in labels]
        if absent := labels - {task.label(key) for task in tasks}:
            raise InputError(
                f"{path.name} has no scan to segment for {key}-{min(absent)}. Check the label."
            )
    if not any(task.files for task in tasks):
        passing = " that passes the filter" if bids_filter_file else ""
        raise InputError(
            f"{path.name} has no scan to segment{passing}. "
            "Give a BIDS folder, or a table with the columns participant_id and any of "
            f"{', '.join(job.sequences)}."
        )
    return tasks


def passed_over(source: Path, tasks: list[Task], everyone: bool) -> Iterator[Notice]:
    """What the source holds and no task uses. `everyone` is false if only some were asked for."""
    columns = {key for task in tasks for key, text in task.facts.items() if ".nii" in str(text)}
    remedy = f"A scan's column is one of {', '.join([*SEQUENCE_NAMES, *MASKS])}."
    for column in sorted(columns):
        yield Notice("unused-column", f"The files in the column {column!r} were not used. {remedy}")
    found = {f"sub-{task.person}" for task in tasks}
    if everyone and (
        idle := [one.name for one in subject_folders(source) if one.name not in found]
    ):
        message = f"There is no scan to segment for {len(idle)} of the participants, such as"
        yield Notice("no-scan", f"{message} {idle[0]}. Check their anat folders, and any filter.")


def _labels(given: Labels, key: str) -> set[str]:
    texts = [given] if isinstance(given, str) else given or ()
    return {label(word, key) for text in texts for word in str(text).split(",")}


def _from_table(path: Path, job: Job) -> list[Task]:
    tasks: dict[str, Task] = {}
    for number, row in enumerate(read_people(path), 1):
        named = dict(files_of(row, path.parent, MASKS))
        sequences = [key for key in job.sequences if key in named][: 1 if job.alone else None]
        files = {key: named[key] for key in (*sequences, *MASKS) if key in named and sequences}
        place = f"Row {number} of {path.name}"
        if not sequences and not row.get("participant_id"):
            continue
        problem = None if sequences else f"{place} has none of {', '.join(job.sequences)}."
        if unusable := [key for key in MASKS if key in named and key not in job.masks]:
            problem = f"The {job.name} job takes no {unusable[0]}. Empty that column."
        used = {*SEQUENCE_NAMES, *MASKS, "participant_id", "session", "run"}
        facts = {column: text for column, text in row.items() if column not in used}
        entities = _entities(row, sequences, place)
        task = Task(entities["sub"], entities.get("ses"), entities, files, problem, facts)
        if (typed := row.get("participant_id")) and not typed.endswith(task.person):
            facts["participant_id"] = typed
        if tasks.setdefault(task.name.lower(), task) is not task:  # some disks ignore case
            raise InputError(
                f"{place} is {task.name}, like an earlier row. Give each row its own "
                "participant_id, session or run, in letters and digits."
            )
    return list(tasks.values())


def _entities(row: Row, sequences: list[str], place: str) -> dict[str, str]:
    """Without a column of IDs, the scan's folder and name stand in: a row's number could change."""
    if "participant_id" in row:
        person = row["participant_id"] or ""
    else:
        person = "".join(re.split(r"[/\\]", str(row[sequences[0]]))[-2:]).split(".nii")[0]
    texts = {"sub": person, "ses": row.get("session"), "run": row.get("run")}
    entities = {key: label(text, key) for key, text in texts.items() if text is not None}
    if not all(entities.values()) or not entities.get("run", "1").isdecimal():
        raise InputError(
            f"{place} needs a participant_id. It and any session must have a letter or a digit, "
            "and any run must be a whole number."
        )
    return entities
