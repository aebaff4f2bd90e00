"""`grisea atlas learn`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import grisea
from grisea.cli.app import app
from grisea.cli.cohort import Nprocs, Scheduler, spreading
from grisea.cli.console import run_and_save, summarize
from grisea.cli.options import Output, Series, Threads

atlas = typer.Typer(help="A study's own brain atlas.", no_args_is_help=True)
app.add_typer(atlas, name="atlas")


@atlas.command()
def learn(
    scans: Annotated[list[Path], typer.Argument(help="One scan of each head.")],
    output: Output,
    series: Series = None,
    nprocs: Nprocs = None,
    scheduler: Scheduler = None,
    threads: Threads = None,
) -> None:
    """Adapt the bundled atlas to a cohort, with no labels, for `tissue --atlas`."""
    from grisea.io.template import DESCRIPTION, MAPS

    names = [DESCRIPTION, MAPS, "history.tsv", "report.html"]
    with spreading(nprocs, scheduler) as spread:
        call = partial(grisea.learn_atlas, [scan.absolute() for scan in scans], **spread)
        run_and_save("atlas learn", call, output, names, threads, series=series)
    summarize(f"Open {output / 'report.html'}")
