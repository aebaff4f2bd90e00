"""Brain extraction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import nibabel as nib
import numpy as np

from grisea.api.choice import MODEL, check_choice, check_options, given
from grisea.api.inputs import Inputs, read_inputs
from grisea.api.model import strip_by_model
from grisea.api.results import Content, Result
from grisea.api.run import Progress, Run, running
from grisea.errors import InputError
from grisea.image import Array, transform
from grisea.io.scan import Scan, Source

METHODS = (MODEL, "morphology", "bet", "grow")


@dataclass(frozen=True, eq=False, kw_only=True)
class StripResult(Result):
    mask: nib.Nifti1Image = field(repr=False)  # the inside of the skull, outer CSF included
    stripped: nib.Nifti1Image = field(repr=False)  # the scan's own values, and 0 outside the mask
    _figures: dict[str, Content] = field(default_factory=dict, repr=False)

    def files(self) -> dict[str, Content]:
        return {
            f"desc-stripped_image{self.suffix}": self.stripped,
            f"label-brain_mask{self.suffix}": self.mask,
            **self._figures,
        }


def strip(
    source: Source,
    *,
    method: str = MODEL,
    series: str | None = None,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> StripResult:
    """Find the inside of the skull in a scan of any contrast.

    The methods besides "model" have options. "morphology": `threshold` and `radius_mm`. "bet":
    `fraction`, `gradient` and `second_pass`. "grow": `low`, `high` and `seeds`, which are voxels
    (i, j, k) of the file, or (column, row) of a picture.
    """
    check_choice("method", method, METHODS)
    options = given(options)
    if method == MODEL:
        check_options(method, options, ())
    with running("strip", threads, progress) as run:
        inputs = read_inputs(run, {"scan": source}, series=series, pixel_mm=pixel_mm)
        scan = inputs.first
        with run.naming_inputs():
            if method != MODEL:
                return _classically(run, inputs, method, options, pixel_mm)
            mask, warnings, details = strip_by_model(inputs, run.step)
        record = run.record({"method": method, "pixel_mm": pixel_mm}, warnings, **details)
        return _result(scan, mask, record)


def _result(scan: Scan, mask: Array, fields: dict[str, Any]) -> StripResult:
    stripped = scan.restore(scan.image.data * mask)
    return StripResult(mask=scan.restore(mask), stripped=stripped, **fields)


def _classically(
    run: Run, inputs: Inputs, method: str, options: dict[str, Any], pixel_mm: float | None
) -> StripResult:
    from grisea.api.steps import step
    from grisea.brain.classical.locate import locate
    from grisea.report.steps import stages_figure

    scan, arguments = inputs.first, dict(options)
    if "seeds" in options:
        options = options | {"seeds": _checked_seeds(scan, options["seeds"]).tolist()}
        arguments["seeds"] = _in_ras(scan, np.array(options["seeds"]))
    stripper = step("strip", method, **arguments)
    run.step("Finding the brain")
    brain = locate(inputs.images, scan.oriented, stripper=stripper)
    settings = {"method": method, **options, "pixel_mm": pixel_mm}
    record = run.record(settings, brain.warnings, **brain.details)
    figures = {"stages.png": lambda path: stages_figure(brain).save(path)}
    return _result(scan, brain.mask, record | {"_figures": figures})


def _checked_seeds(scan: Scan, seeds: Sequence[Any]) -> Array:
    shape = scan.grid.shape[: 2 if scan.is_picture else 3]
    points = [seeds] if np.isscalar(next(iter(seeds), 0)) else seeds
    for seed in points:
        if len(seed) != len(shape) or not all(0 <= i < n for i, n in zip(seed, shape, strict=True)):
            raise InputError(f"A seed must be {len(shape)} indices within {shape}, not {seed}.")
    return np.array(points, int)


def _in_ras(scan: Scan, seeds: Array) -> Array:
    if scan.is_picture:  # whose rows count from the top
        seeds = np.c_[seeds[:, 0], scan.grid.shape[1] - 1 - seeds[:, 1], 0 * seeds[:, 0]]
    to_ras = np.linalg.inv(scan.grid.ras_affine) @ scan.grid.affine
    return np.rint(transform(to_ras, seeds.T)).T.astype(int)
