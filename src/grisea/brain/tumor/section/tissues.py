"""The healthy tissues of a slice, and the order of their brightness in each sequence."""

from collections.abc import Mapping

import numpy as np

from grisea.brain.classical.anatomy import EXPECTED, ORDERS, RIM_MM, SHARES
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.checks import FOLDS_MM, MIN_FOLDS, MIN_VOXELS
from grisea.brain.classical.features import Features
from grisea.brain.contrast import misnamed_warnings
from grisea.brain.stripping.balls import erode
from grisea.cluster import kmeans
from grisea.errors import Notice
from grisea.image import Array, Image

from .healthy import Contrast
from .view import View, smoothed_within

SULCI_MM = (0.8, 5.0)
# How far the thin detail leans to bright (1) or dark (-1), at most, under each name. Contrast
# agent makes vessels bright; and PD's CSF may be either.
BRIGHT_SULCI = {"t1": 0.25, "t1c": 0.35, "flair": 0.18, "pd": 0.0}
DARK_SULCI = -0.27
# As shares of the healthy level: folds vary by more than the first, and lie within the second.
FAINTEST_FOLDS, FOLDS_RANGE = 0.007, (0.5, 1.25)
SMOOTHEST = 0.004  # the median finer detail: 0.01 or more in brains, and none in a drawing


def kind_of(view: View, name: str) -> str:
    """The contrast that a sequence's name promises, unless its CSF plainly says otherwise.

    In one slice, a tumour upsets any guess from where the bright and dark tissues lie.
    """
    data = view.data[name]
    deep = (view.depths_mm > SULCI_MM[1]) & ~np.isnan(data)
    if not deep.any():
        return EXPECTED[name][-1]
    fine, coarse = (smoothed_within(data, deep, mm)[deep] for mm in SULCI_MM)
    low, middle, high = np.percentile(fine / (coarse + 1e-30), [2, 50, 98])
    lean = (low + high - 2 * middle) / (high - low or 1)
    if name in BRIGHT_SULCI:
        return "T2" if lean > BRIGHT_SULCI[name] else EXPECTED[name][-1]
    return "T1" if lean < DARK_SULCI else "T2"


def contrast_warnings(kinds: Mapping[str, str]) -> list[Notice]:
    looks = [name if kind in EXPECTED[name] else kind.lower() for name, kind in kinds.items()]
    return misnamed_warnings(kinds, looks)


def unshaded(view: View, fits: Mapping[str, Contrast]) -> Brain:
    """With each sequence at a level of 1."""
    flat = {name: (data / fits[name].level)[..., None] for name, data in view.data.items()}
    images = {name: Image(np.nan_to_num(a), np.eye(4), np.isnan(a)) for name, a in flat.items()}
    return Brain(images, view.inside[..., None], oriented=False)


def has_folds(flat: Brain) -> bool:
    """Judged on an unshaded brain, clipped so that a tumour does not drown the folds."""
    deep = erode(flat.mask[..., 0], RIM_MM)
    return deep.sum() >= MIN_VOXELS and any(_folded(image, deep) for image in flat.images.values())


def _folded(image: Image, deep: Array) -> bool:
    data = image.data[..., 0].clip(*FOLDS_RANGE)
    fine, coarse = (smoothed_within(data, deep, mm)[deep] for mm in FOLDS_MM)
    folds, grain = np.median(np.abs([fine - coarse, data[deep] - fine]), axis=1)
    distinct = np.var(fine - coarse) > MIN_FOLDS * data[deep].var()
    return bool(distinct and folds > FAINTEST_FOLDS and grain > SMOOTHEST)


def healthy_tissues(rest: Brain, kinds: Mapping[str, str]) -> Array:
    """CSF, GM and WM x the view's grid, by k-means."""
    typical = []
    for name, values in zip(rest.images, rest.values, strict=True):
        order = ORDERS[kinds[name]]
        middles = np.cumsum(SHARES[order]) - SHARES[order] / 2
        typical.append(np.nanquantile(values, middles)[np.argsort(order)])
    features = Features.of(rest, np.array(typical, np.float32).T)
    found = kmeans(features.points, len(SHARES), weights=features.trusted, starts=features.typical)
    return np.array([rest.on_grid(found.labels == k)[..., 0] for k in range(len(SHARES))])
