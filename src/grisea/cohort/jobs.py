"""The kinds of work that a cohort can be given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import grisea
from grisea.api.choice import check_choice
from grisea.io.bids import SEQUENCE_NAMES
from grisea.io.scan import stack_echoes
from grisea.io.template import read_template

Sizes = Mapping[str, float | None]
Segmented = tuple[Any, Sizes, str]  # a result, its volumes or areas, and their unit
RATIO = "brain_parenchymal_fraction"
CORD_MEANS = ("cord_mm2", "gm_mm2", "wm_mm2", "ap_mm", "lr_mm")  # over its good slices


@dataclass(frozen=True)
class Job:
    name: str
    segment: Callable[..., Segmented]  # from the files, `threads` and the options
    sequences: tuple[str, ...]  # each run of the first that a session has is one scan
    masks: tuple[str, ...]
    options: Mapping[str, Callable[[Any], Any]]  # each checks a value, and gives its setting
    charted: tuple[str, ...]  # the volumes that the group's report draws
    typical: tuple[str, ...]  # those in which a far-off value is suspect
    alone: bool = False  # one sequence is used, with all its echoes


def _tissue(files: dict[str, Any], **options: Any) -> Segmented:
    result = grisea.segment_tissue(**files, **options)
    return result, result.volumes, result.unit


def _tumor(files: dict[str, Any], **options: Any) -> Segmented:
    result = grisea.segment_tumor(**files, **options)
    return result, result.volumes, result.unit


def _cord(files: dict[str, Any], **options: Any) -> Segmented:
    first, *later = files.values()
    result = grisea.segment_cord(stack_echoes(first, *later) if later else first, **options)
    return result, {name: result.means[0][name] for name in CORD_MEANS}, "mm2"


def _tissue_method(name: str) -> str:
    return grisea.Method(name).name


def _tumor_method(name: str) -> str:
    from grisea.api.tumor_method import TumorMethod

    return TumorMethod(name).name


def _learned(kind: str, folder: Path) -> str:
    return read_template(folder, kind).sha256


TISSUE = Job(
    "tissue",
    _tissue,
    tuple(SEQUENCE_NAMES),
    masks=("mask", "exclude"),
    options={"method": _tissue_method, "mni": bool, "atlas": partial(_learned, "atlas")},
    charted=("GM", "WM", "CSF", "lesion", "lateral_ventricles", "intracranial", RATIO),
    typical=("GM", "WM", "intracranial", RATIO),
)
TUMOR = Job(
    "tumor",
    _tumor,
    tuple(SEQUENCE_NAMES),
    masks=("mask",),
    options={"method": _tumor_method},
    charted=("whole", "non_enhancing", "edema", "enhancing"),
    typical=(),
)
CORD = Job(
    "cord",
    _cord,
    ("t2star", "pd"),
    masks=(),
    options={"template": partial(_learned, "cord")},
    charted=CORD_MEANS[:3],
    typical=CORD_MEANS[:3],
    alone=True,
)
JOBS = {job.name: job for job in (TISSUE, TUMOR, CORD)}


def job_named(name: str) -> Job:
    check_choice("job", name, JOBS)
    return JOBS[name]
