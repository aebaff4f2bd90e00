"""Skull stripping by seeded region growing between two thresholds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.filters.regions import main_regions
from grisea.image import Array, Image

from .balls import erode
from .head import Head, survey
from .scalp import filled, first_detached, regrown

# As shares of typical tissue: lower thresholds to try, from gentle to harsh; and the upper one,
# which lies above white matter on T1 but below fat, and below CSF on T2.
LOWS = (0.5, 0.58, 0.65, 0.71, 0.77, 0.83, 0.89)
HIGH = 1.8
# The region does not squeeze through a gap narrower than twice this, such as an optic nerve.
BRIDGE_MM = {2: 2.0, 3: 3.0}
WIDER_MM = (5.0, 8.0, 11.0)  # tried last, where thick slices have blurred the skull away
# Without a seed, all tissue this near the head's center is one, which takes in both hemispheres.
CENTRAL_MM = 40.0
SEEDED_SHARE = 0.1  # a region with fewer seeds than this, of the best one's, is only grazed
SEED_MM = 4.0  # a given seed may miss the region by this much


@dataclass(frozen=True, eq=False)
class Growth:
    """A boolean mask on the image's grid, and the settings that made it."""

    mask: Array
    low: float
    high: float


def grow(
    image: Image,
    seeds: ArrayLike | None = None,
    low: float | None = None,
    high: float | None = None,
) -> Growth:
    """Strip a volume or a single slice: grow through the voxels from `low` to `high`, and fill.

    `seeds` is one voxel index (i, j, k) of `image`, or several; by default, the middle of the
    head. Unless given, `low` rises until the region no longer leaks into the scalp.
    """
    head = survey(image)
    start = _start(head, seeds)
    high = head.level(HIGH) if high is None else high
    lows = [head.level(share) for share in LOWS] if low is None else [low]
    bridges_mm = [BRIDGE_MM[head.data.ndim]] * len(lows)
    if low is None:
        lows, bridges_mm = lows + lows[-1:] * len(WIDER_MM), bridges_mm + list(WIDER_MM)
    regions = [_region(head, start, a, high, mm) for a, mm in zip(lows, bridges_mm, strict=True)]
    best = first_detached(head, regions)
    if not regions[best].any():
        raise InputError(
            f"No tissue from {lows[best]:g} to {high:g} lies at the seed: "
            "move it into white matter, or widen the thresholds."
        )
    return Growth(head.on_image_grid(filled(head, regions[best])), lows[best], high)


def _start(head: Head, seeds: ArrayLike | None) -> Array:
    if seeds is None:
        return head.distances_mm(head.center_mm) < CENTRAL_MM
    voxels, shape = np.atleast_2d(seeds), np.array(head.image.shape)
    if voxels.shape[1:] != (3,) or not np.all((voxels >= 0) & (voxels < shape)):
        raise InputError(
            f"A seed must be three voxel indices within {head.image.shape}, not {voxels.tolist()}."
        )
    places_mm = (voxels[:, shape > 1] + 0.5) * head.voxel_mm
    return np.any([head.distances_mm(place) < SEED_MM for place in places_mm], axis=0)


def _region(head: Head, start: Array, low: float, high: float, bridge_mm: float) -> Array:
    core = erode((low <= head.data) & (head.data <= high), bridge_mm / head.grid_mm)
    return regrown(head, main_regions(core, SEEDED_SHARE, start), bridge_mm)
