"""`grisea strip` and `grisea register`."""

from pathlib import Path
from typing import Annotated

import typer

import grisea
from grisea.cli import parsing
from grisea.cli.app import app
from grisea.cli.console import run_and_save, summarize
from grisea.cli.options import STRIPPING, AnyImage, Output, PixelMm, Series, Threads


@app.command()
def strip(
    source: AnyImage,
    output: Output,
    method: Annotated[str, typer.Option(help=f"model, {STRIPPING}.")] = "model",
    threshold: Annotated[
        float | None, typer.Option(help="morphology: the least intensity. Default: searched for.")
    ] = None,
    radius_mm: Annotated[
        float | None, typer.Option(help="morphology: of the erosion. Default: searched for.")
    ] = None,
    fraction: Annotated[
        float | None,
        typer.Option("--fraction", "-f", help="bet: smaller gives a larger brain. Default: 0.5."),
    ] = None,
    gradient: Annotated[
        float | None,
        typer.Option("--gradient", "-g", help="bet: positive gives a larger brain at the bottom."),
    ] = None,
    second_pass: Annotated[bool, typer.Option("--second-pass", help="bet: strip twice.")] = False,
    seeds: Annotated[
        list[str] | None,
        typer.Option(help="grow: a voxel I,J,K, or a picture's COLUMN,ROW. Repeatable."),
    ] = None,
    low: Annotated[float | None, typer.Option(help="grow: the least intensity.")] = None,
    high: Annotated[float | None, typer.Option(help="grow: the greatest intensity.")] = None,
    series: Series = None,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Find the inside of the skull in a scan of any contrast."""
    names = ["label-brain_mask.*", "desc-stripped_image.*"] + ["stages.png"] * (method != "model")
    run_and_save(
        "strip",
        grisea.strip,
        output,
        names,
        threads,
        source=source,
        method=method,
        threshold=threshold,
        radius_mm=radius_mm,
        fraction=fraction,
        gradient=gradient,
        second_pass=second_pass,
        seeds=[parsing.numbers(seed, int, "--seeds 90,110,80") for seed in seeds or ()] or None,
        low=low,
        high=high,
        series=series,
        pixel_mm=pixel_mm,
    )
    summarize(f"The mask and the stripped image are in {output}")


@app.command()
def register(
    fixed: Annotated[Path, typer.Argument(help="The scan that stays.")],
    moving: Annotated[Path, typer.Argument(help="The scan to move onto it.")],
    output: Output,
    dof: Annotated[int, typer.Option(help="6: rigid. 9: with zooms. 12: affine.")] = 6,
    series: Annotated[
        str | None, typer.Option(help="The DICOM series: 3, or 3,5 for fixed and moving.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Align two scans of any contrast."""
    names = ["xfm.txt", "xfm.mat", "desc-moved_image.*"]
    scans = {"fixed": fixed, "moving": moving, "series": series}
    run_and_save("register", grisea.register, output, names, threads, **scans, dof=dof)
    summarize(f"The transform and the moved image are in {output}")
