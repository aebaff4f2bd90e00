"""Tissue maps by clustering a brain's intensities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from grisea.brain.classify import CSF, GM, WM
from grisea.brain.quality import volume_warnings
from grisea.brain.segmentation import TISSUES, UNDIVIDED_CODE, Distribution, Segmentation
from grisea.cluster import Clustering
from grisea.errors import InputError, Notice
from grisea.image import Array

from .anatomy import read_anatomy
from .brain import Brain
from .checks import alignment_warnings, cut_warnings
from .features import SOME, Features
from .naming import BACKGROUND, UNDIVIDED, name_clusters
from .slicewise import at_bandwidth, redo_by_slice

CODES = np.array([*(code for code, _ in TISSUES.values()), UNDIVIDED_CODE, 0], np.uint8)
NAMES = (*TISSUES, "GM+WM", "background")
BINS = 96


@dataclass(frozen=True)
class Plan:
    """`cluster` is one of `grisea.cluster`'s methods, with its own options bound."""

    cluster: Callable[..., Clustering]
    csf_clusters: int | None  # None if the method finds the number of clusters itself
    started: bool  # from approximate intensities
    starts: Mapping[str, Sequence[float]] = field(default_factory=dict)  # CSF, GM, WM
    background: bool = False  # is a cluster too
    per_slice: bool = False


def segment(brain: Brain, plan: Plan) -> Segmentation:
    """Where GM and WM are undivided, the label is UNDIVIDED_CODE and the fraction is GM's."""
    anatomy = read_anatomy(brain)
    features = Features.of(brain, anatomy.typical)
    starts = _starts(brain, features, plan)
    # As much background as surrounds the brain in its box, so that padding does not matter.
    outside = brain.region.data.size / len(features.points) - 1

    def classify(part: Features, plan: Plan) -> tuple[Clustering, Array, Array]:
        found = _cluster(part, plan, starts, outside)
        names = name_clusters(found, part.typical, part.black if plan.background else None)
        return found, names, _shares(found, names)[:, : len(part.points)]

    found, names, shares = classify(features, plan)
    if plan.per_slice:
        same = replace(plan, cluster=at_bandwidth(plan.cluster, found))
        redo_by_slice(shares, brain.region, lambda rows: classify(features.part(rows), same)[2])
    labels = CODES[shares.argmax(0)]
    fractions = _fractions(shares, labels)
    cut = cut_warnings(brain)
    doubts = _doubts(found, features, shares)
    sizes_ml = fractions[GM:].sum(1, dtype=float) * brain.grid.voxel_ml
    return Segmentation(
        box=brain.box,
        mask=brain.in_box(labels > 0),
        fractions=np.array([brain.in_box(fraction) for fraction in fractions]),
        labels=brain.in_box(labels),
        corrected=brain.images,
        gains=brain.gains,
        distributions={
            name: _distribution(values, fractions)
            for name, values in zip(brain.images, brain.values, strict=True)
        },
        stripped=brain.masked,
        partial=bool(cut),
        oriented=brain.oriented,
        excluded_voxels=brain.excluded_voxels,
        warnings=(
            *brain.warnings,
            *cut,
            *alignment_warnings(brain),
            *anatomy.warnings,
            *doubts,
            *(() if cut or doubts else volume_warnings(*sizes_ml)),
        ),
        details=brain.details | _details(found, names, features) | {"contrasts": anatomy.contrasts},
    )


def _starts(brain: Brain, features: Features, plan: Plan) -> Array:
    """CSF, GM and WM; then a second CSF, mixed with GM; then the background."""
    starts, sequences = features.typical.copy(), list(brain.images)
    for name, given in plan.starts.items():
        if name not in sequences or np.shape(given) != (len(TISSUES),):
            raise InputError(
                f"--starts takes three intensities (CSF, GM, WM) for any of "
                f"{', '.join(sequences)}, not {name}={given}."
            )
        column = sequences.index(name)
        starts[:, column] = np.divide(given, features.scales[column])
    mixed = [starts[[CSF, GM]].mean(0)] * (plan.csf_clusters == 2)
    return np.array([*starts, *mixed, *[features.black] * plan.background])


def _cluster(features: Features, plan: Plan, starts: Array, outside: float) -> Clustering:
    points, weights = features.points, features.trusted.astype(np.float32)
    if plan.background:
        points = np.vstack([points, features.black])
        weights = np.append(weights, np.float32(max(outside * len(weights), 1)))
    options: dict[str, Any] = {} if plan.csf_clusters is None else {"k": len(starts)}
    if plan.started:
        options["starts"] = starts
    return plan.cluster(points, weights=weights, **options)


def _shares(found: Clustering, names: Array) -> Array:
    """NAMES x N."""
    shares = np.zeros((len(NAMES), len(found.labels)), np.float32)
    for k, name in enumerate(names):
        shares[name] += found.labels == k if found.memberships is None else found.memberships[:, k]
    return shares


def _fractions(shares: Array, labels: Array) -> Array:
    fractions = shares[: len(TISSUES)].copy()
    fractions[GM] += shares[UNDIVIDED]
    if not labels.any():
        raise InputError("The brain and the background fell in one cluster: narrow --bandwidth.")
    if shares[BACKGROUND].any():
        fractions *= (labels > 0) / np.maximum(fractions.sum(0), np.float32(1e-6))
    return fractions


def _doubts(found: Clustering, features: Features, shares: Array) -> list[Notice]:
    doubts = {}
    homes = found.predict(features.typical)
    if shares[UNDIVIDED].any():
        doubts["gm-wm-merged"] = (
            f"Grey and white matter share one peak, so mean shift left them undivided, as label "
            f"{UNDIVIDED_CODE}. The tissue report draws it as grey matter. Try --denoise, "
            "--bias-correct or another method."
        )
    elif homes[GM] == homes[WM]:
        doubts["weak-contrast"] = (
            "Typical grey and white matter fall in one cluster, so their boundary is doubtful."
        )
    if not shares[CSF].any():
        doubts["csf-merged"] = "CSF has no cluster of its own, and is counted with another class."
    if not found.converged:
        doubts["not-converged"] = f"The clusters still moved after {found.iterations} iterations."
    return [Notice(*doubt) for doubt in doubts.items()]


def _distribution(values: Array, fractions: Array) -> Distribution:
    step = 1 + len(values) // (4 * SOME)
    seen = ~np.isnan(values[::step])
    values, fractions = values[::step][seen], fractions[:, ::step][:, seen]
    low, high = np.percentile(values, [0.1, 99.5]).tolist()
    width = (high - low) / BINS or 1
    if np.array_equal(values, np.rint(values)):  # or some bins would hold more levels than others
        low, width = np.floor(low) - 0.5, np.ceil(width)
    edges = low + width * np.arange((high - low) / width + 2)
    counts = np.array([np.histogram(values, edges, weights=share)[0] for share in fractions])
    return Distribution(edges[:-1] + width / 2, counts.sum(0), counts)


def _details(found: Clustering, names: Array, features: Features) -> dict[str, Any]:
    """Of the whole volume's fit."""
    centers = (found.centers * features.scales).tolist()
    return {
        "convergence": {
            "converged": bool(found.converged),
            "iterations": found.iterations,
            "objective": found.objective,
        },
        "clusters": [
            {"name": NAMES[name], "center": center}
            for name, center in zip(names, centers, strict=True)
        ],
        **({} if found.bandwidth is None else {"bandwidth": found.bandwidth}),
    }
