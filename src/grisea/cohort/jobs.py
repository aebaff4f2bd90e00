"""The kinds of work that a cohort can be given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import grisea
from grisea.api.choice import check_choice
from grisea.io.bids import SEQUENCE_NAMES
from grisea.io.scan import stack_echoes

Sizes = Mapping[str, float | None]
Segmented = tuple[Any, Sizes, str]  # a result, its volumes or areas, and their unit
# The cord's means over its good slices, by their columns in means.tsv.
CORD_MEANS = {
    "cord": "cord_mm2",
    "GM": "gm_mm2",
    "WM": "wm_mm2",
    "ap_mm": "ap_mm",
    "lr_mm": "lr_mm",
}


@dataclass(frozen=True)
class Job:
    name: str
    segment: Callable[..., Segmented]  # from the files, `threads` and the options
    sequences: tuple[str, ...]  # each run of the first that a session has is one scan
    masks: tuple[str, ...]
    options: Mapping[str, Callable[[Any], Any]]  # each with what refuses a bad value at once
    labels: Mapping[str, tuple[int, ...]]  # the volumes that follow a correction, and their codes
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
    return result, {name: result.means[0][column] for name, column in CORD_MEANS.items()}, "mm2"


def _late(module: str, name: str) -> Callable[[Any], Any]:
    """The process that hands out the work has no other need of the model's imports."""
    return lambda value: getattr(import_module(f"grisea.api.{module}"), name)(value)


TISSUE = Job(
    "tissue",
    _tissue,
    tuple(SEQUENCE_NAMES),
    masks=("mask", "exclude"),
    options={"method": _late("method", "Method")},
    labels={
        **{"GM": (1,), "WM": (2, 7), "CSF": (3,), "lesion": (7,)},
        **{"brain": (1, 2, 7), "intracranial": (1, 2, 3, 7)},
    },
    charted=("GM", "WM", "CSF", "lesion", "intracranial", "brain_parenchymal_fraction"),
    typical=("GM", "WM", "intracranial", "brain_parenchymal_fraction"),
)
TUMOR = Job(
    "tumor",
    _tumor,
    tuple(SEQUENCE_NAMES),
    masks=("mask",),
    options={"method": _late("tumor_method", "TumorMethod")},
    labels={"whole": (1, 2, 3), "non_enhancing": (1,), "edema": (2,), "enhancing": (3,)},
    charted=("whole", "non_enhancing", "edema", "enhancing"),
    typical=(),
)
CORD = Job(
    "cord",
    _cord,
    ("t2star", "pd"),
    masks=(),
    options={"template": _late("cord_inputs", "load_template")},
    labels={"cord": (1, 2), "GM": (1,), "WM": (2,), "CSF": (3,)},
    charted=("cord", "GM", "WM"),
    typical=("cord", "GM", "WM"),
    alone=True,
)
JOBS = {job.name: job for job in (TISSUE, TUMOR, CORD)}


def job_named(name: str) -> Job:
    check_choice("job", name, JOBS)
    return JOBS[name]
