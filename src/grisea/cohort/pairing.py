"""The scans of a BIDS folder, each with the other sequences that go with it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from grisea.cohort.jobs import Job
from grisea.cohort.task import Task, label
from grisea.io.bids import Filters, Name, best_echo, joined
from grisea.io.listing import anat_folders, scans_in, subject_folders


def from_bids(root: Path, job: Job, labels: set[str], filters: Filters) -> Iterator[Task]:
    for subject in subject_folders(root):
        if labels and label(subject.name, "sub") not in labels:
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
        files = dict(zip(keys, paths, strict=True))
        task = Task(place["sub"], place.get("ses"), dict(Name.parse(name + "_").entities), files)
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
    if _are_echoes(chosen):
        chosen = [best_echo(key, chosen)]
    if len(chosen) > 1:
        return replace(task, problem=_unclear(chosen, f"could each go with {task.name}"))
    return replace(task, files=task.files | {key: chosen[0]}) if chosen else task


def _are_echoes(paths: list[Path]) -> bool:
    others = {re.sub(r"_echo-\d+_", "_echo_", path.name) for path in paths}
    return len(others) == 1


def _unclear(paths: list[Path], what: str) -> str:
    return f"{' and '.join(path.name for path in paths)} {what}. Choose with --bids-filter-file."
