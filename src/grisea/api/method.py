"""How tissue is to be segmented."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grisea.api.choice import MODEL, SWITCH, Choice
from grisea.errors import InputError

_PREPARATION = ("denoise", "enhance", "strip")
_CLUSTERING = (*_PREPARATION, "per_slice", "bias_correct", "as_published", "seed")
_DESCENT = (*_CLUSTERING, "starts", "restarts")
OPTIONS = {
    MODEL: _PREPARATION,
    "kmeans": _DESCENT,
    "gmm": _DESCENT,
    "mvq": _CLUSTERING,
    "meanshift": (*_CLUSTERING, "bandwidth"),
    "fcm": (*_DESCENT, "fuzziness"),
}

_TYPED: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(_PREPARATION, str),
    **dict.fromkeys(("per_slice", "bias_correct", "as_published"), SWITCH),
    **dict.fromkeys(("restarts", "seed"), int),
    **dict.fromkeys(("bandwidth", "fuzziness"), float),
}


@dataclass(frozen=True)
class Method(Choice):
    """A tissue method and its options. One that does not apply to the method is refused."""

    OWN, TYPED, EXAMPLE = OPTIONS, _TYPED, "kmeans+per-slice+strip=bet+restarts=5"

    denoise: str | None = None  # a method of `grisea.denoise`
    enhance: str | None = None  # a method of `grisea.enhance`
    strip: str | None = None  # morphology, bet or grow
    per_slice: bool = False
    bias_correct: bool = False  # by the default model's field
    as_published: bool = False  # the background is a cluster, and MVQ sees T2*, FLAIR and T1
    starts: Mapping[str, Sequence[float]] | None = None  # by sequence: CSF, GM and WM
    restarts: int | None = None  # random ones, in place of approximate intensities
    seed: int | None = None
    bandwidth: float | None = None  # in standard deviations of the brain's intensities
    fuzziness: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.starts is not None and self.restarts is not None:
            raise InputError("Give either --starts or --restarts, not both.")
