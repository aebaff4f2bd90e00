"""Every method on one subject: scores, sizes, times and figures."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from grisea.align.resample import resample_labels
from grisea.api.choice import MODEL
from grisea.api.classical import by_clustering, find_brain, segment_by
from grisea.api.inputs import SEQUENCES, Inputs, read_inputs
from grisea.api.labels import Classes, Codes, classes_of, read_label_map, score
from grisea.api.method import Method
from grisea.api.run import Progress, Run
from grisea.api.subjects import Subject
from grisea.api.tissue import CLASSES
from grisea.api.tissue_sizes import tissue_sizes
from grisea.api.tumor_measures import section_unit
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.fidelity import fidelity, head_voxels
from grisea.brain.segmentation import TISSUES, Segmentation
from grisea.errors import InputError, Notice
from grisea.image import Image
from grisea.io.table import Rows
from grisea.report.comparison import SubjectFigures

T = TypeVar("T")
# From a label and its method to the scores, the measures and the warnings.
Trial = Callable[[str, Any], tuple[Rows, dict[str, Any], list[Notice]]]
OURS: Classes = {name: [code] for name, (code, _) in TISSUES.items()} | {"L": [7]}  # as in BIDS


@dataclass
class Trials:
    """What a comparison has found so far. `_begin` and `_end` are particular to tissue."""

    scores: Rows = field(default_factory=list)  # by subject, method and class
    runs: Rows = field(default_factory=list)  # by subject and method
    doubts: dict[Notice, list[str]] = field(default_factory=dict)  # and whom each is about
    figures: dict[str, SubjectFigures] = field(default_factory=dict)
    inputs: dict[str, dict[str, str]] = field(default_factory=dict)

    def warn(self, about: str, name: str, message: object) -> None:
        self.doubts.setdefault(Notice(name, str(message)), []).append(about)

    @property
    def warnings(self) -> list[Notice]:
        return [Notice(n.name, f"{', '.join(who)}: {n.message}") for n, who in self.doubts.items()]

    def add(
        self,
        subject: Subject,
        methods: Mapping[str, Any],
        codes: Codes | None,
        pixel_mm: float | None,
        progress: Progress,
    ) -> None:
        """A method that fails on the subject becomes a warning. An unreadable scan raises."""
        inputs = self._read(subject, pixel_mm)
        trial = self._begin(subject, inputs, codes, pixel_mm)
        raised: dict[Notice, list[str]] = {}
        for label, method in methods.items():
            progress(f"{subject.name}: {label}")
            try:
                rows, measures, notices = trial(label, method)
            except InputError as error:
                raised.setdefault(Notice("method-failed", str(error)), []).append(label)
                continue
            keys = {"subject": subject.name, "method": label}
            self.scores += [keys | row for row in rows]
            self.runs.append(keys | measures)
            for notice in notices:
                raised.setdefault(notice, []).append(label)
        for notice, labels in raised.items():
            which = f" ({', '.join(labels)})" if len(labels) < len(methods) else ""
            self.warn(subject.name + which, notice.name, notice.message)
        self._end(subject, inputs)

    def _begin(
        self, subject: Subject, inputs: Inputs, codes: Codes | None, pixel_mm: float | None
    ) -> Trial:
        head = head_voxels(next(iter(inputs.images.values())))
        judge = self._judge(subject, inputs, codes, pixel_mm)
        prepare = cache(partial(_prepare, inputs))

        def trial(label: str, method: Method) -> tuple[Rows, dict[str, Any], list[Notice]]:
            found, seconds = _run(method, inputs, prepare)
            rows, notices = judge(found)
            self._draw(subject.name, label, found)
            measures = _measures(found, inputs, method, head) | seconds
            return rows, measures, [*found.warnings, *notices]

        return trial

    def _end(self, subject: Subject, inputs: Inputs) -> None:
        if subject.name in self.figures:
            self.figures[subject.name].release()

    def _read(self, subject: Subject, pixel_mm: float | None) -> Inputs:
        run, files = Run("compare", None), subject.files
        sources = {key: files.get(key) for key in SEQUENCES}
        inputs = read_inputs(run, sources, mask=files.get("mask"), pixel_mm=pixel_mm)
        self.inputs |= {f"{subject.name} {key}": entry for key, entry in run.inputs.items()}
        for notice in (notice for scan in run.scans.values() for notice in scan.warnings):
            self.warn(subject.name, notice.name, notice.message)
        return inputs

    def _judge(
        self, subject: Subject, inputs: Inputs, codes: Codes | None, pixel_mm: float | None
    ) -> Callable[[Segmentation], tuple[Rows, list[Notice]]]:
        """Scores on the first scan's grid; none if there is no usable reference."""
        if (path := subject.files.get("reference")) is None:
            return lambda _: ([], [])
        try:
            labels, self.inputs[f"{subject.name} reference"] = read_label_map(path, pixel_mm)
            grid = inputs.first.image
            truth, theirs = (
                Image(resample_labels(labels, grid), grid.affine),
                classes_of(path, codes) or OURS,
            )
            score(np.zeros(grid.shape, np.uint8), OURS, truth, theirs)
        except InputError as error:
            self.warn(subject.name, "reference-unusable", error)
            return lambda _: ([], [])
        return lambda found: score(found.whole(found.labels), OURS, truth, theirs)

    def _draw(self, subject: str, label: str, found: Segmentation) -> None:
        if subject not in self.figures:
            self.figures[subject] = SubjectFigures()
        self.figures[subject].add(label, found, [(c, color) for c, _, color in CLASSES.values()])


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def _prepare(inputs: Inputs, *settings: Any) -> tuple[Brain, float]:
    denoise, enhance, strip, bias_correct = settings
    method = Method("kmeans", denoise, enhance, strip, bias_correct=bias_correct)
    return timed(lambda: find_brain(method, _for(method, inputs), lambda _: None))


def _for(method: Method, inputs: Inputs) -> Inputs:
    """A method that strips does without the subject's mask."""
    return replace(inputs, mask=None) if method.strip else inputs


def _run(
    method: Method, inputs: Inputs, prepare: Callable[..., tuple[Brain, float]]
) -> tuple[Segmentation, dict[str, float | None]]:
    if method.name == MODEL:
        found, seconds = timed(lambda: segment_by(method, _for(method, inputs), lambda _: None))
        return found, {"preparation_seconds": None, "seconds": seconds}
    brain, before = prepare(method.denoise, method.enhance, method.strip, method.bias_correct)
    found, seconds = timed(lambda: by_clustering(method, brain))
    return found, {"preparation_seconds": before, "seconds": seconds}


def _measures(found: Segmentation, inputs: Inputs, method: Method, head: float) -> dict[str, Any]:
    """Areas for a slice and volumes otherwise, and the second paper's measures."""
    unit, voxel_size = section_unit(inputs.first)
    sizes, segmented = tissue_sizes(found, voxel_size), int(found.mask.sum())
    name, original = next(iter(inputs.images.items()))
    only_denoised = method.denoise and method.name != MODEL
    only_denoised = only_denoised and not (method.enhance or method.bias_correct)
    return {
        **{tissue: sizes[tissue] for tissue in TISSUES},
        "unit": unit,
        "percent_of_image": 100 * segmented / original.data.size,
        "percent_of_head": 100 * segmented / max(head, segmented),
        **fidelity(original, found, found.corrected.get(name) if only_denoised else None),
    }
