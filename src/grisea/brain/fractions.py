"""The share of CSF, grey and white matter in each voxel."""

import numpy as np

from grisea.brain.atlas import FULL, INSIDE, Tissue, Zone
from grisea.brain.classify import CSF, GM, KINDS, OUT, WM, ramp
from grisea.brain.fitting import BORDERS, HeadFit
from grisea.brain.fluid import csf_mean
from grisea.brain.voxels import Voxels
from grisea.image import Array
from grisea.model.unmix import Unmixer

T = Tissue
# Most voxels of CSF hold some tissue too, and more so in thick slices. Those within QUANTILE_REACH
# of this quantile stand for the fluid, in slices of this thickness.
THICKNESS_MM, CSF_QUANTILE, QUANTILE_REACH = (1, 5), (0.68, 0.86), 0.12
# Diffuse disease widens white matter and drags its mean toward grey. Of a spread beyond this share
# of their contrast, this much is given back, up to a limit.
HEALTHY_SPREAD, DRAG, MAX_DRAG = 0.11, 0.5, 0.1
# A source that lies this much nearer to CSF than to any tissue is CSF.
CAPTURED = 0.5
# Any tissue can lie anywhere, but grey matter seldom beside a ventricle or in the brainstem.
FLOOR, VENTRICLE_FLOOR, GM_BY_VENTRICLE = 0.02, 0.05, 0.1
# The odds that the classification, which knows the neighbours, adds to the atlas's.
CONTEXT = 0.3
# A much coarser sequence errs at borders by about a quarter of their contrast.
BLUR_VARIANCE = 0.1
# Where the nuclei look this far on the way from cortex to white matter, the palest of them look
# white, and the atlas alone finds them. In other contrasts the intensities are left to decide.
PALENESS = (0.15, 0.3)
# Tissue fades out as the chance of lying outside the brain rises through this range.
OUTSIDE = (0.9, 0.5)
# Where most of the grey-looking tissue this near lies deep in the white matter, it is lesion.
LESION_MM, LESION = 3.0, (0.45, 0.65)
# A voxel can hold cortex only next to one that is mostly tissue. Dura and vessels are not.
SOLID, SUPPORT_MM, SUPPORT = 0.75, 1.0, (0.03, 0.1)
NOISE_SAMPLE = 60_000


def unmixer_for(fitted: HeadFit, voxels: Voxels, belief: Array) -> Unmixer:
    mixture = fitted.fit.mixture
    means = _pure_means(fitted)
    unmixer = Unmixer.of(means, mixture.covariances[T.WM], KINDS[:OUT, INSIDE], BORDERS)
    contrast = (means[T.GM] - means[T.WM]) ** 2 + (means[T.CSF] - means[T.GM]) ** 2 / 4
    blur = BLUR_VARIANCE * np.diag(fitted.head.coarseness * contrast)
    some = np.arange(0, len(voxels.flat), 1 + len(voxels.flat) // NOISE_SAMPLE)
    some = some[belief[OUT, some] < 0.1]
    priors = _priors(voxels.maps(some), belief[:, some], means)
    return unmixer.tuned(voxels.values[:, some], priors, blur)


def unmix(unmixer: Unmixer, voxels: Voxels, belief: Array, plausible: Array) -> Array:
    """CSF, GM and WM x N, summing to one. Whatever is not brain tissue counts as CSF."""
    shares = np.empty((3, len(voxels.flat)), np.float32)

    def fill(_: slice, block: slice) -> None:
        chances = belief[:, block]
        priors = _priors(voxels.maps(block), chances, unmixer.mixture.means)
        part = unmixer.shares(voxels.values[:, block], priors)
        part += chances[:OUT] * (1 - part.sum(0))
        shares[:, block] = part * ramp(chances[OUT], *OUTSIDE)

    voxels.in_slabs(fill)
    _whiten_lesions(shares, voxels)
    solid = plausible * (shares[GM] + shares[WM] > SOLID)
    shares[GM:] *= ramp(voxels.smoothed(solid, SUPPORT_MM), *SUPPORT)
    shares[CSF] = 1 - shares[GM] - shares[WM]
    return np.clip(shares, 0, 1, out=shares)


def _pure_means(fitted: HeadFit) -> Array:
    means = fitted.fit.mixture.means[INSIDE].copy()
    middle = np.interp(fitted.head.grid.voxel_mm.max(), THICKNESS_MM, CSF_QUANTILE)
    quantiles = middle - QUANTILE_REACH, middle + QUANTILE_REACH
    means[[T.CSF, T.VENTRICLE]] = csf_mean(fitted.fit, quantiles)
    # A huge ventricle or a cavity can capture a small class. It is fluid all the same.
    for source in (T.NUCLEI, T.PALE, T.STEM, T.LESION):
        gaps = np.linalg.norm(means[[T.CSF, T.GM, T.WM]] - means[source], axis=1)
        if gaps[0] < CAPTURED * gaps[1:].min():
            means[source] = means[T.GM if KINDS[GM, source] else T.WM]
    spread = 1 / (fitted.contrast_to_noise + 1e-9)
    drag = np.clip(DRAG * (spread - HEALTHY_SPREAD), 0, MAX_DRAG)
    means[T.WM] += drag * (means[T.WM] - means[T.GM])
    return means


def _priors(maps: Array, belief: Array, means: Array) -> Array:
    priors, near = np.add(maps[INSIDE], 1e-6, order="C"), maps[Zone.NEAR_VENTRICLE]
    step = means[T.WM] - means[T.GM]
    paleness = (means[T.NUCLEI] - means[T.GM]) @ step / (step @ step + 1e-12)
    trust = float(np.interp(paleness, PALENESS, (1e-4, 1)))
    priors[T.WM] += FLOOR + (1 - trust) * priors[T.PALE]
    priors[T.PALE] *= trust
    priors[T.CSF] += FLOOR * (1 - near)
    priors[T.GM] += FLOOR * (1 - (1 - GM_BY_VENTRICLE) * near) * (1 - maps[T.STEM])
    priors[T.VENTRICLE] += VENTRICLE_FLOOR * near
    priors *= KINDS[:OUT, INSIDE].T @ (1 + CONTEXT * belief[:OUT])
    return priors


def _whiten_lesions(shares: Array, voxels: Voxels) -> None:
    """The bottom of a sulcus may lie as deep as a lesion, but it has its cortex beside it."""
    deep = voxels.stored_maps[Zone.DEEP]
    gray = shares[GM] * (shares[GM] > 0.3)
    suspects = np.flatnonzero((deep > 0) & (shares[GM] > 0.02))
    deep_gray, any_gray = (voxels.nearby(v, LESION_MM, suspects) for v in (gray * deep, gray))
    lesion = shares[GM, suspects] * ramp(deep_gray / (FULL * any_gray + 0.25), *LESION)
    shares[GM, suspects] -= lesion
    shares[WM, suspects] += lesion
