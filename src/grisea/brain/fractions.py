"""The share of CSF, grey and white matter in each voxel."""

import numpy as np

from grisea.brain.atlas import FULL, INSIDE, Tissue, Zone
from grisea.brain.classify import CSF, GM, KINDS, OUT, WM, ramp
from grisea.brain.fitting import BORDERS, HeadFit
from grisea.brain.voxels import Voxels
from grisea.image import Array
from grisea.model.unmix import Unmixer

T = Tissue
# Most voxels of CSF hold some tissue too. Those between these quantiles, counted away from grey
# matter, stand for pure CSF.
PURE_CSF = (0.7, 0.9)
# Any tissue can lie anywhere, but grey matter seldom near a ventricle.
FLOOR, VENTRICLE_FLOOR, GM_BY_VENTRICLE = 0.02, 0.05, 0.1
# How much the classification, with its neighbours, adds to the atlas as a prior.
CONTEXT = 0.1
PALE_SD = 0.5
PALE_W = 1.0
MC = 0.06
OUTSIDE = (0.9, 0.5)
# Where most of the grey-looking tissue this near lies deep in the white matter, it is lesion.
LESION_MM, LESION = 3.0, (0.5, 0.7)
# A voxel can hold cortex only next to one that is mostly tissue. Dura and vessels are not.
SOLID, SUPPORT_MM, SUPPORT = 0.75, 1.0, (0.03, 0.1)
SUBSAMPLE = 60_000


def unmixer_for(fitted: HeadFit, voxels: Voxels, belief: Array) -> Unmixer:
    some = slice(None, None, 1 + len(voxels.flat) // SUBSAMPLE)
    values, mixture = voxels.values[:, some], fitted.fit.mixture
    means = mixture.means[INSIDE].copy()
    means[[T.CSF, T.VENTRICLE]] = fitted.pure_csf(PURE_CSF)
    unmixer = Unmixer.of(means, mixture.covariances[T.WM], KINDS[:OUT, INSIDE], BORDERS)
    blur = (
        MC
        * np.diag([0] + [1] * (len(values) - 1))
        * ((means[1] - means[2]) ** 2 + 0.25 * (means[0] - means[1]) ** 2)
    )
    inside = belief[OUT, some] < 0.1
    priors = _priors(voxels.maps(some), belief[:, some])
    return unmixer.tuned(values[:, inside], priors[:, inside], blur)


def unmix(
    unmixer: Unmixer, voxels: Voxels, belief: Array, plausible: Array, stripped: bool
) -> Array:
    """CSF, GM and WM x N, summing to one. Whatever is not brain tissue counts as CSF."""
    shares = np.empty((3, len(voxels.flat)), np.float32)
    m = unmixer.mixture
    d = m.means[T.PALE] - m.means[T.WM]
    distinct = float(np.clip(np.sqrt(d @ np.linalg.solve(m.covariances[0], d)) / PALE_SD - 1, 0, 1))

    def fill(_: slice, block: slice) -> None:
        maps, chances = voxels.maps(block), belief[:, block]
        maps[T.WM] += (1 - distinct) * maps[T.PALE]
        maps[T.PALE] *= distinct * PALE_W
        part = unmixer.shares(voxels.values[:, block], _priors(maps, chances))
        part += chances[:OUT] * (1 - part.sum(0))
        shares[:, block] = part if stripped else part * ramp(chances[OUT], *OUTSIDE)

    voxels.in_slabs(fill)
    deep = voxels.stored_maps[Zone.DEEP]
    gray = shares[GM] * (shares[GM] > 0.3)
    suspects = np.flatnonzero((deep > 0) & (shares[GM] > 0.02))
    deep_gray, any_gray = (voxels.nearby(v, LESION_MM, suspects) for v in (gray * deep, gray))
    lesion = shares[GM, suspects] * ramp(deep_gray / (FULL * any_gray + 0.25), *LESION)
    shares[GM, suspects] -= lesion
    shares[WM, suspects] += lesion
    solid = plausible * (shares[GM] + shares[WM] > SOLID)
    shares[GM:] *= ramp(voxels.smoothed(solid, SUPPORT_MM), *SUPPORT)
    shares[CSF] = 1 - shares[GM] - shares[WM]
    return np.clip(shares, 0, 1, out=shares)


def _priors(maps: Array, belief: Array) -> Array:
    priors, near = maps[INSIDE] + 1e-6, maps[Zone.NEAR_VENTRICLE]
    priors[T.CSF] += FLOOR * (1 - near)
    priors[T.GM] += FLOOR * (1 - (1 - GM_BY_VENTRICLE) * near) * (1 - maps[T.STEM])
    priors[T.WM] += FLOOR
    priors[T.VENTRICLE] += VENTRICLE_FLOOR * near
    return priors * (1 + CONTEXT * (KINDS[:OUT, INSIDE].T @ belief[:OUT]))
