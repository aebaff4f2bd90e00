"""`grisea cord learn` and `grisea cord segment`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import grisea
from grisea.cli import parsing
from grisea.cli.app import app
from grisea.cli.cohort import Nprocs, Scheduler, spreading
from grisea.cli.console import run_and_save, summarize
from grisea.cli.options import Output, PixelMm, Series, Threads
from grisea.errors import InputError

cord = typer.Typer(help="The spinal cord: grey and white matter, and areas.", no_args_is_help=True)
app.add_typer(cord, name="cord")

Slices = Annotated[
    str | None, typer.Option(metavar="A:B", help="Average over these slices, A and B included.")
]
SCAN_FILES = (
    *("dseg.*", "warp.nii.gz", "parameters.json"),
    *(f"label-{name}_probseg.*" for name in ("GM", "WM", "CSF")),
)
SHARED_FILES = ("report.html", "dseg.tsv", "areas.tsv", "means.tsv")
EACH = "One for each scan, in order, or a pattern such as '{folder}/{stem}_mask.nii.gz'."


@cord.command()
def segment(
    scan: Annotated[Path, typer.Argument(help="Axial T2*, MEDIC or PD; echoes may be 4-D.")],
    output: Output,
    template: Annotated[
        Path | None, typer.Option(help="What `cord learn` wrote. Default: learn from the scan.")
    ] = None,
    center: Annotated[
        str | None, typer.Option(metavar="I,J,K", help="A voxel in the cord, if it is not found.")
    ] = None,
    slices: Slices = None,
    levels: Annotated[
        Path | None, typer.Option(help="Vertebral levels: labels, or a table of slice and level.")
    ] = None,
    reference: Annotated[
        list[Path] | None, typer.Option(help="A GM or cord mask to compare with. Repeatable.")
    ] = None,
    series: Series = None,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Segment one scan's cord, and measure it slice by slice."""
    result = run_and_save(
        "cord segment",
        partial(grisea.segment_cord, scan),
        output,
        [*SCAN_FILES, *SHARED_FILES, *["agreement.tsv"] * bool(reference)],
        threads,
        template=template,
        center=None if center is None else parsing.numbers(center, float, "--center 160,150,7"),
        slices=_range(slices),
        levels=levels,
        reference=reference or (),
        series=series,
        pixel_mm=pixel_mm,
    )
    summarize(_summary(result.means, "over", output))


@cord.command()
def learn(
    scans: Annotated[list[Path], typer.Argument(help="Axial T2*, MEDIC or PD scans.")],
    output: Output,
    classes: Annotated[int, typer.Option(help="GM, WM, CSF, and those around them.")] = 6,
    slices: Slices = None,
    levels: Annotated[list[Path] | None, typer.Option(help=f"Vertebral levels. {EACH}")] = None,
    reference: Annotated[
        list[Path] | None, typer.Option(help=f"GM or cord masks to compare with. {EACH}")
    ] = None,
    series: Series = None,
    nprocs: Nprocs = None,
    scheduler: Scheduler = None,
    threads: Threads = None,
) -> None:
    """Learn a template from a cohort, with no labels, and segment each scan.

    If it is interrupted, the same command goes on from where it was.
    """
    from grisea.api.learning import scan_names
    from grisea.io.checkpoint import CHECKPOINT
    from grisea.io.template import DESCRIPTION, MAPS

    names = [*SHARED_FILES, DESCRIPTION, MAPS, "template_mean.nii.gz", "history.tsv"]
    names += [f"{scan}/{name}" for scan in scan_names(scans) for name in SCAN_FILES]
    with spreading(nprocs, scheduler) as spread:
        result = run_and_save(
            "cord learn",
            partial(grisea.learn_cord, [s.absolute() for s in scans], checkpoint=output, **spread),
            output,
            names + ["agreement.tsv"] * bool(reference),
            threads,
            classes=classes,
            slices=_range(slices),
            levels=levels or (),
            reference=reference or (),
            series=series,
        )
    (output.expanduser() / CHECKPOINT).unlink(missing_ok=True)
    summarize(_summary([scan.means[0] for scan in result.scans.values()], "scan", output))


def _range(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    ends = parsing.numbers(text, int, "--slices 3:8", ":")
    if len(ends) > 2:
        raise InputError(f"Cannot read {text!r}. Write it as in --slices 3:8.")
    return ends[0], ends[-1]


def _summary(means: list[dict[str, Any]], key: str, output: Path) -> str:
    from grisea.io.columns import in_columns

    columns = (key, "cord_mm2", "gm_mm2", "wm_mm2", "slices", "flagged")
    rows = [["n/a" if row[name] is None else str(row[name]) for name in columns] for row in means]
    return f"{in_columns([columns, *rows])}\nOpen {output / 'report.html'}"
