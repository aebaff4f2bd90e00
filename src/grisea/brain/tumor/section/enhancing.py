"""Masses that take up contrast agent: solid, or a bright rim around a dead centre.

Vessels, dura and marrow are bright too, but only a mass has an edge all round a wide middle.
Intensities are counted in uptakes: 1 is just clearly brighter than white matter.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grisea.brain.stripping.balls import depths, dilate, erode, seal
from grisea.brain.stripping.rays import Rays, best_radii
from grisea.filters.regions import holding
from grisea.image import Array

from .healthy import Contrast
from .view import MARGIN_MM, Mass, View, box_around, smoothed

# In spreads: white matter lies this far above the healthy level, and an uptake is this large;
# but it is at least this share of the level.
WHITE, UPTAKE, LEAST_UPTAKE = 0.5, 1.5, 0.15
SEEDS, SEED_MM = 3, (4.0, 9.0)  # so many starts of each kind, at these blurs
RAYS, REACH_MM, LEAST_MM, RECENTERINGS = 48, 50, 4, 2
STIFFNESS, STEEPEST_MM = 0.06, 5  # between neighbouring rays
FULL_EDGE = 2.0  # a larger step counts little more, so that one vessel cannot stand for a rim
# An edge counts in full at this radius, and by this power of it: the outer rim wins.
TYPICAL_MM, OUTWARD = 15, 0.3
# What each mm inside the outline earns at these uptakes: necrosis is free, and healthy tissue not.
UPTAKES, WORTH, TRESPASS = (-2, -1, 0, 2), (0, -0.035, -0.035, 0.035), -0.3
AIR = 0.22  # of the brain's brightness: no cyst is as dark
FADE_MM = 1.5  # the outline lies this far beyond the last bright pixel
HEALTHY_TOP = 94  # a rim outshines this percentile of the rest of the brain
WEAKEST = 0.75  # the share of the rays by which a rim is judged
# What is healthy and bright holds no larger disc than this: a vessel in the brain, the pituitary
# gland, and a venous sinus or marrow at the surface.
VESSEL_MM, GLAND_MM, SINUS_MM = 4, 5, 10
SURROUNDED, AROUND_MM = (0.6, 0.9), 5  # the share of brain around a mass: at the surface, and in it
LEAST = 1.6  # a tumour's radius exceeds those by so many mm, if its rim is perfect
ROUND = 1.5  # a mass with more area than this many of its widest disc is likelier to be a vessel
# The pituitary's seat lies this near the brain's centre and the midline, and this deep in the head.
SELLA_FROM_CENTER_MM, SELLA_FROM_MIDLINE_MM, SELLA_UNDER_SKIN_MM = 60, 20, 35
# Marrow has this share of the brightness of the scalp's fat, unless fat was suppressed.
MARROW, SCALP_MM, FAT_PERCENTILE, LEAST_FAT = 0.92, 10, 85, 1.4
LIMB_MM, LIMB_REACH_MM, GAP_MM = 1.2, 30, 8  # bright limbs thicker than a vessel belong to a mass


@dataclass(frozen=True, eq=False)
class _Search:
    view: View
    uptake: Array
    sella: Array
    allowed: Array  # where a mass may lie
    fat: float  # what is brighter is marrow, if it lies at the skull's base


def uptake_of(found: Contrast) -> Array:
    return (found.excess - WHITE * found.spread) / max(UPTAKE * found.spread, LEAST_UPTAKE)


def enhancing_masses(view: View, uptake: Array) -> list[Mass]:
    data, sella = view.data["t1c"], _sella(view)
    level = np.nanmedian(data[view.inside])
    scalp = data[(view.skin_mm > 0) & (view.skin_mm < SCALP_MM) & ~view.inside & (data > 0)]
    fat = MARROW * np.percentile(scalp, FAT_PERCENTILE) if scalp.size else 0
    allowed = (view.inside | sella) & (data > AIR * level)
    search = _Search(view, uptake, sella, allowed, fat if fat > LEAST_FAT * level else np.inf)
    found = (_weigh(search, *_enclose(search, seed)) for seed in _seeds(search))
    kept: list[Mass] = []
    for mass in sorted(found, key=lambda mass: -mass.evidence):
        if mass.evidence > 0 and all(other.region[mass.region].mean() < 0.3 for other in kept):
            kept.append(mass)
    return kept


def with_limbs(view: View, uptake: Array, region: Array) -> Array:
    """An outline around one point cannot follow a glioma along the white matter."""
    if not view.inside[region].all():  # what is bright beside it there is not brain
        return region
    bright = dilate(erode((uptake > 1) & view.inner, LIMB_MM), LIMB_MM + 1)
    return seal(region | holding(bright, region) & dilate(region, LIMB_REACH_MM), GAP_MM)


def _sella(view: View) -> Array:
    """Where the pituitary can be, which stripping takes for the skull's base."""
    x, y = (np.arange(n) for n in view.inside.shape)
    center = np.argwhere(view.inside).mean(0)
    near = np.hypot(x[:, None] - center[0], y - center[1]) < SELLA_FROM_CENTER_MM
    near &= dilate(view.inside, MARGIN_MM)
    near &= view.skin_mm > SELLA_UNDER_SKIN_MM
    if view.mirror is not None:
        near &= view.mirror.distances(near.shape) < SELLA_FROM_MIDLINE_MM
    return near


