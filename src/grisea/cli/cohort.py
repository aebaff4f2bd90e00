"""`grisea run`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

import grisea
from grisea.cli.app import app
from grisea.cli.console import warn
from grisea.errors import InputError

if TYPE_CHECKING:
    from grisea.cohort.participants import CohortProgress
    from grisea.cohort.work import Outcome

LEVELS = ("participant", "group")
SOME_FAILED = 3  # the exit status
LISTS = ("--participant-label", "--session-label", "--outputs")

Nprocs = Annotated[
    int | None, typer.Option("--nprocs", "--n_cpus", help="Use this many cores, each in a process.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


class BidsApp(TyperCommand):
    """After the level, an option may be followed by several values, as BIDS Apps have it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        option, past_level = None, False
        for word in args:
            if word.startswith("-"):
                name = word.partition("=")[0].replace("_", "-")
                option = name if past_level and name in LISTS else None
            elif option and words[-1].replace("_", "-") != option:
                words.append(option)
            past_level |= word in LEVELS
            words.append(word)
        return super().parse_args(ctx, words)


@app.command(cls=BidsApp)
def run(
    source: Annotated[Path, typer.Argument(help="A BIDS folder, or a table of files.")],
    output: Annotated[Path, typer.Argument(help="The folder for the results.")],
    level: Annotated[str, typer.Argument(help="participant, and after that group.")],
    participants: Annotated[
        list[str] | None,
        typer.Option("--participant-label", "--participant_label", help="Only these: 01 02 ..."),
    ] = None,
    sessions: Annotated[
        list[str] | None, typer.Option("--session-label", "--session_label", help="Only these.")
    ] = None,
    bids_filter_file: Annotated[
        Path | None,
        typer.Option("--bids-filter-file", "--bids_filter_file", help="JSON: which scans to take."),
    ] = None,
    job: Annotated[str | None, typer.Option(help="tissue (default), tumor or cord.")] = None,
    outputs: Annotated[
        list[str] | None, typer.Option(help="Keep only these, such as: dseg GM_probseg report")
    ] = None,
    method: Annotated[str | None, typer.Option(help="As in `tissue` or `tumor`.")] = None,
    mni: Annotated[bool, typer.Option("--mni", help="tissue: also in ICBM152 space.")] = False,
    atlas: Annotated[Path | None, typer.Option(help="tissue: what `atlas learn` wrote.")] = None,
    template: Annotated[Path | None, typer.Option(help="cord: what `cord learn` wrote.")] = None,
    nprocs: Nprocs = None,
    scheduler: Scheduler = None,
) -> None:
    """Segment a whole cohort, or sum it up. A BIDS App.

    After any interruption, the same command carries on. Exit status 3 says that some scans failed.
    """
    if level not in LEVELS:
        raise InputError(f"The level is participant or group, not {level!r}.")
    which: dict[str, Any] = {"participants": participants, "sessions": sessions}
    which["bids_filter_file"] = bids_filter_file
    if level == "group":
        group = grisea.run_group(source, output, job=job, **which)
        warn(group.warnings)
        return typer.echo(f"Open {output / 'group_report.html'}")
    with _progress() as progress:
        result = grisea.run_participants(
            source,
            output,
            **which,
            job=job or "tissue",
            outputs=outputs,
            nprocs=nprocs,
            scheduler=scheduler,
            progress=progress,
            method=method,
            mni=mni,
            atlas=atlas,
            template=template,
        )
    warn(result.warnings)
    counts = len(result.done), len(result.kept), len(result.failed)
    typer.echo("{} done, {} up to date, {} failed.".format(*counts))
    if result.failed:
        raise typer.Exit(SOME_FAILED)


@contextmanager
def spreading(nprocs: int | None, scheduler: str | None) -> Iterator[dict[str, Any]]:
    """The `map` argument of a call that learns a template, if either option was given."""
    if nprocs is None and scheduler is None:
        yield {}
        return
    from grisea.cohort.workers import worker_map

    with worker_map(nprocs, scheduler) as map:
        yield {"map": map}


@contextmanager
def _progress() -> Iterator["CohortProgress"]:
    """A bar on a terminal, and a line for each scan in a log. Problems are always shown."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    console = Console(stderr=True, force_terminal=sys.stderr.isatty())
    columns = BarColumn(), MofNCompleteColumn(), "{task.description}"
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, start, done = bar.add_task("", total=None), 0.0, 0

    def show(finished: int, total: int, outcome: "Outcome | None") -> None:
        nonlocal start, done
        if outcome is None:
            start = time.monotonic()
            return bar.update(task, total=total)
        done += outcome.status == "done"  # the others take no time to speak of
        seconds = (time.monotonic() - start) / max(done, 1) * (total - finished)
        left = f"{timedelta(seconds=round(seconds))} left" if done else ""
        bar.update(task, completed=finished, description=left)
        if outcome.cause or outcome.warnings or not console.is_terminal:
            count = ", ".join(filter(None, [f"{finished}/{total}", left]))
            warnings = ", ".join(f"warning {name}" for name in outcome.warnings)
            state = ": ".join(filter(None, [outcome.name, outcome.status, outcome.cause, warnings]))
            console.out(f"[{count}] {state}", highlight=False)

    with bar:
        yield show
