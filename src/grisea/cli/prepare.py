"""`grisea strip` and `grisea register`."""

from pathlib import Path
from typing import Annotated

import typer

import grisea
from grisea.cli.app import app
from grisea.cli.console import run_and_save, summarize
from grisea.cli.options import AnyImage, Output, PixelMm, Series, Threads


@app.command()
def strip(
    source: AnyImage,
    output: Output,
    series: Series = None,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Find the inside of the skull in a scan of any contrast."""
    names = ["label-brain_mask.nii.gz", "desc-stripped_image.nii.gz"]
    options = {"source": source, "series": series, "pixel_mm": pixel_mm}
    run_and_save(grisea.strip, output, names, threads, **options)
    summarize(f"The mask and the stripped image are in {output}")


@app.command()
def register(
    fixed: Annotated[Path, typer.Argument(help="The scan that stays.")],
    moving: Annotated[Path, typer.Argument(help="The scan to move onto it.")],
    output: Output,
    dof: Annotated[int, typer.Option(help="6: rigid. 9: with zooms. 12: affine.")] = 6,
    threads: Threads = None,
) -> None:
    """Align two scans of any contrast."""
    names = ["xfm.txt", "xfm.mat", "desc-moved_image.nii.gz"]
    run_and_save(grisea.register, output, names, threads, fixed=fixed, moving=moving, dof=dof)
    summarize(f"The transform and the moved image are in {output}")
