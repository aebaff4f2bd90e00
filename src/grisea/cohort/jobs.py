"""The kinds of work that a cohort can be given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import grisea
from grisea.api.choice import check_choice
from grisea.api.method import MODEL
from grisea.io.bids import SEQUENCE_NAMES


@dataclass(frozen=True)
class Job:
    name: str
    segment: Callable[..., Any]  # from the files, `threads` and the options to a result
    check: Callable[..., Any]  # refuses bad options, before any scan is read
    sequences: tuple[str, ...]  # each run of the first that a session has is one scan
    masks: tuple[str, ...]
    options: tuple[str, ...]
    labels: Mapping[str, tuple[int, ...]]  # the volumes that follow a correction, and their codes
    charted: tuple[str, ...]  # the volumes that the group's report draws
    typical: tuple[str, ...]  # those in which a far-off value is suspect
    alone: bool = False  # one sequence is used, with all its echoes


def _tissue(files: dict[str, Any], **options: Any) -> Any:
    return grisea.segment_tissue(**files | options)


def _check_tissue(method: str = MODEL) -> None:
    grisea.Method(method)


def _check_tumor(method: str = MODEL) -> None:
    from grisea.api.tumor_method import TumorMethod

    TumorMethod(method)


def _tumor(files: dict[str, Any], **options: Any) -> Any:
    return grisea.segment_tumor(**files | options)


TISSUE = Job(
    "tissue",
    _tissue,
    _check_tissue,
    tuple(SEQUENCE_NAMES),
    masks=("mask", "exclude"),
    options=("method",),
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
    _check_tumor,
    tuple(SEQUENCE_NAMES),
    masks=("mask",),
    options=("method",),
    labels={"whole": (1, 2, 3), "non_enhancing": (1,), "edema": (2,), "enhancing": (3,)},
    charted=("whole", "non_enhancing", "edema", "enhancing"),
    typical=(),
)
JOBS = {job.name: job for job in (TISSUE, TUMOR)}


def job_named(name: str) -> Job:
    check_choice("job", name, JOBS)
    return JOBS[name]
