"""The one fitting loop: mixture, bias field and warp in turn, on a sample of the voxels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grisea.align import resample
from grisea.image import Array, Image, transform
from grisea.model import bias as bias_field
from grisea.model import warp as warp_field
from grisea.model.expectation import expect
from grisea.model.field import SmoothField
from grisea.model.mixture import Design, Mixture
from grisea.model.sample import Sample
from grisea.model.template import Template

# A fit has converged when its last round gained less than this many nats a point.
TOLERANCE = 0.01


@dataclass(frozen=True)
class Stage:
    rounds: int
    design: Design
    bias_stiffness: float
    warp_stiffness: float


@dataclass(frozen=True, eq=False)
class Fit:
    mixture: Mixture
    bias: SmoothField
    warp: SmoothField
    lattice: Image
    priors: Array  # classes x the sample's points, after the warp
    history: tuple[float, ...]  # the mean log-likelihood in each round

    @property
    def converged(self) -> bool:
        return abs(self.history[-1] - self.history[-2]) < TOLERANCE

    @cached_property
    def _fields(self) -> Array:
        return np.stack([*self.warp.values, *self.bias.values], -1)

    def at(self, points: Array) -> tuple[Array, Array]:
        """Where the warp takes 3 x N points of the template's world, and each channel's gain."""
        nodes = transform(np.linalg.inv(self.lattice.affine), points)
        fields = resample.sample(self._fields, nodes)
        return points + fields[:3], np.exp(fields[3:])


def fit(
    sample: Sample,
    values: Array,
    allowed: Array,
    template: Template,
    stages: Sequence[Stage],
    gauges: Array,
) -> Fit:
    """Fit channels x N `values`.

    `allowed` (classes x N) scales the priors by what is already known of each point. `gauges` is
    1 for the sources that are uniform enough to tell the bias, and 0 for the rest.
    """
    lattice = sample.lattice
    bias = SmoothField.zero(len(values), lattice, bias_field.WAVELENGTH_MM)
    flat = SmoothField.zero(3, lattice, warp_field.WAVELENGTH_MM)
    warp = warp_field.Warp.of(flat, sample, template)
    priors = warp.priors * allowed
    mixture = Mixture.start(stages[0].design, values, priors)
    history = []
    for stage in stages:
        if stage.design != mixture.design:
            mixture = mixture.with_design(stage.design)
        for _ in range(stage.rounds):
            corrected = values * np.exp(-bias.at(sample.nodes))
            mixture = mixture.updated(expect(mixture, corrected, priors).moments)
            expected = expect(mixture, corrected, priors, gauges=stage.design.shares @ gauges)
            each_point = np.log(np.einsum("cn,cn->n", priors, expected.likelihoods))
            history.append(float(each_point.mean(dtype=float)))
            mixture = mixture.updated(expected.moments)
            bias = bias_field.improve_bias(
                bias, sample.nodes, expected.gain_slopes, stage.bias_stiffness
            )
            warp = warp_field.improve_warp(
                warp, sample, template, expected.likelihoods * allowed, stage.warp_stiffness
            )
            priors = warp.priors * allowed
    return Fit(mixture, bias, warp.field, lattice, priors, tuple(history))
