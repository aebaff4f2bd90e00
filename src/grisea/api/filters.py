"""Denoising and contrast enhancement."""

import math
from dataclasses import dataclass, field
from typing import Any

import nibabel as nib

from grisea.api.choice import given
from grisea.api.results import Content, Result
from grisea.api.run import Progress, Run, running
from grisea.api.steps import step
from grisea.image import Image
from grisea.io.scan import Scan, Source, read_scan
from grisea.measure import mse, psnr
from grisea.report.steps import filter_report


@dataclass(frozen=True, eq=False, kw_only=True)
class EnhanceResult(Result):
    image: nib.Nifti1Image = field(repr=False)  # from 0 to 1
    report: str = field(repr=False)

    def files(self) -> dict[str, Content]:
        return {f"desc-enhanced_image{self.suffix}": self.image, "report.html": self.report}


@dataclass(frozen=True, eq=False, kw_only=True)
class DenoiseResult(Result):
    mse: float  # against the original
    psnr_db: float  # by the original's own peak
    image: nib.Nifti1Image = field(repr=False)
    difference: nib.Nifti1Image = field(repr=False)  # the original less the denoised image
    report: str = field(repr=False)

    def files(self) -> dict[str, Content]:
        return {
            f"desc-denoised_image{self.suffix}": self.image,
            f"desc-difference_image{self.suffix}": self.difference,
            "scores.tsv": [{"mse": self.mse, "psnr_db": self.psnr_db}],
            "report.html": self.report,
        }


def denoise(
    source: Source,
    *,
    method: str = "model",
    series: str | None = None,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> DenoiseResult:
    """Remove noise from a volume or a slice.

    "model" (non-local means) and "wavelet" take `noise_sd`, and "gaussian" takes `sigma_mm`.
    "both" is wavelet and then Gaussian, and takes either.
    """
    with running("denoise", threads, progress) as run:
        scan, clean = _filtered(run, source, method, options, series, pixel_mm)
        original = scan.image.data
        error, ratio = mse(original, clean.data), psnr(original, clean.data)
        scores = {"mse": error, "psnr_db": ratio if math.isfinite(ratio) else None}
        record = run.record({"method": method, **given(options)}, scores=scores)
        return DenoiseResult(
            mse=error,
            psnr_db=ratio,
            image=scan.restore(clean.data),
            difference=scan.restore(original - clean.data),
            report=filter_report(scan.image, clean, scan.oriented, record["provenance"]),
            **record,
        )


def enhance(
    source: Source,
    *,
    method: str = "window",
    series: str | None = None,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> EnhanceResult:
    """Raise the contrast of a volume or a slice.

    "window" takes `width` and `level`, "stretch" takes `percent`, "equalize" takes nothing, and
    "clahe" takes `clip_limit` and `tiles`.
    """
    with running("enhance", threads, progress) as run:
        scan, enhanced = _filtered(run, source, method, options, series, pixel_mm)
        record = run.record({"method": method, **given(options)})
        report = filter_report(scan.image, enhanced, scan.oriented, record["provenance"])
        return EnhanceResult(image=scan.restore(enhanced.data), report=report, **record)


def _filtered(
    run: Run,
    source: Source,
    method: str,
    options: dict[str, Any],
    series: str | None,
    pixel_mm: float | None,
) -> tuple[Scan, Image]:
    change = step(run.command, method, **options)
    run.scans["scan"] = scan = read_scan(source, series=series, pixel_mm=pixel_mm)
    run.sources.append(source)
    run.step("Filtering")
    with run.naming_inputs():
        return scan, change(scan.image)
