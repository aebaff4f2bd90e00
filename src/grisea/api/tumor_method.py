"""How a tumour is to be found."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any

from grisea.api.choice import check_choice, check_options, given
from grisea.api.inputs import Inputs
from grisea.api.method import MODEL
from grisea.api.run import Progress
from grisea.brain.head import assemble
from grisea.brain.tumor.finding import Finding

OPTIONS = {
    MODEL: (),
}


@dataclass(frozen=True)
class TumorMethod:
    """A method and its options. One that does not apply to the method is refused."""

    name: str = MODEL
    per_slice: bool = False
    enhance: str | None = None
    clusters: int | None = None
    cluster: int | None = None
    seed: Sequence[int] | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.name, OPTIONS)
        check_options(self.name, self.options, OPTIONS[self.name])

    @property
    def options(self) -> dict[str, Any]:
        return given({each.name: getattr(self, each.name) for each in fields(self)[1:]})


def find_tumor(method: TumorMethod, inputs: Inputs, progress: Progress) -> Finding:
    images, oriented = inputs.images, inputs.first.oriented
    if 1 in inputs.first.image.shape:
        progress("Finding the tumour")
        return import_module("grisea.brain.tumor.section").find_in_slice(
            images, oriented, inputs.mask
        )
    progress("Aligning")
    head = assemble(images, oriented, inputs.mask)
    return import_module("grisea.brain.tumor.volume").find_in_volume(head, progress)
