"""Weighing what each sequence shows, and dividing the tumour into its parts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from grisea.brain.stripping.balls import dilate, erode
from grisea.image import Array

from .diffuse import diffuse_masses
from .enhancing import FADE_MM, enhancing_masses, uptake_of, with_limbs
from .healthy import Contrast
from .view import Mass, View

WETTEST = ("flair", "t2", "pd", "t2star", "t1c", "t1")  # from the best at showing oedema
LEAST_SEEN = 0.1  # of the brain: a sequence that adds less to the better ones is not searched
SIBLING = 0.35  # a second focus has this share of the first one's evidence
# A mass that adjoins a tumour needs this little evidence. An enhancing one that FLAIR or T2
# should have shown too, and did not, needs this much.
ADJOINING, UNCONFIRMED = 0.5, 2.5
ADJOINING_MM = 3.0


@dataclass(frozen=True, eq=False)
class Tumor:
    whole: Array
    core: Array  # with its enhancing part
    enhancing: Array
    evidence: float  # for the strongest mass: from 1 up, it is a tumour


def find_tumor(view: View, kinds: Mapping[str, str], fits: Mapping[str, Contrast]) -> Tumor:
    """`kinds` gives each sequence's contrast, and `fits` its healthy level."""
    wet = _wet_masses(view, kinds)
    nothing = np.zeros_like(view.inside)
    if kinds.get("t1c") != "T1":
        return Tumor(_union(_strongest(wet), nothing), nothing, nothing, _most(wet))
    uptake = uptake_of(fits["t1c"])
    if kinds.get("t1") == "T1":  # fat, marrow and blood were bright before the agent came
        uptake -= uptake_of(fits["t1"]).clip(0)
    bright = enhancing_masses(view, uptake)
    if set(kinds.values()) == {"T1"}:
        # Oedema is faint here. Dark tissue counts only where it is the plainer sign of the two.
        wet = [mass for mass in wet if mass.evidence > _most(bright)]
        needed = 1.0
    else:
        needed = UNCONFIRMED
    certain = [Mass(mass.region, mass.evidence / needed) for mass in bright]
    strongest = _strongest(wet) + _strongest(certain)
    found = _union(strongest, nothing)
    near = dilate(found, ADJOINING_MM)
    core = nothing.copy()
    for mass, weighed in zip(bright, certain, strict=True):
        adjoins = mass.evidence > ADJOINING and near[mass.region].any()
        if weighed in strongest or (adjoins and view.inner[mass.region].mean() > 0.8):
            core |= with_limbs(view, uptake, mass.region)
    dead = erode(core, FADE_MM + 1) & (uptake < 1)
    return Tumor(found | core, core, core & ~dead, _most(wet + certain))


def _wet_masses(view: View, kinds: Mapping[str, str]) -> list[Mass]:
    """Each place is judged on the best sequence that measured it."""
    masses, unseen = [], view.inside.copy()
    for name in (name for name in WETTEST if name in kinds):
        new = unseen & ~np.isnan(view.data[name])
        if new.sum() > LEAST_SEEN * view.inside.sum():
            found = diffuse_masses(view, view.data[name], kinds[name])
            masses += [mass for mass in found if new[mass.region].any()]
            unseen &= ~new
    return masses


def _most(masses: list[Mass]) -> float:
    return max((mass.evidence for mass in masses), default=0.0)


def _strongest(masses: list[Mass]) -> list[Mass]:
    return [mass for mass in masses if mass.evidence >= max(1, SIBLING * _most(masses))]


def _union(masses: list[Mass], nothing: Array) -> Array:
    return np.logical_or.reduce([nothing, *(mass.region for mass in masses)])
