"""`grisea cluster`, `grisea denoise` and `grisea enhance`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import grisea
from grisea.cli import options as shared
from grisea.cli.app import app
from grisea.cli.console import run_and_save, summarize
from grisea.cli.options import AnyImage, Output, PixelMm, Series, Threads


@app.command()
def cluster(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Aligned images.")],
    output: Output,
    k: Annotated[
        int | None, typer.Option("-k", help="How many classes; not for meanshift.")
    ] = None,
    method: Annotated[str, typer.Option(help=f"{shared.CLUSTERING}.")] = "kmeans",
    mask: Annotated[Path | None, typer.Option(help="The voxels to cluster.")] = None,
    per_slice: shared.PerSlice = False,
    bias_correct: shared.BiasCorrect = False,
    restarts: shared.Restarts = None,
    seed: shared.Seed = None,
    bandwidth: shared.Bandwidth = None,
    fuzziness: shared.Fuzziness = None,
    series: Series = None,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Divide any images into unnamed classes by intensity."""
    soft = range(1, min(k or 0, 255) + 1) if method in ("gmm", "fcm") else ()
    result = run_and_save(
        "cluster",
        partial(grisea.cluster_images, *images),
        output,
        ["dseg.*", "dseg.tsv", "report.html", *(f"label-{index}_probseg.*" for index in soft)],
        threads,
        k=k,
        method=method,
        mask=mask,
        per_slice=per_slice,
        bias_correct=bias_correct,
        restarts=restarts,
        seed=seed,
        bandwidth=bandwidth,
        fuzziness=fuzziness,
        series=series,
        pixel_mm=pixel_mm,
    )
    summarize(f"{len(result.classes)} classes. Open {output / 'report.html'}")


@app.command()
def denoise(
    source: AnyImage,
    output: Output,
    method: Annotated[str, typer.Option(help=f"{shared.DENOISING}.")] = "model",
    noise_sd: Annotated[
        float | None, typer.Option(help="model, wavelet: the noise. Default: measured.")
    ] = None,
    sigma_mm: Annotated[
        float | None, typer.Option(help="gaussian: its width. Default: 0.6 voxels.")
    ] = None,
    series: Series = None,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Remove noise, and report MSE and PSNR against the original."""
    names = ["desc-denoised_image.*", "desc-difference_image.*", "scores.tsv", "report.html"]
    reading = {"source": source, "series": series, "pixel_mm": pixel_mm}
    options = {"method": method, "noise_sd": noise_sd, "sigma_mm": sigma_mm}
    result = run_and_save("denoise", grisea.denoise, output, names, threads, **reading, **options)
    typer.echo(f"MSE {result.mse:.4g}, PSNR {result.psnr_db:.2f} dB")


@app.command()
def enhance(
    source: AnyImage,
    output: Output,
    method: Annotated[str, typer.Option(help=f"{shared.ENHANCING}.")] = "window",
    width: Annotated[float | None, typer.Option(help="window. Default: automatic.")] = None,
    level: Annotated[float | None, typer.Option(help="window. Default: automatic.")] = None,
    percent: Annotated[
        float | None, typer.Option(help="stretch: saturated at each end. Default: 1.")
    ] = None,
    clip_limit: Annotated[float | None, typer.Option(help="clahe. Default: 0.01.")] = None,
    tiles: Annotated[
        int | None, typer.Option(help="clahe: along the longest side. Default: 8.")
    ] = None,
    series: Series = None,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Raise an image's contrast."""
    names = ["desc-enhanced_image.*", "report.html"]
    reading = {"source": source, "series": series, "pixel_mm": pixel_mm, "method": method}
    options = {"width": width, "level": level, "percent": percent, "clip_limit": clip_limit}
    run_and_save(
        "enhance", grisea.enhance, output, names, threads, **reading, **options, tiles=tiles
    )
    summarize(f"Open {output / 'report.html'}")
