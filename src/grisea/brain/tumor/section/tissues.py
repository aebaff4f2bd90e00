"""The healthy tissues of a slice, and the order of their brightness in each sequence."""

from collections.abc import Mapping

import numpy as np

from grisea.brain.classical.anatomy import EXPECTED, ORDERS, SHARES
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.features import Features
from grisea.cluster import kmeans
from grisea.errors import Notice
from grisea.image import Array, Image

from .healthy import contrast
from .view import View, smoothed_within

SULCI_MM = (0.8, 5.0)
# How far the thin detail leans to bright (1) or dark (-1), at most, under each name. Contrast
# agent makes vessels bright; and PD's CSF may be either.
BRIGHT_SULCI = {"t1": 0.25, "t1c": 0.35, "flair": 0.18, "pd": 0.0}
DARK_SULCI = -0.27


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
    message = "The scan given as {} has the contrast of a {}, and was read so. Is it one?"
    return [
        Notice("unexpected-contrast", message.format(name, kind))
        for name, kind in kinds.items()
        if kind not in EXPECTED[name]
    ]


def healthy_tissues(view: View, kinds: Mapping[str, str], tumor: Array) -> Array:
    """CSF, GM and WM x the view's grid: k-means on the sequences, free of their shading."""
    rest = view.inside & ~tumor
    tissues = np.zeros((len(SHARES), *rest.shape), bool)
    images, typical = {}, []
    for name, data in view.data.items():
        flat = data / contrast(view, data, 1, tumor).level
        order = ORDERS[kinds[name]]
        middles = np.cumsum(SHARES[order]) - SHARES[order] / 2
        typical.append(np.nanquantile(flat[rest], middles)[np.argsort(order)])
        images[name] = Image(np.nan_to_num(flat)[..., None], np.eye(4), np.isnan(flat)[..., None])
    features = Features.of(Brain(images, rest[..., None], False), np.array(typical, np.float32).T)
    found = kmeans(features.points, len(SHARES), weights=features.trusted, starts=features.typical)
    tissues[:, rest] = found.labels == np.arange(len(SHARES))[:, None]
    return tissues
