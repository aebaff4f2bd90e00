"""Segmenting every scan of a cohort."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from grisea import __version__
from grisea.api.choice import MODEL, check_options, given
from grisea.cohort import layout
from grisea.cohort.jobs import Job, job_named
from grisea.cohort.outputs import checked_outputs
from grisea.cohort.scans import Labels, find_tasks, passed_over
from grisea.cohort.task import Task
from grisea.cohort.work import Outcome, Plan, fail, is_current, work
from grisea.cohort.workers import DIED, killed_its_worker, worker_count, workers
from grisea.errors import InputError, Notice
from grisea.parallel import each, usable_cores

# Called with how many scans are finished, how many this run has to do, and the latest's outcome.
CohortProgress = Callable[[int, int, Outcome | None], None]


@dataclass(frozen=True)
class ParticipantsResult:
    """Scans by name, such as sub-01_ses-2."""

    done: tuple[str, ...]
    kept: tuple[str, ...]  # up to date already
    failed: Mapping[str, str]  # with the cause
    warnings: tuple[Notice, ...]  # about the cohort; each scan's own are in its provenance


def run_participants(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    job: str = "tissue",
    participants: Labels = None,
    sessions: Labels = None,
    bids_filter_file: str | PathLike[str] | None = None,
    outputs: str | Iterable[str] | None = None,
    nprocs: int | None = None,
    scheduler: str | None = None,
    progress: CohortProgress | None = None,
    **options: Any,
) -> ParticipantsResult:
    """Segment the scans of a BIDS folder or a table into `output`, a BIDS derivative.

    Only what is missing, or whose inputs or settings have changed, is done. A scan that fails
    does not stop the rest. The work runs in `nprocs` processes, or on a Dask `scheduler`.
    `options` go to the job's own call: `method`, `mni` and `atlas`, or `template`.
    """
    chosen = job_named(job)
    plan = _plan(Path(output).expanduser().absolute(), chosen, checked_outputs(outputs), options)
    tasks = find_tasks(source, chosen, participants, sessions, bids_filter_file)
    with workers(nprocs, scheduler) as executor:
        layout.create(plan.root, job)
        needed = each(lambda task: _is_needed(plan, task), tasks)
        pending = [task for task, is_needed in zip(tasks, needed, strict=True) if is_needed]
        if pending and scheduler is None:  # with fewer scans than cores, each gets several
            busy = min(worker_count(nprocs), len(pending))
            plan = replace(plan, threads=(nprocs or usable_cores()) // busy)
        outcomes: dict[str, Outcome] = {}
        report = progress or (lambda *_: None)
        report(0, len(pending), None)
        for outcome in _run(executor, plan, pending):
            outcomes[outcome.name] = outcome
            report(len(outcomes), len(pending), outcome)
    every = [outcomes.get(task.name) or Outcome(task.name, "kept") for task in tasks]
    return ParticipantsResult(
        done=tuple(outcome.name for outcome in every if outcome.status == "done"),
        kept=tuple(outcome.name for outcome in every if outcome.status == "kept"),
        failed={outcome.name: outcome.cause for outcome in every if outcome.cause},
        warnings=tuple(
            passed_over(Path(source).expanduser(), tasks, not (participants or sessions))
        ),
    )


def _plan(root: Path, job: Job, outputs: list[str] | None, options: dict[str, Any]) -> Plan:
    options = given(options)
    settings: dict[str, Any] = {"version": __version__, "outputs": outputs}
    if options.get("method") == MODEL:
        del options["method"]
    for name in options:
        if name not in job.options:
            raise InputError(f"--{name} does not apply to the {job.name} job. Leave it out.")
        if name in ("atlas", "template"):  # a worker may start in another folder
            options[name] = Path(options[name]).expanduser().absolute()
        settings[name] = job.options[name](options[name])
    if "method" in options:
        check_options(options["method"], options, ["method"])
    if "mni" not in options and re.search("mni|xfm|modulated", " ".join(outputs or ())):
        raise InputError("--outputs names files that only --mni makes. Add --mni.")
    return Plan(root, job.name, options, outputs, settings)


def _is_needed(plan: Plan, task: Task) -> bool:
    has_failed = layout.Place(plan.root, task.entities).path(layout.FAILURE).exists()
    return has_failed or not is_current(plan, task)


def _run(executor: Executor, plan: Plan, tasks: list[Task]) -> Iterator[Outcome]:
    """Scans that another run is at are put off to the end, and then waited for."""
    yield from (fail(plan, task, task.problem) for task in tasks if task.problem)
    tasks = [task for task in tasks if not task.problem]
    for wait in (False, True):
        futures = {executor.submit(work, plan, task, wait): task for task in tasks}
        tasks = []
        for future in as_completed(futures):
            task = futures.pop(future)
            died = killed_its_worker(future.exception())
            outcome = fail(plan, task, DIED) if died else future.result()
            if outcome.status == "taken":
                tasks.append(task)
            else:
                yield outcome
