"""White-matter lesions: brighter than cortex on FLAIR, or else grey where no grey matter is.

Each suspect voxel gets two scores. `extent` is above 0 within a lesion's outline, and `certainty`
is above 0 where it can be nothing else. A lesion is a connected extent that holds a certain voxel.
"""

import numpy as np

from grisea.brain.atlas import Region, Tissue, Zone
from grisea.brain.classify import CSF, GM, WM, ramp
from grisea.brain.contrast import as_they_look
from grisea.brain.fitting import HeadFit
from grisea.brain.regions import in_region
from grisea.brain.segmentation import Lesion, Lesions
from grisea.brain.voxels import Voxels
from grisea.filters.regions import Regions
from grisea.image import Array, indices, transform

T = Tissue
Scores = tuple[Array, Array, Array]  # indices of voxels, their extent and their certainty

# FLAIR is counted from cortex, in steps of this share of its signal, or of the noise if larger.
STEP = 0.065
# Steps that a voxel in pure white matter needs, and how many more it needs among grey matter.
EXTENT, EXTENT_IN_GRAY = 1.4, 1.6
CERTAINTY, CERTAINTY_IN_GRAY = 2.0, 5.0
# More are needed where healthy tissue is bright: by the brain's surface, and at the midline
# (septum, fornix, aqueduct). Fewer are needed in white matter that is dark on T1.
AT_SURFACE, AT_MIDLINE, MIDLINE_MM, DARK_ON_T1 = 10.0, 5.0, 4.0, 1.4
AROUND_MM = 1.5
# Without FLAIR: how far from white toward grey matter a lesion's outline lies, and its middle.
GRAY_EXTENT, GRAY_CERTAINTY, GRAY_STEP, GRAYEST = 0.5, 0.8, 0.25, 1.25
# White matter mixed with cortex, or with a pool of over this share of CSF, looks as grey. So a
# lesion's middle must be this many times clearer of both.
POOL, CLEAR = 0.75, 3.0
SMALLEST_MM3 = 5.0
# This much ventricle in a neighbourhood of this width puts a voxel within about 3 mm of its wall.
VENTRICLE_MM, BY_VENTRICLE = 2.0, 0.05


def take_lesions(fitted: HeadFit, voxels: Voxels, shares: Array) -> Lesions:
    """Find the lesions, and give them to white matter in `shares` (CSF, GM and WM x N)."""
    names = as_they_look(fitted.fit, fitted.head.sequences)
    flair = names.index("flair") if "flair" in names else None
    blind = np.ones(len(voxels.flat), bool) if flair is None else np.isnan(voxels.values[flair])
    scored = [_grayness(fitted, voxels, shares, names, blind)]
    if flair is not None:
        scored.append(_brightness(fitted, voxels, shares, names))
    at, extent, certainty = map(np.concatenate, zip(*scored, strict=True))
    numbers = _numbered(voxels, at, extent > 0, certainty > 0)
    at, numbers, share = at[numbers > 0], numbers[numbers > 0], ramp(extent[numbers > 0], -1, 1)
    each = _described(fitted, voxels, shares, at, numbers, share)
    shares[:WM, at] *= np.where(share > 0.5, 0, 1 - share)
    shares[WM, at] = 1 - shares[:WM, at].sum(0)
    return Lesions(voxels.flat[at], share, each, flair is not None)


def _brightness(fitted: HeadFit, voxels: Voxels, shares: Array, names: list[str]) -> Scores:
    mixture, channel = fitted.fit.mixture, names.index("flair")
    cortex = mixture.means[[T.GM, T.WM], channel].max()
    step = max(STEP * cortex, np.sqrt(mixture.covariances[T.WM, channel, channel]))
    steps = (voxels.values[channel] - np.float32(cortex)) / np.float32(step)
    at = np.flatnonzero((steps > EXTENT - 1 - DARK_ON_T1) & shares.any(0))
    maps, plain = voxels.maps(at), ~(steps > 1)
    in_atlas = maps[[T.WM, T.LESION, T.STEM]].sum(0)
    gray, white = (voxels.nearby(shares[kind] * plain, AROUND_MM, at) for kind in (GM, WM))
    whiteness = np.minimum(in_atlas + (white + 0.02 * in_atlas) / (white + gray + 0.02), 2) / 2
    solid = shares[GM] + shares[WM] + shares[CSF] * in_region(voxels.codes, Region.VENTRICLE)
    midline = np.exp(-0.5 * (_in_atlas(fitted, voxels, at)[0] / MIDLINE_MM) ** 2)
    excess = steps[at] - AT_SURFACE * (1 - voxels.nearby(solid, AROUND_MM, at))
    excess -= AT_MIDLINE * midline
    extent = excess - EXTENT - EXTENT_IN_GRAY * (1 - whiteness)
    if "t1" in names:
        dark = _toward_gray(fitted, voxels.values[:, at], [names.index("t1")])
        extent += DARK_ON_T1 * np.nan_to_num(dark).clip(0, 1) * whiteness**2
    return at, extent, excess - CERTAINTY - CERTAINTY_IN_GRAY * np.sqrt(1 - whiteness)


