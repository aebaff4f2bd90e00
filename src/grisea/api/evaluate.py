"""Scoring a segmentation against a reference."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from grisea.align.resample import resample_labels
from grisea.api.labels import Classes, Codes, classes_of, read_label_map, score
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.scan import Source
from grisea.io.sources import is_picture
from grisea.report.steps import evaluation_report

RESAMPLED = Notice("resampled", "The grids differ, so the result was put on the reference's.")
IN_PIXELS = Notice("in-pixels", "Distances are in pixels, not mm. Give --pixel-mm for mm.")


@dataclass(frozen=True, eq=False, kw_only=True)
class EvaluateResult(Result):
    scores: list[dict[str, Any]]  # class, dice, tpf, ppv, volume_error_percent, hausdorff95_mm
    report: str = field(repr=False)

    def files(self) -> dict[str, Content]:
        return {"scores.tsv": self.scores, "report.html": self.report}


def evaluate(
    result: Source,
    reference: Source,
    *,
    result_codes: Codes | None = None,
    reference_codes: Codes | None = None,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> EvaluateResult:
    """Score each class of a label map or mask. A class that the reference lacks is left out.

    Codes, as in `{"CSF": 1, "WM": [3, 8]}`, come from the arguments or from a TSV of the file's
    name. A map without any shares the other's; if neither has any, equal codes are compared.
    """
    with running("evaluate", threads, progress) as run:
        run.sources += [result, reference]
        (found, first), (truth, second) = (
            read_label_map(source, pixel_mm) for source in (result, reference)
        )
        ours, theirs = classes_of(result, result_codes), classes_of(reference, reference_codes)
        if not ours and not theirs:
            ours, theirs = _unnamed(found.data, truth.data)
        ours, theirs = ours or theirs, theirs or ours
        run.step("Scoring")
        labels = resample_labels(found, truth)
        if found.data.any() and not labels.any():
            raise InputError(f"{first['name']} lies outside {second['name']}. Align them first.")
        try:
            rows, warnings = score(labels, ours, truth, theirs)
        except InputError as error:
            raise InputError(f"{second['name']}: {error}") from error
        if pixel_mm is None and is_picture(Path(second["name"])):
            warnings.append(IN_PIXELS)
        record = run.record(
            {"result_codes": ours, "reference_codes": theirs, "pixel_mm": pixel_mm},
            warnings + [RESAMPLED] * (labels is not found.data),
            inputs={"result": first, "reference": second},
        )
        pairs = {name: (ours[name], theirs[name]) for name in (row["class"] for row in rows)}
        report = evaluation_report(labels, truth, pairs, rows, record["provenance"])
        return EvaluateResult(scores=rows, report=report, **record)


def _unnamed(result: Array, reference: Array) -> tuple[Classes, Classes]:
    """Two masks match whatever their values."""
    ours, theirs = ([code for code in np.unique(a).tolist() if code] for a in (result, reference))
    if len(ours) <= 1 >= len(theirs):
        return {"mask": ours or [1]}, {"mask": theirs or [1]}
    same = {str(code): [code] for code in theirs}
    return same, same
