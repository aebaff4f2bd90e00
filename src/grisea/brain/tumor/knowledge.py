"""A tumour by three rounds of fuzzy c-means, each narrowed by rules on the centres."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from grisea.brain.classical.anatomy import read_anatomy
from grisea.brain.classical.brain import Brain
from grisea.brain.tumor import rules
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING
from grisea.brain.tumor.published import CLIP, Staged, conclude, filled, masses, solid, spread
from grisea.brain.tumor.rounds import POINTS, Rounds, fuzzy_centers, nearest, some
from grisea.brain.tumor.rules import CODES, Healthy
from grisea.brain.tumor.sequences import roles_for
from grisea.errors import Notice
from grisea.filters.regions import main_regions
from grisea.image import Array

FIRST, SECOND, THIRD = 10, 7, 5  # clusters
AROUND_MM = 12  # beyond the brain's box: the skull and the scalp
AROUND_SHARE = 0.4  # points there for each in the brain: with more, they would take most clusters
SPIKE_PERCENT = 0.1  # this much is clipped, so that a few vessels never get a cluster
MIN_FOCUS = 0.1  # a mass with less than this share of the largest one's size is dropped


def find_by_rules(brain: Brain, per_slice: bool = False) -> Staged:
    roles, voxel_mm = roles_for(brain.images), brain.region.voxel_mm
    columns = [list(brain.images).index(name) for name in roles.values()]
    spreads = list(map(spread, brain.values[columns], roles.values()))
    middle, unit = np.array(spreads, np.float32).T
    points = (np.ascontiguousarray(brain.values[columns].T) - middle) / unit
    limits = np.nanpercentile(some(points, 8 * POINTS), [SPIKE_PERCENT, 100 - SPIKE_PERCENT], 0)
    points.clip(*limits.astype(np.float32), out=points)
    calm = replace(brain, mask=brain.on_grid(~(points[:, :2] > CLIP).any(1)))
    typical = (read_anatomy(calm).typical[:, columns] - middle) / unit
    healthy = Healthy(typical, contrast=roles["T1"] == "t1c")
    per_slice = per_slice and 1 not in brain.mask.shape
    rounds = Rounds(brain, points, lambda centers: centers * unit + middle, per_slice)

    first = _without_white(rounds, (_around(brain, roles.values()) - middle) / unit, healthy)
    second = _without_csf_and_gray(rounds, first == CODES[rules.UNKNOWN], healthy)
    pathology = _masses(brain.in_box(second == CODES[rules.PATHOLOGY]), voxel_mm)
    active = pathology[brain.region.data] & (second == CODES[rules.PATHOLOGY])
    third = np.zeros_like(second)
    if active.any():
        decide = partial(rules.third_rules, healthy=healthy)
        third = rounds.run("third", active, rounds.centers(active, THIRD), decide)

    stages = {"first": first, "second": second, "third": third}
    stages = {name: brain.in_box(codes) for name, codes in stages.items()}
    tumor = stages["third"] == CODES[rules.TUMOR]
    labels = np.uint8(EDEMA) * pathology
    divided = bool(tumor.any()) and roles["PD"] != "t1c"  # or all of the pathology enhances
    if divided:
        labels[filled(tumor, voxel_mm)] = CORE
        labels[tumor] = ENHANCING
    details = {"features": roles, "rounds": rounds.records}
    return conclude(brain, labels, stages, details, _doubts(roles), divided)


def _around(brain: Brain, names: Collection[str]) -> Array:
    """A sample of the voxels that surround the brain."""
    margins = (AROUND_MM / brain.grid.voxel_mm).astype(int)
    random = np.random.default_rng(0)
    voxels = tuple(
        random.integers(max(side.start - margin, 0), min(side.stop + margin, length), POINTS)
        for side, margin, length in zip(brain.box, margins, brain.mask.shape, strict=True)
    )
    return np.transpose([brain.images[name].data[voxels] for name in names])[~brain.mask[voxels]]


def _without_white(rounds: Rounds, around: Array, healthy: Healthy) -> Array:
    """The first round, on the whole head. All that lies outside the skull is masked out."""
    inner = some(rounds.points)
    head = np.vstack([inner, around[: int(AROUND_SHARE * len(inner))]])
    centers = fuzzy_centers(head, FIRST)
    labels = nearest(head, centers)
    sizes = [np.bincount(part, minlength=len(centers)) for part in (labels[: len(inner)], labels)]
    decide = partial(rules.first_rules, inside=sizes[0] / np.maximum(sizes[1], 1), healthy=healthy)
    codes = rounds.run("first", np.ones(len(rounds.points), bool), centers, decide)
    # An enhancing tumour is as bright as the scalp's fat, and CSF as dark as bone.
    codes[codes != CODES[rules.WHITE]] = CODES[rules.UNKNOWN]
    return codes


def _without_csf_and_gray(rounds: Rounds, active: Array, healthy: Healthy) -> Array:
    """The second round. A small tumour gets no cluster, so the brightest one is then divided."""
    decide = partial(rules.second_rules, healthy=healthy)
    centers = rounds.centers(active, SECOND)
    codes = rounds.run("second", active, centers, decide)
    if CODES[rules.PATHOLOGY] not in codes:
        top = active.copy()
        top[active] = nearest(rounds.points[active], centers) == centers[:, rules.PD].argmax()
        decide = partial(rules.closer_rules, healthy=healthy)
        codes[top] = rounds.run("closer", top, rounds.centers(top, SECOND), decide)[top]
    return codes


def _masses(pathology: Array, voxel_mm: Array) -> Array:
    """Cortex, vessels and meninges share the clusters of pathology, but form no mass."""
    return main_regions(masses(solid(pathology, voxel_mm), voxel_mm), MIN_FOCUS)


def _doubts(roles: dict[str, str]) -> tuple[Notice, ...]:
    if roles["T1"] == "t1c" and roles["PD"] in ("pd", "flair"):
        return ()
    message = (
        "The rules are for a T1 with contrast agent and a PD or FLAIR. Here "
        f"{roles['T1']} stood for the first and {roles['PD']} for the second."
    )
    return (Notice("stand-in-sequences", message),)
