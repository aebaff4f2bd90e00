"""`grisea tumor`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import grisea
from grisea.cli import options as shared
from grisea.cli.app import app
from grisea.cli.console import run_and_save, summarize
from grisea.errors import InputError

NAMES = (
    *("dseg.*", "dseg.tsv", "label-tumor_mask.*", "desc-tissue_dseg.*", "desc-tissue_dseg.tsv"),
    *("volumes.tsv", "foci.tsv", "report.html"),
)


@app.command()
def tumor(
    output: shared.Output,
    study: shared.Study = None,
    t1: shared.T1 = None,
    t1c: shared.T1c = None,
    t2: shared.T2 = None,
    t2star: shared.T2star = None,
    pd: shared.Pd = None,
    flair: shared.Flair = None,
    mask: shared.Mask = None,
    series: shared.StudySeries = None,
    pixel_mm: shared.PixelMm = None,
    dicom_seg: shared.DicomSeg = False,
    method: Annotated[str, typer.Option(help="model, fcm-rules or kmeans.")] = "model",
    per_slice: Annotated[
        bool, typer.Option("--per-slice", help="fcm-rules: each slice on its own, as published.")
    ] = False,
    enhance: Annotated[
        str | None, typer.Option(help="kmeans: stretch (default), equalize or clahe.")
    ] = None,
    clusters: Annotated[int | None, typer.Option(help="kmeans: how many. Default: 3.")] = None,
    cluster: Annotated[
        int | None, typer.Option(help="kmeans: the tumour's cluster, from 1 for the darkest.")
    ] = None,
    seed: Annotated[
        tuple[int, int] | None,
        typer.Option(metavar="X Y", help="kmeans: a pixel of the tumour, counted from 0."),
    ] = None,
    seed_slice: Annotated[
        int | None, typer.Option(metavar="Z", help="kmeans: the seed's third index, in a volume.")
    ] = None,
    threads: shared.Threads = None,
) -> None:
    """Find and measure tumours, in a head or in one slice.

    Give any of the sequences. They may have a skull or not, and need not be aligned.
    """
    if seed is None and seed_slice is not None:
        raise InputError("--seed-slice goes with --seed X Y. Give both.")
    options: dict[str, Any] = {
        **{"t1": t1, "t1c": t1c, "t2": t2, "t2star": t2star, "pd": pd, "flair": flair},
        **{"study": study, "mask": mask, "series": series, "pixel_mm": pixel_mm},
        **{"dicom_seg": dicom_seg, "method": method, "per_slice": per_slice},
        **{"enhance": enhance, "clusters": clusters, "cluster": cluster},
        "seed": seed if seed is None or seed_slice is None else (*seed, seed_slice),
    }
    names = [*NAMES, *["dseg.dcm"] * dicom_seg]
    result = run_and_save(grisea.segment_tumor, output, names, threads, **options)
    if study is not None:
        for sequence, scan in result.provenance["inputs"].items():
            typer.echo(f"{sequence}: {scan['name']}")
    typer.echo(result.summary)
    summarize(_details(result, output))


def _details(result: "grisea.TumorResult", output: Path) -> str:
    sizes = [
        f"{name:<14}{value:8.1f} {result.unit}"
        for name, value in result.volumes.items()
        if value is not None and name != "whole" and result.found
    ]
    return "\n".join([*sizes, f"Open {output / 'report.html'}"])
