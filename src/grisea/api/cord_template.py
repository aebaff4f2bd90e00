"""A cord template, learned from a cohort with no labels."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import nibabel as nib

from grisea import __version__
from grisea.api.cord import CordResult, result_of, shared_files
from grisea.api.cord_inputs import Neck, read_neck
from grisea.api.learning import companions, listed, scan_names, sifted
from grisea.api.results import Content, Result
from grisea.api.run import Progress, Run, running
from grisea.cord import shape
from grisea.cord.fitting import ANCHOR_SLICES, LEVELS
from grisea.cord.segmentation import Cord, mean_image, segment
from grisea.errors import InputError, Notice
from grisea.io.checkpoint import read_checkpoint, write_checkpoint
from grisea.io.scan import Source
from grisea.io.table import Rows
from grisea.io.template import as_nifti, template_files
from grisea.model.learning import Learning, Map, learn
from grisea.model.storing import from_arrays, to_arrays
from grisea.model.template import Template
from grisea.parallel import each
from grisea.report.cord import cord_report

SPACINGS_MM = [level.spacing_mm for level in LEVELS for _ in range(level.iterations)]


@dataclass(frozen=True, eq=False, kw_only=True)
class CordTemplateResult(Result):
    """Saved, it is the folder that `segment_cord` takes as its `template`."""

    classes: tuple[str, ...]  # "GM", "WM", "CSF", then what surrounds them
    maps: nib.Nifti1Image = field(repr=False)  # one volume for each class
    mean: nib.Nifti1Image = field(repr=False)  # the average-shaped intensity image
    scans: Mapping[str, CordResult] = field(repr=False)  # as `segment_cord` would give them
    left_out: Mapping[str, str]  # with the cause
    history: Rows = field(repr=False)
    _template: Template = field(repr=False)

    @property
    def areas(self) -> Rows:
        return [row for scan in self.scans.values() for row in scan.areas]

    @property
    def means(self) -> Rows:
        return [row for scan in self.scans.values() for row in scan.means]

    @property
    def agreement(self) -> Rows:
        return [row for scan in self.scans.values() for row in scan.agreement]

    def report(self) -> str:
        """One HTML page that needs no other file."""
        panels = [scan.panel() for scan in self.scans.values()]
        return cord_report(panels, self._template, self.provenance, self.history)

    def files(self) -> dict[str, Content]:
        files = {
            **shared_files(self),
            **template_files("cord", self._template.maps, self.classes, scans=len(self.scans)),
            "template_mean.nii.gz": self.mean,
            "history.tsv": self.history,
        }
        for name, scan in self.scans.items():
            files |= scan.scan_files(f"{name}/")
        return files


def learn_cord(
    scans: Iterable[Source],
    *,
    classes: int = shape.CLASSES,
    slices: tuple[int, int] | None = None,
    levels: Source | Sequence[Source] = (),
    reference: Source | Sequence[Source] = (),
    series: str | None = None,
    checkpoint: str | PathLike[str] | None = None,
    map: Map = each,
    threads: int | None = None,
    progress: Progress | None = None,
) -> CordTemplateResult:
    """Learn the cord's tissue maps from axial T2*, MEDIC or PD scans, and segment each of them.

    A scan that does not fit is left out, with a warning. `slices`, `levels` and `reference` are as
    for `segment_cord`, with one file for each scan in order, or a pattern such as
    "{folder}/{stem}_gm.nii.gz". Each iteration is kept in the folder `checkpoint`, from which the
    same call goes on. `map(function, items)` runs the work on each scan; both can be pickled.
    """
    scans = listed(scans)
    if not scans or classes not in shape.CLASS_COUNTS:
        least, *_, most = shape.CLASS_COUNTS
        raise InputError(f"Give at least one scan, and from {least} to {most} classes.")
    with running("cord learn", threads, progress) as run:
        names = scan_names(scans)
        references = companions(listed(reference), scans, "--reference")
        tables = companions(listed(levels), scans, "--levels")
        run.sources += [*scans, *(file for files in (*references, *tables) for file in files)]
        left_out: dict[str, str] = {}

        run.step("Finding the cords")
        jobs = zip(names, scans, tables, references, strict=True)
        necks = sifted(names, map(partial(_read, slices, series), list(jobs)), left_out)
        run.scans |= {name: neck.scan for name, neck in necks.items()}
        state = _learn(list(necks.values()), classes, checkpoint, map, run)
        outcomes = (state.left_out.get(index, neck) for index, neck in enumerate(necks.values()))
        necks, template = sifted(necks, outcomes, left_out), state.template

        run.step("Segmenting")
        cords = sifted(necks, map(partial(_segment, template), list(necks.values())), left_out)
        warnings = [Notice("left-out", f"{name}: {cause}") for name, cause in left_out.items()]
        settings, results = {"classes": classes, "slices": slices}, {}
        for name, cord in cords.items():
            alone = Run(run.command, None, {"scan": necks[name].scan}, run.sources, run.marks)
            record = alone.record(settings, cord.warnings, quality=cord.quality)
            results[name] = result_of(necks[name], cord, template, record)
            warnings += [Notice(w.name, f"{name}: {w.message}") for w in record["warnings"]]
        run.scans = {
            name: replace(scan, name=name, warnings=()) for name, scan in run.scans.items()
        }
        return CordTemplateResult(
            classes=shape.class_names(classes),
            maps=as_nifti(template.maps),
            mean=as_nifti(mean_image(list(cords.values()), template)),
            scans=results,
            left_out=left_out,
            history=[
                {"iteration": index + 1, "spacing_mm": SPACINGS_MM[index], "log_likelihood": score}
                for index, score in enumerate(state.history)
            ],
            _template=template,
            **run.record(settings, warnings, left_out=left_out),
        )


def _learn(
    necks: list[Neck], classes: int, checkpoint: str | PathLike[str] | None, map: Map, run: Run
) -> Learning:
    folder = None if checkpoint is None else Path(checkpoint).expanduser()
    digest = hashlib.sha256(json.dumps([__version__, classes, repr(LEVELS)]).encode())
    for neck in necks:
        digest.update(neck.stack.image.data.data)
    key, start = digest.hexdigest(), shape.textbook(classes)
    stored = read_checkpoint(folder, key) if folder else None
    state = Learning.start(start) if stored is None else from_arrays(stored, start)
    states = learn([neck.stack for neck in necks], state, LEVELS, ANCHOR_SLICES, map=map)
    for index in range(len(state.history), len(SPACINGS_MM)):
        run.step(f"Learning at {SPACINGS_MM[index]:g} mm, {index + 1} of {len(SPACINGS_MM)}")
        state = next(states)
        if folder:
            write_checkpoint(folder, key, to_arrays(state))
    return state


def _read(slices: tuple[int, int] | None, series: str | None, job: tuple[Any, ...]) -> Neck | str:
    name, source, levels, references = job
    try:
        neck = read_neck(source, None, slices, next(iter(levels), None), references, series, None)
    except InputError as error:
        return str(error)
    return replace(neck, name=name)


def _segment(template: Template, neck: Neck) -> Cord | str:
    try:
        return segment(neck.located, neck.stack, template)
    except InputError as error:
        return str(error)