def _grayness(
    fitted: HeadFit, voxels: Voxels, shares: Array, names: list[str], wanted: Array
) -> Scores:
    """The tissue maps have already given to white matter what is grey but has no cortex near."""
    pool = shares[CSF] > POOL
    deep = (voxels.stored_maps[Zone.DEEP] > 0) & (shares[GM] < 0.5) & shares.any(0)
    at = np.flatnonzero(wanted & deep & ~pool)
    channels = [c for c, name in enumerate(names) if name != "flair"] or [0]
    gray = _toward_gray(fitted, voxels.values[:, at], channels)
    at, gray = (each[gray > GRAY_EXTENT - GRAY_STEP] for each in (at, np.minimum(gray, GRAYEST)))
    if not len(at):
        return at, gray, gray
    around_mm = max(AROUND_MM, 0.7 * voxels.region.voxel_mm.max())
    fluid = _toward_gray(fitted, fitted.fit.mixture.means[T.VENTRICLE, :, None], channels)
    mixed = voxels.nearby(pool * fluid.clip(0, 2) + shares[GM], around_mm, at)
    extent, certainty = gray - GRAY_EXTENT - mixed, gray - GRAY_CERTAINTY - CLEAR * mixed
    return at, extent / GRAY_STEP, certainty


def _toward_gray(fitted: HeadFit, values: Array, channels: list[int]) -> Array:
    """0 for white matter and 1 for grey."""
    mixture = fitted.fit.mixture
    white, gray = mixture.means[[T.WM, T.GM]][:, channels]
    noise = mixture.covariances[T.WM][np.ix_(channels, channels)]
    axis = np.linalg.solve(noise, gray - white)
    axis /= axis @ (gray - white) + 1e-12
    return (axis @ (values[channels] - white[:, None])).astype(np.float32)


def _in_atlas(fitted: HeadFit, voxels: Voxels, at: Array) -> Array:
    return fitted.fit.at(transform(fitted.head.world_to_atlas, voxels.in_world(at)))[0]


def _numbered(voxels: Voxels, at: Array, within: Array, certain: Array) -> Array:
    """For each voxel, the number of the lesion that it is in or beside, or 0."""
    if not (within & certain).any():
        return np.zeros(len(at), int)
    dense = np.zeros(voxels.region.shape, bool)
    dense.ravel()[voxels.flat[at[within]]] = True
    regions = Regions.of(dense, corners=True)
    places = indices(voxels.flat[at], dense.shape).astype(int)
    kept = np.zeros(len(regions.sizes), int)
    sure = regions.at(places[:, certain])
    kept[sure] = sure
    kept[regions.sizes * voxels.region.voxel_ml < SMALLEST_MM3 / 1000] = 0
    shifts = np.vstack([np.zeros(3, int), np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    return np.max([kept[regions.at(places + shift[:, None])] for shift in shifts], 0)


def _described(
    fitted: HeadFit, voxels: Voxels, shares: Array, at: Array, numbers: Array, share: Array
) -> tuple[Lesion, ...]:
    if not len(at):
        return ()
    numbers = np.unique(numbers, return_inverse=True)[1]
    sizes = np.bincount(numbers, share)
    points = (*voxels.in_world(at), _in_atlas(fitted, voxels, at)[0])
    centers = np.transpose([np.bincount(numbers, share * axis) / sizes for axis in points])
    near = (
        voxels.nearby(shares[CSF] * in_region(voxels.codes, Region.VENTRICLE), VENTRICLE_MM, at)
        > BY_VENTRICLE
    )
    touching = np.bincount(numbers, near & (share > 0.5)) > 0
    return tuple(
        Lesion(
            float(sizes[n]),
            tuple(centers[n, :3].tolist()),
            "right" if centers[n, 3] > 0 else "left",
            bool(touching[n]),
        )
        for n in np.argsort(-sizes, kind="stable")
    )
