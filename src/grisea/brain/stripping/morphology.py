"""Skull stripping by morphology: threshold, erode, keep the largest part, dilate, fill."""

from dataclasses import dataclass

import numpy as np

from grisea.errors import InputError
from grisea.filters.regions import main_regions
from grisea.image import Array, Image

from .balls import erode
from .head import Head, survey
from .scalp import filled, first_detached, regrown

# Settings to try, from gentle to harsh: the threshold as a share of typical tissue, and the
# erosion's radius in mm.
LADDER = (
    (0.55, 3),
    (0.62, 3.5),
    (0.68, 4),
    (0.72, 4.5),
    (0.75, 5),
    (0.78, 6),
    (0.82, 7),
    (0.86, 9),
    (0.88, 12),
)
MAX_RADIUS_MM = 30.0  # little of a brain outlasts more
# A part's voxels count for less with distance from the head's center, by a Gaussian this wide,
# so that the neck or the tongue never counts as largest.
CENTRAL_MM = 35.0
# Parts with this share of the largest's count are kept too: a slice falls into hemispheres.
SIBLING_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Morphology:
    """Boolean masks on the image's grid, and the settings that made them."""

    stages: dict[str, Array]  # "threshold", "erode", "largest", "dilate" and "fill", in order
    threshold: float
    radius_mm: float

    @property
    def mask(self) -> Array:
        return self.stages["fill"]


def morphology(
    image: Image, threshold: float | None = None, radius_mm: float | None = None
) -> Morphology:
    """Strip a volume or a single slice.

    Voxels above `threshold` are eroded by `radius_mm`. Whichever is not given rises until the
    brain comes free of the scalp.
    """
    if radius_mm is not None and not 0 <= radius_mm <= MAX_RADIUS_MM:
        raise InputError(f"The erosion must be from 0 to {MAX_RADIUS_MM:g} mm, not {radius_mm}.")
    head = survey(image)
    asked = (
        (
            head.level(share) if threshold is None else threshold,
            mm if radius_mm is None else radius_mm,
        )
        for share, mm in LADDER
    )
    settings = list(dict.fromkeys(asked))
    centrality = np.exp(-0.5 * (head.distances_mm(head.center_mm) / CENTRAL_MM) ** 2)
    trials = [_open(head, centrality, *setting) for setting in settings]
    best = first_detached(head, [trial["dilate"] for trial in trials])
    stages = trials[best] | {"fill": filled(head, trials[best]["dilate"])}
    if not stages["fill"].any():
        raise InputError(
            "Nothing is left above {:g} after eroding by {:g} mm: lower the threshold or the "
            "radius.".format(*settings[best])
        )
    return Morphology({name: head.on_image_grid(m) for name, m in stages.items()}, *settings[best])


def _open(head: Head, centrality: Array, threshold: float, radius_mm: float) -> dict[str, Array]:
    bright = head.data > threshold
    eroded = erode(bright, radius_mm / head.grid_mm)
    largest = main_regions(eroded, SIBLING_SHARE, centrality)
    dilated = regrown(head, largest, radius_mm)
    return {"threshold": bright, "erode": eroded, "largest": largest, "dilate": dilated}
