"""From a BIDS folder or a table to the scans to segment, each with its files."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from grisea.cohort.jobs import Job
from grisea.errors import InputError, Notice
from grisea.io.bids import SEQUENCE_NAMES, Filters, Name, joined, read_filters
from grisea.io.listing import anat_folders, files_of, read_people, scans_in, subject_folders
from grisea.io.sources import existing
from grisea.io.table import Row

MASKS = ("mask", "exclude")
Labels = str | Iterable[str] | None


@dataclass(frozen=True)
class Task:
    """One result to make."""

    entities: dict[str, str]
    files: dict[str, Path]  # by sequence or mask; or by echo, from "echo-2" on
    problem: str | None = None  # why it cannot be run
    facts: Row = field(default_factory=dict)  # its row's other columns

    @property
    def name(self) -> str:
        return joined(self.entities)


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
        tasks = list(_from_bids(path, job, wanted["sub"], read_filters(bids_filter_file)))
    elif bids_filter_file is not None:
        raise InputError(f"--bids-filter-file is for a BIDS folder, and {path.name} is a table.")
    else:
        tasks = _from_table(path, job)
    for key, labels in wanted.items():
        tasks = [task for task in tasks if not labels or task.entities.get(key) in labels]
        if absent := labels - {task.entities.get(key) for task in tasks}:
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


def unused_columns(tasks: list[Task]) -> tuple[Notice, ...]:
    columns = {key for task in tasks for key, text in task.facts.items() if ".nii" in str(text)}
    remedy = f"A scan's column is one of {', '.join([*SEQUENCE_NAMES, *MASKS])}."
    return tuple(
        Notice("unused-column", f"The files in the column {column!r} were not used. {remedy}")
        for column in sorted(columns)
    )


def label(text: str, key: str) -> str:
    """Only what BIDS allows in a name. Accents go, and other scripts are spelled in Punycode."""
    bare = re.sub(rf"(?i)^{key}-|(?<=\d)\.0$", "", text)
    letters = re.sub(r"[^\w+]|_", "", unicodedata.normalize("NFKD", bare))
    return letters.encode("punycode").decode().replace("-", "")


def _labels(given: Labels, key: str) -> set[str]:
    texts = [given] if isinstance(given, str) else given or ()
    return {label(word, key) for text in texts for word in str(text).split(",")}


def _from_bids(root: Path, job: Job, labels: set[str], filters: Filters) -> Iterator[Task]:
    for subject in subject_folders(root):
        if labels and subject.name.removeprefix("sub-") not in labels:
            continue
        for anat in anat_folders(subject):
            place = dict(part.split("-", 1) for part in anat.parent.relative_to(root).parts)
            found = scans_in(anat)
            kept = {
                key: [path for path in found[key] if Name.parse(path.name).passes(wanted)]
                for key in job.sequences
                if key in found and (wanted := filters.get(key, {})) is not None
            }
            if kept:
                yield from _of_session(place, kept, job)


def _of_session(place: dict[str, str], scans: dict[str, list[Path]], job: Job) -> Iterator[Task]:
    """A task for each run of the first sequence."""
    (first, leads), *others = scans.items()
    runs: dict[str, list[Path]] = {}
    for path in leads:
        entities = {**Name.parse(path.name).entities, **place}
        left_out = ("part", "echo") if job.alone else ("part",)
        name = joined({key: value for key, value in entities.items() if key not in left_out})
        runs.setdefault(name, []).append(path)
    for name, paths in runs.items():
        keys = [first, *(f"echo-{number}" for number in range(2, len(paths) + 1))]
        task = Task(dict(Name.parse(name + "_").entities), dict(zip(keys, paths, strict=True)))
        if len({Name.parse(path.name).value("echo") for path in paths}) < len(paths):
            task = replace(task, problem=_unclear(paths, f"could each be {name}"))
        for key, candidates in () if job.alone else others:
            task = _paired(task, key, candidates)
        yield task


def _paired(task: Task, key: str, candidates: list[Path]) -> Task:
    """With the scan of the same run, or else with the only one."""
    run = Name(task.entities, "", "").value("run")
    chosen = [path for path in candidates if Name.parse(path.name).value("run") == run]
    chosen = chosen or candidates
    if len(chosen) > 1:
        return replace(task, problem=_unclear(chosen, f"could each go with {task.name}"))
    return replace(task, files=task.files | {key: chosen[0]}) if chosen else task


def _unclear(paths: list[Path], what: str) -> str:
    return f"{' and '.join(path.name for path in paths)} {what}. Choose with --bids-filter-file."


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
        task = Task(_entities(row, sequences, place), files, problem, facts)
        if (typed := row.get("participant_id")) and not typed.endswith(task.entities["sub"]):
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
