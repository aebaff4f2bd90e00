"""Roughly where each tissue lies, and so roughly how bright it is in each sequence."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grisea.brain.atlas import load_atlas
from grisea.brain.classify import CSF, GM, KINDS, WM
from grisea.errors import InputError, Notice
from grisea.filters.smooth import shrink
from grisea.image import Array, Image, bounding_box, indices, transform

from .brain import Brain

POINTS = 20_000  # enough to settle a percentile to a fraction of the noise
SHARES = np.array([0.14, 0.48, 0.38])  # of CSF, GM and WM in a typical brain mask
# The tissues from dark to bright in each kind of contrast, and the kind that each sequence has.
ORDERS = {"T1": [CSF, GM, WM], "T2": [WM, GM, CSF], "FLAIR": [CSF, WM, GM]}
EXPECTED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("t1", "t1c"), ("T1",)),
    **dict.fromkeys(("t2", "t2star"), ("T2",)),
    "pd": ("T2", "FLAIR"),  # its CSF is bright or dark, by the repetition time
    "flair": ("FLAIR",),
}
# Anatomy overrules a sequence's name if its contrast fits worse than chance, and another fits
# better by this many nats a voxel.
OVERRULING = 0.035
DARK_CSF = 0.012  # settles a tie on PD, where to mistake cortex for bright CSF is the worse error
# Without an atlas: the chance of each tissue at these depths below the mask's surface.
DEPTHS_MM = (2, 6, 12, 20, 40)
BY_DEPTH = np.array(
    [(0.4, 0.16, 0.09, 0.06, 0.12), (0.52, 0.64, 0.47, 0.32, 0.33), (0.08, 0.2, 0.44, 0.62, 0.55)]
)
GRID_MM = 3.0  # on which depths are measured
RIM_MM = 7.0  # a mask's rim may hold bone or air, which is dark in every contrast
# Added to the atlas's priors, which an affine pose leaves up to a centimetre off.
DOUBT = 0.1


@dataclass(frozen=True, eq=False)
class Anatomy:
    typical: Array  # tissues x sequences: approximate intensities
    contrasts: dict[str, str]  # each sequence's key in ORDERS
    evidence: float  # nats a voxel by which the first sequence follows the anatomy

    @property
    def warnings(self) -> list[Notice]:
        return [
            Notice(
                "unexpected-contrast",
                f"The scan given as {name} has the contrast of a {contrast}. Is it another "
                "sequence? Tissues were named by their place.",
            )
            for name, contrast in self.contrasts.items()
            if contrast not in EXPECTED.get(name, ORDERS)
        ]


def read_anatomy(brain: Brain) -> Anatomy:
    flat = np.flatnonzero(brain.region.data)
    some = np.sort(np.random.default_rng(0).choice(len(flat), min(POINTS, len(flat)), False))
    points = transform(brain.region.affine, indices(flat[some], brain.region.shape))
    depths_mm = _depths_mm(brain, points)
    priors = _priors(brain, points, depths_mm)
    inner = depths_mm >= min(RIM_MM, np.median(depths_mm))
    typical, contrasts, evidence = [], {}, []
    for name, values in zip(brain.images, brain.values[:, some], strict=True):
        seen = ~np.isnan(values)
        if seen[inner].mean() < 0.1 or not np.ptp(values[seen]):
            raise InputError(
                f"Too little of the brain is in the {name} scan. Check that the scans show the "
                "same place in one head, or leave it out."
            )
        fits = _fits(values[seen & inner], priors[:, seen & inner])
        contrasts[name] = _contrast(name, fits, values[seen & inner])
        typical.append(_typical(values[seen], ORDERS[contrasts[name]]))
        evidence.append(max(fits.values()))
    return Anatomy(np.transpose(typical).astype(np.float32), contrasts, evidence[0])


def _contrast(name: str, fits: dict[str, float], values: Array) -> str:
    """T2 and FLAIR differ only in their CSF, which is the histogram's long tail."""
    expected = max(EXPECTED.get(name, ORDERS), key=lambda c: fits[c] + DARK_CSF * (c == "FLAIR"))
    low, middle, high = np.percentile(values, [3, 50, 97])
    other = max(
        ("T1", "FLAIR" if middle - low > 2 * (high - middle) else "T2"), key=fits.__getitem__
    )
    return other if fits[expected] < min(0, fits[other] - OVERRULING) else expected


def _priors(brain: Brain, points: Array, depths_mm: Array) -> Array:
    if brain.world_to_atlas is None:
        return np.array([np.interp(depths_mm, DEPTHS_MM, chances) for chances in BY_DEPTH])
    priors = KINDS @ load_atlas().priors_at(transform(brain.world_to_atlas, points))
    priors[CSF] += priors[len(SHARES) :].sum(0)
    return priors[: len(SHARES)] + DOUBT


def _depths_mm(brain: Brain, points: Array) -> Array:
    coarse = shrink(Image(brain.mask, brain.grid.affine).crop(bounding_box(brain.mask, 6)), GRID_MM)
    depths = ndimage.distance_transform_edt(coarse.data > 0.5, coarse.voxel_mm)
    voxels = transform(np.linalg.inv(coarse.affine), points)
    return ndimage.map_coordinates(depths, voxels, order=1, mode="nearest")


def _fits(values: Array, priors: Array) -> dict[str, float]:
    ranked = priors[:, np.argsort(values, kind="stable")]
    return {contrast: _fit(ranked, order) for contrast, order in ORDERS.items()}


def _fit(ranked: Array, order: list[int]) -> float:
    """How much better than chance the priors foretell tissues dealt out in order of brightness."""
    count = ranked.shape[1]
    tissues = np.take(
        order, np.searchsorted(np.cumsum(SHARES[order])[:-1] * count, np.arange(count))
    )
    logs = np.log(ranked)
    return float(logs[tissues, np.arange(count)].mean() - SHARES @ logs.mean(1))


def _typical(values: Array, order: list[int]) -> Array:
    """The intensity in the middle of each tissue's share."""
    middles = np.cumsum(SHARES[order]) - SHARES[order] / 2
    return np.quantile(values, middles)[np.argsort(order)]
