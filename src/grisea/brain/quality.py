"""Whether a fit can be trusted: refusals, named warnings, and the figures behind them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grisea.brain.atlas import INSIDE, Tissue, intracranial, load_atlas
from grisea.brain.classify import GM, KINDS, WM
from grisea.brain.contrast import as_they_look, misnamed_warnings
from grisea.brain.fitting import HeadFit
from grisea.brain.head import NO_HEAD
from grisea.errors import InputError, Notice
from grisea.image import Array, indices, transform
from grisea.measure.pairs import step_agreement

T = Tissue
# Nats a voxel by which the atlas beats no atlas at telling the tissues apart.
NO_BRAIN, POOR_FIT = 0.07, 0.11
POOR_SLICE_FIT = 0.28  # the atlas bends to fit one slice more easily than a whole head
MIN_POINTS = 100
# The rest are set just beyond what good scans of many kinds give.
MIN_COVERAGE, MAX_GAP = 0.97, 0.05
MIN_CONTRAST_TO_NOISE = 1.3
# Two people's scans agree by less than this. Contrast agent adds detail, and is allowed half.
MIN_AGREEMENT = 0.2
BRAIN_ML, GM_SHARE = (600, 2000), (0.42, 0.72)
# For each sequence, pairs of tissues of which the first is the brighter, or NEARLY as bright.
NEARLY = 0.92
BRIGHTER = {
    "t1": [(T.WM, T.GM), (T.GM, T.CSF)],
    "t1c": [(T.WM, T.CSF)],
    "t2": [(T.CSF, T.GM), (T.GM, T.WM)],
    "t2star": [(T.GM, T.WM)],
    "pd": [(T.GM, T.WM)],
    "flair": [(T.GM, T.CSF), (T.GM, T.WM)],
}


@dataclass(frozen=True, eq=False)
class Quality:
    """A fit's figures, measured once for its warnings and its provenance."""

    fitted: HeadFit
    atlas_gain: float
    coverage: float
    agreement: dict[str, float]


def assess(fitted: HeadFit, least_gain: float = NO_BRAIN) -> Quality:
    """Refuses a fit that has found no brain."""
    if not (gain := _atlas_gain(fitted)) > least_gain:
        raise InputError(NO_HEAD)
    return Quality(fitted, gain, _coverage(fitted), _agreement(fitted))


def _atlas_gain(fitted: HeadFit) -> float:
    """How much better the tissues' places are foretold by the atlas than by their mean shares."""
    values, expected = fitted.fit.corrected, fitted.fit.expected
    priors = fitted.fit.priors[INSIDE]
    used = (priors.sum(0) > 0.9) & ~np.isnan(values).all(0)
    if used.sum() < MIN_POINTS:
        return -np.inf
    priors, likelihoods = priors[:, used], expected.likelihoods[INSIDE, used]
    with_atlas = np.log((priors * likelihoods).sum(0))
    return float(np.mean(with_atlas - np.log(priors.mean(1) @ likelihoods)))


def _coverage(fitted: HeadFit) -> float:
    """The share of the atlas's brain that lies within the scan."""
    lattice, head = intracranial(), fitted.head
    nodes = np.flatnonzero(lattice.data > 0.5)
    points = transform(lattice.affine, indices(nodes, lattice.shape))
    points += fitted.fit.warp.field.at(nodes)
    tissue = KINDS[GM : WM + 1].sum(0) @ load_atlas().priors_at(points)
    sample = fitted.fit.problem.sample
    blank = np.zeros(len(sample.nodes), bool)
    if head.grid.missing is not None:
        blank = head.grid.missing.ravel()[sample.voxels]
    seen = np.isin(nodes, sample.nodes[~blank])
    return float(np.average(seen, weights=tissue > 0.8))


def _agreement(fitted: HeadFit) -> dict[str, float]:
    """For each later sequence, how well the first foretells its steps from point to point.

    Any two heads agree in the large. Only one head, well aligned, agrees in its folds.
    """
    fit, found = fitted.fit, {}
    values = fit.corrected[:, fit.warp.priors[INSIDE].sum(0) > 0.9]
    for name, channel in list(zip(fitted.head.sequences, values, strict=True))[1:]:
        first, other = np.array([values[0], channel])[:, ~np.isnan(values[0] + channel)]
        if len(first) > MIN_POINTS:
            found[name] = step_agreement(first, other)
    return found


