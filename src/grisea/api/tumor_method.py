"""How a tumour is to be found."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from grisea.api.choice import MODEL, SWITCH, Choice, check_choice
from grisea.api.inputs import Inputs
from grisea.api.run import Progress
from grisea.brain.head import assemble
from grisea.brain.tumor.finding import Finding
from grisea.brain.tumor.sequences import roles_for, sequence_for
from grisea.errors import InputError
from grisea.image import transform
from grisea.io.scan import Scan

RULES, KMEANS = "fcm-rules", "kmeans"
OPTIONS = {MODEL: (), RULES: ("per_slice",), KMEANS: ("enhance", "clusters", "cluster", "seed")}
ENHANCEMENTS = ("stretch", "equalize", "clahe")
CLUSTERS = 3  # dark, middling and bright: more would split a tumour
MAX_CLUSTERS = 32
_TYPED: dict[str, Callable[[str], Any]] = {
    "per_slice": SWITCH,
    "enhance": str,
    **dict.fromkeys(("clusters", "cluster"), int),
}


@dataclass(frozen=True)
class TumorMethod(Choice):
    """A method and its options. One that does not apply to the method is refused."""

    OWN, TYPED, EXAMPLE = OPTIONS, _TYPED, "kmeans+enhance=clahe or fcm-rules+per-slice"

    per_slice: bool = False
    enhance: str | None = None
    clusters: int | None = None
    cluster: int | None = None
    seed: Sequence[int] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name != KMEANS:
            return
        self.enhancement()
        if self.k not in range(2, MAX_CLUSTERS + 1):
            raise InputError(f"--clusters takes 2 to {MAX_CLUSTERS}, not {self.k}.")
        if self.cluster not in (None, *range(1, self.k + 1)):
            raise InputError(f"--cluster takes 1 to {self.k}, not {self.cluster}. See --clusters.")
        if self.cluster is not None and self.seed is not None:
            raise InputError("Give either --cluster or --seed, not both.")

    @property
    def k(self) -> int:
        return CLUSTERS if self.clusters is None else self.clusters

    def enhancement(self) -> Callable[..., Any]:
        from grisea.api.steps import step

        check_choice("enhance", self.enhance or ENHANCEMENTS[0], ENHANCEMENTS)
        return step("enhance", self.enhance or ENHANCEMENTS[0], "enhance")


def find_tumor(method: TumorMethod, inputs: Inputs, progress: Progress) -> Finding:
    if method.name == MODEL:
        return _by_model(inputs, progress)
    from grisea.brain.tumor import knowledge, luminosity
    from grisea.brain.tumor.search import brain_for

    seed = None if method.seed is None else _voxel(method.seed, inputs.first)
    used: Collection[str] = [sequence_for(inputs.images)]
    if method.name == RULES:
        used = roles_for(inputs.images).values()
    progress("Finding the brain")
    brain = brain_for(inputs.images, used, inputs.first.oriented, inputs.mask)
    progress("Clustering")
    if method.name == RULES:
        return knowledge.find_by_rules(brain, method.per_slice)
    return luminosity.find_by_kmeans(brain, method.enhancement(), method.k, method.cluster, seed)


def _by_model(inputs: Inputs, progress: Progress) -> Finding:
    images, oriented = inputs.images, inputs.first.oriented
    if 1 in inputs.first.image.shape:
        from grisea.brain.tumor.section import find_in_slice

        progress("Finding the tumour")
        return find_in_slice(images, oriented, inputs.mask, not inputs.first.has_mm)
    from grisea.brain.tumor.volume import find_in_volume

    progress("Aligning")
    head = assemble(images, oriented, inputs.mask)
    return find_in_volume(head, progress)


def _voxel(seed: Sequence[int], scan: Scan) -> tuple[int, ...]:
    """From indices on the scan as it is stored, or on a picture as it is shown."""
    shape, place = scan.grid.shape, list(seed)
    if len(place) == 2 and 1 in shape:
        place.insert(shape.index(1), 0)
    if len(place) != 3:
        raise InputError("A seed in a volume needs three indices: --seed X Y --seed-slice Z.")
    if not all(index in range(side) for index, side in zip(place, shape, strict=True)):
        size = " x ".join(str(side) for side in shape if side > 1)
        raise InputError(f"The seed {tuple(seed)} is no voxel of this {size} image. Count from 0.")
    if scan.is_picture:
        place[1] = shape[1] - 1 - place[1]
    to_image = np.linalg.inv(scan.image.affine) @ scan.grid.affine
    return tuple(np.rint(transform(to_image, np.array(place, float)[:, None])).astype(int).flat)
