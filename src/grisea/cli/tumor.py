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
    A folder of pictures, as in --t1c FOLDER, gives a table and a contact sheet.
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
    if any(_holds_pictures(path) for path in (study, t1, t1c, t2, t2star, pd, flair)):
        return _pictures(output, threads, options)
    names = [*NAMES, *["dseg.dcm"] * dicom_seg]
    result = run_and_save("tumor", grisea.segment_tumor, output, names, threads, **options)
    if study is not None:
        for sequence, scan in result.provenance["inputs"].items():
            typer.echo(f"{sequence}: {scan['name']}")
    typer.echo(result.summary)
    summarize(_details(result, output))


def _holds_pictures(path: Path | None) -> bool:
    from grisea.io.album import pictures_in

    return path is not None and bool(pictures_in(path.expanduser()))


def _pictures(output: Path, threads: int | None, options: dict[str, Any]) -> None:
    from grisea.api.choice import given

    if study := options["study"]:
        raise InputError(f"{study} holds pictures. Say which sequence, as in --t1c {study}.")
    for name in given(options).keys() & ("series", "dicom_seg", "per_slice", "seed"):
        flag = name.replace("_", "-")
        raise InputError(f"--{flag} does not apply to a folder of pictures. Leave it out.")
    names = ["pictures.tsv", "contact-sheet.png", "report.html"]
    result = run_and_save(
        "tumor", grisea.segment_tumor_pictures, output, names, threads, **given(options)
    )
    typer.echo(result.summary)
    summarize(f"Open {output / 'report.html'}")


def _details(result: "grisea.TumorResult", output: Path) -> str:
    sizes = [
        f"{name:<14}{value:8.1f} {result.unit}"
        for name, value in result.volumes.items()
        if value is not None and name != "whole" and result.found
    ]
    return "\n".join([*sizes, f"Open {output / 'report.html'}"])
