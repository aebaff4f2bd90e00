"""Dividing a tumour into its enhancing part, the rest of its core, and oedema."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING
from grisea.brain.tumor.outline import BODY_MM, FAINT, PLAINLY, enclosed
from grisea.brain.tumor.relearn import log_odds
from grisea.brain.tumor.signs import Signs
from grisea.filters.regions import Regions, holding
from grisea.filters.smooth import blur
from grisea.image import Array

# The mean of faint enhancement over this width is only a difference in shading between the T1s.
SHADING_MM = 10.0
# Enhancement counts from this share of the tumour's strongest, which is this percentile.
SHARE, STRONGEST, DENOISE_MM = 0.22, 98, 0.7
# It counts from these floors: with a plain T1 to subtract, and without.
FLOOR, UNSUBTRACTED_FLOOR = 0.65, 1.3
# Vessels and noise fill less of a neighbourhood than this.
SOLID, NEAR_SOLID = 0.22, 0.04
RIM_MM = 2.0  # about a thick slice's blur
# The enhancing part is relearned this often, and starts this many nats behind the rest.
ROUNDS, RARER = 4, 0.3
LIKE_WHITE = 0.95  # of white matter, on the contrast T1
# Where the core is under this share of the tumour, or faint, the darkest part on T1 is core too.
LOW_GRADE = 0.15
DARKER = 0.1  # than grey matter, as a share of bright tissue; oedema alone is no darker


@dataclass(frozen=True, eq=False)
class Site:
    """Dense arrays over a box around the tumour."""

    tumor: Array
    brain: Array
    values: Array  # channels x the box
    signs: Signs
    voxel_mm: Array

    def filled(self, data: Array, sigma_mm: float = BODY_MM) -> Array:
        return blur(data, sigma_mm / self.voxel_mm)

    @cached_property
    def least_solid(self) -> Array:
        """Half of a small tumour is enough."""
        return np.minimum(SOLID, self.filled(self.tumor) / 2)

    def solid(self, mask: Array) -> Array:
        body = mask & (self.filled(mask) > self.least_solid)
        return holding(mask, body) & (self.filled(body) > NEAR_SOLID)


def parts(site: Site, enhancement: Array) -> Array:
    """Labels."""
    tumor = site.tumor
    enhancement = site.filled(enhancement, DENOISE_MM)
    faint = site.brain & (np.abs(enhancement) < FAINT)
    shading, weight = site.filled(np.array([enhancement * faint, faint]), SHADING_MM)
    enhancement -= shading / (weight + 0.05)
    plain = site.solid(tumor & (enhancement > PLAINLY))
    enhancing = _enhancing(site, enhancement, plain)
    core = enhancing | enclosed(enhancing, site.voxel_mm)
    if not plain.any() or core.sum() < LOW_GRADE * tumor.sum():
        core |= _darkest(site)
    labels = np.where(core, np.uint8(CORE), np.uint8(EDEMA)) * tumor
    labels[enhancing] = ENHANCING
    return labels


def _enhancing(site: Site, enhancement: Array, plain: Array) -> Array:
    """Some tumours are a little bright without contrast agent, which only a plain T1 can tell."""
    subtracted = "t1" in site.signs.names
    if not (subtracted or plain.any()):
        return plain
    strongest = np.percentile(enhancement[site.tumor], STRONGEST)
    rim = enhancement
    if plain.any():
        # A nodule may be a small share of its oedema. And a thin rim shares its voxels with the
        # dark necrosis beside it, so that much is given back.
        strongest = max(strongest, np.median(enhancement[plain]))
        rim = enhancement - site.filled(np.minimum(enhancement, 0) * site.tumor, RIM_MM)
    edge = max(SHARE * strongest, FLOOR if subtracted else UNSUBTRACTED_FLOOR)
    found = site.solid(site.tumor & (rim > edge))
    if subtracted:
        found = _taking_up(site, found, enhancement)
    near = site.tumor & (site.filled(found) > NEAR_SOLID)
    prior = (rim / edge - 1).clip(-1, 1) - RARER
    for _ in range(ROUNDS):
        if found.any():
            votes = prior + log_odds(found, site.values, site.tumor, site.voxel_mm)
            found = near & (site.filled(votes, DENOISE_MM) > 0)
    return found


def _taking_up(site: Site, found: Array, enhancement: Array) -> Array:
    """Subtraction leaves faint patches anywhere. A real one has turned from grey to white."""
    before, after = map(site.signs.names.index, ("t1", "t1c"))
    tissues = site.signs.tissues
    plain = enhancement > FAINT
    was_gray = site.values[before] < tissues[before].mean()
    is_white = site.values[after] > LIKE_WHITE * tissues[after, 1]
    regions = Regions.of(found)
    numbers = regions.at(np.array(np.nonzero(found)))
    plain, was_gray, is_white = (
        np.bincount(numbers, test[found], 1) > regions.sizes / 2
        for test in (plain, was_gray, is_white)
    )
    return regions.mask_of(np.flatnonzero(plain | (was_gray & is_white)))


def _darkest(site: Site) -> Array:
    names = site.signs.names
    channel = names.index("t1" if "t1" in names else "t1c")
    t1 = np.nan_to_num(site.values[channel] - site.signs.tissues[channel, 0])
    t1 = site.filled(t1 * site.tumor) / (site.filled(site.tumor) + 1e-6)
    return t1 < min(np.percentile(t1[site.tumor], [10, 90]).mean(), -DARKER)
