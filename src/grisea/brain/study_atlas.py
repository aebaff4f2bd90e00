"""A study's own atlas. It starts from the bundled one and stays in ICBM152 space."""

from dataclasses import dataclass, replace

import numpy as np

from grisea.brain import quality
from grisea.brain.atlas import FULL, INSIDE, Tissue, Zone, load_atlas
from grisea.brain.fitting import FINE, fit_head, problem_of
from grisea.brain.head import Head
from grisea.errors import InputError
from grisea.image import Array, Image
from grisea.model.fit import Parameters, Problem, Stage
from grisea.model.learning import Level
from grisea.model.sample import Sample
from grisea.model.template import Template

MAP_NAMES = tuple(each.name for each in (*Tissue, *Zone))
LEVELS = (Level(3.0, 1.5, 4, Stage(1, 1, FINE[-1].bias_smoothness_mm, FINE[-1].warp_stiffness)),)
# The bundled atlas counts as this many scans, so that a few cannot print their own folds on it.
ANCHOR_SCANS = 4.0


@dataclass(frozen=True, eq=False)
class Member:
    """What the learner keeps of a head, once the bundled atlas has been fitted to it."""

    sample: Sample
    values: Array
    unmasked: Array | None
    fitted: Parameters

    @classmethod
    def of(cls, head: Head) -> "Member":
        fitted = fit_head(head)
        for warning in quality.fit_warnings(quality.assess(fitted)):
            if warning.name == "poor-fit":
                raise InputError(warning.message)
        problem = fitted.fit.problem
        unmasked = (
            None if head.given_mask is None else head.given_mask.ravel()[problem.sample.voxels]
        )
        return cls(problem.sample, problem.values, unmasked, fitted.fit.parameters)

    def problem(self, template: Template, spacing_mm: float) -> Problem:
        return problem_of(self.sample, self.values, template, self.unmasked)

    def start(self, problem: Problem) -> Parameters:
        return self.fitted


def finished(learned: Template) -> Image:
    """Maps from 0 to 1. The skull and all beyond it stay the bundled ones: stripped scans would
    otherwise teach that there is none."""
    maps = load_atlas().maps.data.astype(np.float32)
    inside = learned.maps.data[..., INSIDE]
    scale = maps[..., INSIDE].sum(3, keepdims=True) / (inside.sum(3, keepdims=True) + 1e-6)
    maps[..., INSIDE] = np.rint(inside * scale)
    return Image(maps / np.float32(FULL), learned.maps.affine)


def as_atlas(maps: Image) -> Template:
    stored = np.rint(FULL * maps.data.clip(0, 1)).astype(np.uint8)
    return replace(load_atlas(), maps=Image(stored, maps.affine))
