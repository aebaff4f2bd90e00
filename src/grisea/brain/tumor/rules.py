"""Naming fuzzy clusters by where their centres lie.

Centres are in robust standard deviations of the brain. Their first column is T1 and their second
PD. Each function gives every cluster a class, and the rule that decided.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from grisea.brain.classify import CSF, GM, WM
from grisea.image import Array

T1, PD = 0, 1
AIR, EXTRACRANIAL, WHITE, UNKNOWN = "air", "extracranial", "WM", "unknown"
FLUID, GRAY, PATHOLOGY, TUMOR, OTHER = "CSF", "GM", "pathology", "tumor", "other pathology"
CLASSES = (AIR, EXTRACRANIAL, WHITE, UNKNOWN, FLUID, GRAY, PATHOLOGY, TUMOR, OTHER)
CODES = {name: code for code, name in enumerate(CLASSES, 1)}  # in the maps of the stages

ABNORMAL = 1.5  # a centre this far from healthy tissue is none: noise and bias move one less
CLEARLY_ABNORMAL = 2.0  # for the parts of a divided cluster, which reach further into its tail
BRIGHT = 1.0  # above grey matter in PD; with less, the brightest cortex would count
ENHANCED = 1.5  # above white matter in T1
MAX_PATHOLOGY = MAX_TUMOR = 3  # clusters

Verdict = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Healthy:
    """What the rules fall back on where an ordering fails."""

    typical: Array  # CSF, GM and WM x features
    contrast: bool  # the T1 has contrast agent

    def nearest(self, center: Array) -> int:
        return int(np.linalg.norm(self.typical - center, axis=1).argmin())

    def enhances(self, center: Array) -> bool:
        return self.contrast and center[T1] > self.typical[WM, T1] + ENHANCED

    def is_bright(self, center: Array, margin: float = ABNORMAL) -> bool:
        """Brighter in PD than grey matter, and far from any mixture of two healthy tissues."""
        distances = []
        for one, other in pairwise(self.typical[[CSF, GM, WM]]):
            step = other - one
            share = np.clip((center - one) @ step / (step @ step + 1e-9), 0, 1)
            distances.append(np.linalg.norm(center - one - share * step))
        return bool(center[PD] > self.typical[GM, PD] + BRIGHT and min(distances) > margin)


def first_rules(centers: Array, inside: Array, healthy: Healthy) -> list[Verdict]:
    """`inside` is the share of each cluster that lies in the skull."""

    def verdict(center: Array, share: float) -> Verdict:
        if share < 0.5 and (center < healthy.typical.min(0)).all():
            return AIR, "outside the skull, and darker than any tissue"
        if share < 0.5:
            return EXTRACRANIAL, "mostly outside the skull"
        if healthy.nearest(center) != WM:
            return UNKNOWN, "nearest to grey matter or CSF"
        if np.linalg.norm(center - healthy.typical[WM]) > ABNORMAL:
            return UNKNOWN, "too far from typical white matter"
        return WHITE, "nearest to typical white matter"

    return [verdict(center, share) for center, share in zip(centers, inside, strict=True)]


def second_rules(centers: Array, healthy: Healthy) -> list[Verdict]:
    darkest = int(centers[:, T1].argmin())
    by_pd = [k for k in np.argsort(centers[:, PD]).tolist() if k != darkest]

    def verdict(k: int) -> Verdict:
        bright, enhances = healthy.is_bright(centers[k]), healthy.enhances(centers[k])
        if k == darkest and not bright:
            return FLUID, "lowest T1"
        if k in by_pd[:2] and not (bright or enhances or healthy.nearest(centers[k]) == CSF):
            return GRAY, "one of the two lowest in PD"
        if k in by_pd[-MAX_PATHOLOGY:] and bright:
            return PATHOLOGY, "one of the three highest in PD"
        return _fallback(centers[k], healthy)

    return [verdict(k) for k in range(len(centers))]


def closer_rules(centers: Array, healthy: Healthy) -> list[Verdict]:
    """Among the parts of one cluster, no ordering holds."""
    return [_fallback(center, healthy, CLEARLY_ABNORMAL) for center in centers]


def _fallback(center: Array, healthy: Healthy, margin: float = ABNORMAL) -> Verdict:
    if healthy.is_bright(center, margin):
        return PATHOLOGY, "fallback: too bright in PD for healthy tissue"
    if healthy.enhances(center):
        return PATHOLOGY, "fallback: it enhances, though it is not high in PD"
    if healthy.nearest(center) == CSF:
        return FLUID, "fallback: nearest to typical CSF"
    return GRAY, "fallback: within reach of healthy tissue"


def third_rules(centers: Array, healthy: Healthy) -> list[Verdict]:
    t1 = centers[:, T1]
    by_t1, by_pd = np.argsort(-t1).tolist(), np.argsort(centers[:, PD]).tolist()

    def verdict(k: int) -> Verdict:
        near_tumor = t1.max() - t1[k] < t1[k] - t1.min()
        if k == by_t1[0]:
            found = TUMOR, "highest T1"
        elif k in by_pd[:2] and not (near_tumor and healthy.enhances(centers[k])):
            return OTHER, "one of the two lowest in PD"
        elif not near_tumor:
            return OTHER, "nearer in T1 to the lowest cluster"
        elif k not in by_t1[:MAX_TUMOR]:
            return OTHER, "tumour takes at most three clusters"
        elif k in by_pd[:2]:
            found = TUMOR, "fallback: low in PD, but it enhances like the highest cluster"
        else:
            found = TUMOR, "nearer in T1 to the highest cluster"
        return found if healthy.enhances(centers[k]) else (OTHER, "fallback: it does not enhance")

    return [verdict(k) for k in range(len(centers))]
