"""Every tumour method on one subject: stages, pixel counts, times and scores."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from grisea.align.resample import resample_labels
from grisea.api.evaluate import IN_PIXELS
from grisea.api.inputs import Inputs
from grisea.api.labels import Classes, Codes, classes_of, read_label_map
from grisea.api.subjects import Subject
from grisea.api.trials import Trial, Trials, timed
from grisea.api.tumor_measures import foci_of, section_unit
from grisea.api.tumor_method import TumorMethod, find_tumor
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING, Finding
from grisea.errors import InputError, Notice
from grisea.image import Array, Image
from grisea.io.scan import read_mask
from grisea.io.table import Rows
from grisea.measure import overlap_by_class
from grisea.report.tumor_comparison import side_by_side

REGIONS = {"whole": [CORE, EDEMA, ENHANCING], "core": [CORE, ENHANCING], "enhancing": [ENHANCING]}
BRATS = {"whole": [1, 2, 3, 4], "core": [1, 3, 4], "enhancing": [3, 4]}  # enhancing was once 4


@dataclass
class TumorTrials(Trials):
    stages: dict[str, dict[str, Rows]] = field(default_factory=dict)  # by subject and method
    _found: dict[str, Finding] = field(default_factory=dict)  # of the subject at hand
    _truth: Array | None = None

    def _begin(
        self, subject: Subject, inputs: Inputs, codes: Codes | None, pixel_mm: float | None
    ) -> Trial:
        scan, voxel_mm = inputs.first, inputs.first.image.voxel_mm
        self._found, self._truth, pairs = {}, None, {}
        if path := subject.files.get("reference"):
            try:
                labels, self.inputs[f"{subject.name} reference"] = _read(path, pixel_mm)
                truth, theirs = _on_scan(labels, scan.image), _regions(path, labels.data, codes)
                pairs = {name: (REGIONS[name], theirs[name]) for name in theirs}
                self._truth = np.isin(truth, [code for each in theirs.values() for code in each])
            except InputError as error:
                self.warn(subject.name, "reference-unusable", error)

        def trial(label: str, method: TumorMethod) -> tuple[Rows, dict[str, Any], list[Notice]]:
            found, seconds = timed(lambda: find_tumor(method, inputs, lambda _: None))
            self._found[label] = found
            count, (unit, voxel_size) = int(np.count_nonzero(found.labels)), section_unit(scan)
            measures = {
                "tumor": count * voxel_size,
                "unit": unit,
                "voxels": count,
                "reference_voxels": None if self._truth is None else int(self._truth.sum()),
                "seconds": seconds,
            }
            scores = overlap_by_class(found.labels, truth, voxel_mm, pairs) if pairs else {}
            rows = [{"class": name, **asdict(each)} for name, each in scores.items()]
            return (
                rows,
                measures,
                [*found.warnings, *[IN_PIXELS] * (bool(rows) and not scan.has_mm)],
            )

        return trial

    def _end(self, subject: Subject, inputs: Inputs) -> None:
        """All are drawn on one cut: through the first tumour that a method found."""
        if self._found:
            foci = (
                focus for found in self._found.values() for focus in foci_of(found, inputs.first)
            )
            focus, oriented = next(foci, None), inputs.first.oriented
            self.stages[subject.name] = side_by_side(self._found, focus, self._truth, oriented)
        self._found, self._truth = {}, None


def _read(path: Path, pixel_mm: float | None) -> tuple[Image, dict[str, str]]:
    """A mask of 0 and 255 may have gained other values at its edge."""
    labels, entry = read_label_map(path, pixel_mm)
    if labels.data.max() == 255:
        labels = Image(read_mask(path, pixel_mm=pixel_mm).data * np.uint8(255), labels.affine)
    return labels, entry


def _on_scan(labels: Image, grid: Image) -> Array:
    truth = resample_labels(labels, grid)
    if labels.data.any() and not truth.any():
        raise InputError("The reference lies outside the scan. Align them first.")
    return truth


def _regions(path: Path, labels: Array, codes: Codes | None) -> Classes:
    """Without codes: a mask is the whole tumour, and a label map is numbered as ours or BraTS's."""
    named = {name: own for name, own in classes_of(path, codes).items() if name in REGIONS}
    present = np.unique(labels[labels != 0]).tolist()
    if named:
        return named
    if codes is None and len(present) <= 1:
        return {"whole": present}
    if codes is None and set(present) <= set(BRATS["whole"]):
        return BRATS
    raise InputError(
        "Say what the reference's labels are, as in --reference-codes "
        "whole=1+2+4,core=1+4,enhancing=4."
    )