def _seeds(search: _Search) -> list[Array]:
    """The middles of small and large bright patches, and of dark ones amid bright."""
    allowed = search.allowed
    bright = np.clip(search.uptake - 0.5, 0, 1) * allowed
    dark = np.clip(-search.uptake - 1, 0, 1) * search.view.inside
    small, large = (smoothed(bright, mm) for mm in SEED_MM)
    seeds: list[Array] = []
    for density in (small, large, 2 * np.sqrt(large * smoothed(dark, sum(SEED_MM) / 2))):
        is_peak = (density == ndimage.maximum_filter(density, 9)) & (density > 0.1) & allowed
        seeds += list(np.argwhere(is_peak)[np.argsort(-density[is_peak], kind="stable")[:SEEDS]])
    return seeds


def _enclose(search: _Search, center: Array) -> tuple[Rays, Array, Array, Array]:
    """The best outline near a point: its rays, and each one's radius, edge and rim."""
    for _ in range(1 + RECENTERINGS):
        rays = Rays(center, RAYS, REACH_MM)
        values = rays.read(search.uptake)
        rims = ndimage.maximum_filter1d(values, 3, origin=1)
        beyond = np.roll(ndimage.uniform_filter1d(values, 3), -3, 1).clip(0)
        edges = np.tanh((rims - beyond).clip(0) / FULL_EDGE) * rims.clip(0, 1)
        worth = np.where(
            rays.read(search.allowed) > 0.5, np.interp(values, UPTAKES, WORTH), TRESPASS
        )
        gains = edges * (np.arange(REACH_MM) / TYPICAL_MM) ** OUTWARD + worth.cumsum(1)
        radii = LEAST_MM + best_radii(gains[:, LEAST_MM:], STIFFNESS, STEEPEST_MM)
        center = rays.centroid(radii)
        if np.hypot(*(center - rays.center)) < 1:
            break
    return rays, radii, edges[np.arange(RAYS), radii], rims[np.arange(RAYS), radii]


def _weigh(search: _Search, rays: Rays, radii: Array, edges: Array, rims: Array) -> Mass:
    view = search.view
    region = rays.enclosed(radii + FADE_MM, view.inside.shape)
    rest = search.uptake[view.inner & ~region][::3]
    top = np.percentile(rest, HEALTHY_TOP) if rest.size else np.inf
    closure = np.sort(edges * (rims - top).clip(0, 1))[: int(WEAKEST * RAYS)].mean()
    if not closure:
        return Mass(region, 0)
    around = rays.read(view.inside)[np.arange(RAYS), np.minimum(radii + AROUND_MM, REACH_MM - 1)]
    fatty = np.percentile(view.data["t1c"][region], 75) > search.fat
    outer_mm = GLAND_MM if search.sella[region].mean() > 0.7 and not fatty else SINUS_MM
    healthy_mm = np.interp(around.mean(), SURROUNDED, (outer_mm, VESSEL_MM))
    radius_mm = depths(region[box_around(region, 0)]).max()
    roundness = min(ROUND * np.pi * radius_mm**2 / region.sum(), 1)
    return Mass(region, float(closure * roundness * max(radius_mm - healthy_mm, 0) / LEAST))
