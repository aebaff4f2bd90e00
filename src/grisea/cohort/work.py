"""What a worker does with one scan. All state is in the folder, so any worker can."""

import errno
import gc
import os
import re
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from grisea import __version__
from grisea.api.results import publish
from grisea.cohort.changes import fingerprint, unchanged
from grisea.cohort.corrections import drawn_on
from grisea.cohort.jobs import JOBS
from grisea.cohort.layout import DESCRIPTION, FAILURE, Place
from grisea.cohort.outputs import kept, sidecars
from grisea.cohort.task import Task
from grisea.errors import InputError
from grisea.io.drafts import writing
from grisea.io.folder import PROVENANCE, check_output, interrupted
from grisea.io.locks import locked
from grisea.parallel import using_threads

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SINGLE_OPTIONS = re.compile(r"--(series|center|pixel-mm)\b")  # which `run` does not have


@dataclass(frozen=True)
class Plan:
    """What is the same for every scan of a run."""

    root: Path
    job: str
    options: dict[str, Any]  # of the job's call
    outputs: list[str] | None
    settings: dict[str, Any]  # all that a result depends on, besides its inputs
    threads: int = 1


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Literal["done", "kept", "failed", "taken"]  # taken: another run is at it
    cause: str | None = None
    warnings: tuple[str, ...] = ()  # the names of a new result's


def is_current(plan: Plan, task: Task) -> bool:
    """Whether the folder has all of the result of these inputs and settings."""
    place = Place(plan.root, task.entities)
    try:
        provenance = place.read(PROVENANCE)
    except InputError:
        return False
    if task.problem or not provenance or interrupted(place.folder, place.prefix):
        return False
    record = provenance.get("cohort", {})
    return (
        record.get("settings") == plan.settings
        and record["inputs"].keys() == task.files.keys()
        and all(os.path.lexists(place.folder / name) for name in provenance["outputs"])
        and all(unchanged(path, record["inputs"][key]) for key, path in task.files.items())
    )


def work(plan: Plan, task: Task, wait: bool) -> Outcome:
    """Raises InputError only for what would stop every scan."""
    if not (plan.root / DESCRIPTION).exists():
        raise InputError(f"A worker cannot see {plan.root}. All must share one file system.")
    if plan.settings["version"] != __version__:
        raise InputError(f"A worker has grisea {__version__}. Install the same version on all.")
    place = Place(plan.root, task.entities)
    with writing(plan.root):
        place.lock.parent.mkdir(exist_ok=True)
    with writing(plan.root), locked(place.lock, wait) as held:
        if not held:
            return Outcome(task.name, "taken")
        try:
            check_output(place.folder, (), prefix=place.prefix)
            current = is_current(plan, task)
            outcome = Outcome(task.name, "kept") if current else _segment(plan, task, place)
        except InputError as error:
            if _is_full(error):
                raise
            return fail(plan, task, _for_a_cohort(str(error)))
        except Exception as error:  # whatever it is, it must not cost the other scans
            cause = f"grisea is at fault ({error!r}). {place.path(FAILURE).name} has the details."
            return fail(plan, task, cause, traceback=traceback.format_exc())
        finally:
            gc.collect()  # a failure's traceback holds the scan's arrays in a cycle
        place.path(FAILURE).unlink(missing_ok=True)
        return outcome


def fail(plan: Plan, task: Task, cause: str, **details: str) -> Outcome:
    """An earlier result stays, but no longer counts."""
    try:
        Place(plan.root, task.entities).write(FAILURE, {"cause": cause, **details})
    except InputError as error:  # if only this scan's folder is unusable, the others go on
        if _is_full(error):
            raise
    return Outcome(task.name, "failed", cause)


def _is_full(error: InputError) -> bool:
    return getattr(error.__cause__, "errno", None) in NO_ROOM


def _for_a_cohort(cause: str) -> str:
    if not (option := SINGLE_OPTIONS.search(cause)):
        return cause
    command = "cord segment" if option[1] == "center" else "convert"
    return f"{cause}\n`grisea run` has no {option[0]}: use `grisea {command}` on this scan."


def _segment(plan: Plan, task: Task, place: Place) -> Outcome:
    inputs = {key: fingerprint(path) for key, path in task.files.items()}
    result, volumes, unit = JOBS[plan.job].segment(task.files, threads=plan.threads, **plan.options)
    files = kept(result.files(), plan.outputs)
    stripped = volumes.get("intracranial", 0) is None and "mask" not in task.files
    files |= sidecars(files, stripped)
    earlier = (place.read(PROVENANCE) or {}).get("cohort", {})
    record = {
        "settings": plan.settings,
        "inputs": inputs,
        "files": {name: place.path(name).name for name in files},
        "volumes": dict(volumes),
        "unit": unit,
        "suffix": result.suffix,
        "drawn_on": drawn_on(place.correction(result.suffix), earlier),
    }
    named = {place.path(name).name: content for name, content in files.items()}
    provenance = {**result.provenance, "cohort": record}
    with using_threads(plan.threads):
        publish(named, place.folder, provenance, task.files.values(), place.prefix)
    names = dict.fromkeys(warning.name for warning in result.warnings)
    return Outcome(task.name, "done", warnings=tuple(names))
