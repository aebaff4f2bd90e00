"""`grisea tissue` and `grisea demo`."""

from pathlib import Path
from typing import Annotated

import typer

import grisea
from grisea.cli import options as shared
from grisea.cli import parsing
from grisea.cli.app import app
from grisea.cli.console import run_and_save, summarize
from grisea.cli.options import Output, PixelMm, Threads


@app.command()
def tissue(
    output: Output,
    study: shared.Study = None,
    t1: shared.T1 = None,
    t1c: shared.T1c = None,
    t2: shared.T2 = None,
    t2star: shared.T2star = None,
    pd: shared.Pd = None,
    flair: shared.Flair = None,
    mask: shared.Mask = None,
    exclude: Annotated[Path | None, typer.Option(help="A mask of voxels to leave out.")] = None,
    series: shared.StudySeries = None,
    pixel_mm: PixelMm = None,
    dicom_seg: shared.DicomSeg = False,
    atlas: Annotated[Path | None, typer.Option(help="What `atlas learn` wrote.")] = None,
    mni: Annotated[
        bool, typer.Option("--mni", help="Also write the warp, and the maps in ICBM152 space.")
    ] = False,
    method: Annotated[str, typer.Option(help=f"model, {shared.CLUSTERING}.")] = "model",
    denoise: Annotated[str | None, typer.Option(help=f"{shared.DENOISING}.")] = None,
    enhance: Annotated[str | None, typer.Option(help=f"{shared.ENHANCING}.")] = None,
    strip: Annotated[str | None, typer.Option(help=f"{shared.STRIPPING}.")] = None,
    per_slice: shared.PerSlice = False,
    bias_correct: shared.BiasCorrect = False,
    as_published: Annotated[
        bool,
        typer.Option("--as-published", help="Background as a cluster; mvq on T2*, FLAIR and T1."),
    ] = False,
    starts: Annotated[
        list[str] | None,
        typer.Option(help="kmeans, gmm, fcm: CSF, GM and WM, as in t1=30,80,110. Repeatable."),
    ] = None,
    restarts: shared.Restarts = None,
    seed: shared.Seed = None,
    bandwidth: shared.Bandwidth = None,
    fuzziness: shared.Fuzziness = None,
    threads: Threads = None,
) -> None:
    """Map grey matter, white matter, CSF and lesions, with volumes and a report.

    Give any of the sequences. They may have a skull or not, and need not be aligned.
    """
    sequences = {"t1": t1, "t1c": t1c, "t2": t2, "t2star": t2star, "pd": pd, "flair": flair}
    options = {"mask": mask, "exclude": exclude, "series": series, "pixel_mm": pixel_mm}
    chosen = grisea.Method(
        method,
        denoise=denoise,
        enhance=enhance,
        strip=strip,
        per_slice=per_slice,
        bias_correct=bias_correct,
        as_published=as_published,
        starts=parsing.starts(starts),
        restarts=restarts,
        seed=seed,
        bandwidth=bandwidth,
        fuzziness=fuzziness,
    )
    result = run_and_save(
        "tissue",
        grisea.segment_tissue,
        output,
        _names([key for key, path in sequences.items() if path or study], chosen, dicom_seg, mni),
        threads,
        study=study,
        method=chosen,
        dicom_seg=dicom_seg,
        atlas=atlas,
        mni=mni,
        **sequences,
        **options,
    )
    if study is not None:
        for sequence, scan in result.provenance["inputs"].items():
            typer.echo(f"{sequence}: {scan['name']}")
    summarize(_summary(result, output))


@app.command()
def demo(output: Output = Path("grisea-demo"), threads: Threads = None) -> None:
    """Segment a head that is simulated from the bundled atlas."""
    names = _names(["t1"], grisea.Method())
    typer.echo(_summary(run_and_save("demo", grisea.demo, output, names, threads), output))


def _names(
    sequences: list[str], method: "grisea.Method", dicom_seg: bool = False, mni: bool = False
) -> list[str]:
    """Every file that the result may have."""
    from grisea.api.inputs import SEQUENCES
    from grisea.api.standard import standard_names

    state = "biascorr" if method.name == "model" or method.bias_correct else "preproc"
    classes = ["GM", "WM", "CSF", *{"meanshift": ["GMWM"], "model": ["L"]}.get(method.name, [])]
    return [
        *(f"desc-{state}_{SEQUENCES[key]}.*" for key in sequences),
        *(f"label-{name}_probseg.*" for name in classes),
        *("dseg.*", "dseg.tsv", "label-brain_mask.*", "volumes.tsv", "report.html"),
        *["lesions.tsv"] * (method.name == "model"),
        *["dseg.dcm"] * dicom_seg,
        *(name for key in sequences if mni for name in standard_names(SEQUENCES[key], classes)),
    ]


def _summary(result: "grisea.TissueResult", output: Path) -> str:
    sizes = [
        f"{name:<13}{value:8.1f} {result.unit}{' (partial)' * result.partial}"
        for name, value in result.volumes.items()
        if value is not None and "_" not in name
    ]
    return "\n".join([*sizes, f"Open {output / 'report.html'}"])