def cut_warnings(quality: Quality) -> tuple[Notice, ...]:
    if (seen := quality.coverage) >= MIN_COVERAGE:
        return ()
    message = f"About {1 - seen:.0%} of the brain is outside the scan, so volumes are partial."
    return (Notice("brain-cut", message),)


def fit_warnings(quality: Quality) -> list[Notice]:
    fitted, found = quality.fitted, []
    if quality.atlas_gain < (POOR_SLICE_FIT if 1 in fitted.head.grid.shape else POOR_FIT):
        found.append(Notice("poor-fit", "The atlas fits this head poorly. Check the outlines."))
    if (ratio := fitted.contrast_to_noise) < MIN_CONTRAST_TO_NOISE:
        message = (
            f"Grey and white matter differ by only {ratio:.1f} times their spread, so their "
            "boundary is uncertain."
        )
        found.append(Notice("weak-contrast", message))
    for name, share in quality.agreement.items():
        if share < MIN_AGREEMENT / (2 if "t1c" in fitted.head.sequences else 1):
            found.append(misaligned(name))
    return found + _gap_warnings(fitted)


def misaligned(sequence: str) -> Notice:
    message = (
        f"The {sequence} scan does not match the first one. Check that both show the same place "
        "in one person, or leave it out."
    )
    return Notice("poor-alignment", message)


def _gap_warnings(fitted: HeadFit) -> list[Notice]:
    """For the later sequences that miss much of what the first one shows."""
    fit = fitted.fit
    voxels = fit.problem.sample.voxels[KINDS[GM : WM + 1].sum(0) @ fit.warp.priors > 0.8]
    first, *others = np.isnan(fitted.values[:, voxels])
    found = []
    for name, missing in zip(list(fitted.head.sequences)[1:], others, strict=True):
        if (share := np.mean(missing & ~first)) > MAX_GAP:
            message = (
                f"The {name} scan misses {share:.0%} of the brain. The others decide there, so "
                "what only it would show is missed."
            )
            found.append(Notice("sequence-cut", message))
    return found


def contrast_warnings(fitted: HeadFit, source_means: Array) -> list[Notice]:
    """For a scan that is plainly another sequence, or whose tissues are merely out of order."""
    found, names = [], list(fitted.head.sequences)
    looks = as_they_look(fitted.fit, names)
    for name, look, means in zip(names, looks, source_means.T, strict=True):
        if name in BRIGHTER and look != name:
            found += misnamed_warnings([name], [look])
        elif wrong := [(a, b) for a, b in BRIGHTER.get(name, ()) if means[a] < NEARLY * means[b]]:
            message = (
                f"In the scan given as {name}, {wrong[0][0].name} is darker than "
                f"{wrong[0][1].name}. Is it another sequence? Tissues were named by their place."
            )
            found.append(Notice("unexpected-contrast", message))
    return found


def volume_warnings(gm_ml: float, wm_ml: float) -> list[Notice]:
    brain_ml = gm_ml + wm_ml
    if BRAIN_ML[0] < brain_ml < BRAIN_ML[1] and GM_SHARE[0] < gm_ml / brain_ml < GM_SHARE[1]:
        return []
    message = (
        f"{gm_ml:.0f} ml of grey and {wm_ml:.0f} ml of white matter are unusual for an adult. "
        "Check the outlines, and the voxel size in the header."
    )
    return [Notice("implausible-volumes", message)]


def details(quality: Quality) -> dict[str, Any]:
    fitted, head = quality.fitted, quality.fitted.head
    return {
        "convergence": {
            "converged": fitted.fit.converged,
            "log_likelihood": np.round(fitted.fit.history, 4).tolist(),
        },
        "quality": {
            "atlas_gain": round(quality.atlas_gain, 3),
            "coverage": round(quality.coverage, 3),
            "contrast_to_noise": round(fitted.contrast_to_noise, 2),
            "agreement": {name: round(share, 3) for name, share in quality.agreement.items()},
        },
        "world_to_atlas": head.world_to_atlas.round(6).tolist(),
        "motions": {name: motion.round(6).tolist() for name, motion in head.motions.items()},
    }
