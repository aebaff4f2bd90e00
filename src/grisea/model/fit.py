"""The one fitting loop: mixture, bias field and warp in turn, on a sample of the voxels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grisea.align import resample
from grisea.image import Array, transform
from grisea.model import bias as bias_field
from grisea.model import warp as warp_field
from grisea.model.expectation import Expectation, expect
from grisea.model.field import SmoothField
from grisea.model.mixture import Design, Mixture
from grisea.model.sample import Sample
from grisea.model.template import Template

# A fit has converged when its last step gained less than this many nats a point and channel.
TOLERANCE = 0.01


@dataclass(frozen=True)
class Stage:
    rounds: int  # each ends with a step of the warp, which costs the most
    intensity_steps: int  # in each round
    bias_smoothness_mm: float
    warp_stiffness: float


@dataclass(frozen=True, eq=False)
class Problem:
    sample: Sample
    values: Array  # channels x N
    template: Template
    allowed: Array  # classes x N: factors on the priors, for what is already known of each point
    gauges: Array  # 1 for the sources that are uniform enough to tell the bias, else 0
    steering: Array | None = None  # True at the points that may move the warp; None for all


@dataclass(frozen=True, eq=False)
class Parameters:
    """What a fit has estimated, which is small enough to keep for a cohort and to send about."""

    mixture: Mixture
    bias: SmoothField
    warp: SmoothField


@dataclass(frozen=True, eq=False)
class Fit:
    problem: Problem
    mixture: Mixture
    bias: SmoothField
    warp: warp_field.Warp
    history: tuple[float, ...] = ()  # the mean log-likelihood at each intensity step

    @classmethod
    def start(cls, problem: Problem, design: Design) -> "Fit":
        sample, values = problem.sample, problem.values
        flat = SmoothField.zero(3, sample.lattice, warp_field.WAVELENGTH_MM)
        warp = warp_field.Warp.of(flat, sample, problem.template)
        bias = SmoothField.zero(len(values), sample.lattice, bias_field.WAVELENGTH_MM)
        return cls(
            problem, Mixture.start(design, values, warp.priors * problem.allowed), bias, warp
        )

    @classmethod
    def resume(cls, problem: Problem, earlier: Parameters) -> "Fit":
        """The template may be another, and the lattice a finer one over the same box."""
        shape = problem.sample.lattice.shape
        warp = warp_field.Warp.of(earlier.warp.on(shape), problem.sample, problem.template)
        return cls(problem, earlier.mixture, earlier.bias.on(shape), warp)

    @property
    def parameters(self) -> Parameters:
        return Parameters(self.mixture, replace(self.bias), replace(self.warp.field))  # no caches

    @property
    def converged(self) -> bool:
        return abs(self.history[-1] - self.history[-2]) < TOLERANCE * len(self.problem.values)

    @cached_property
    def priors(self) -> Array:
        return self.warp.priors * self.problem.allowed

    @cached_property
    def corrected(self) -> Array:
        return self.problem.values * np.exp(-self.bias.at(self.problem.sample.nodes))

    @cached_property
    def expected(self) -> Expectation:
        return expect(self.mixture, self.corrected, self.priors)

    @cached_property
    def posteriors(self) -> Array:
        joint = self.priors * self.expected.likelihoods
        return joint / joint.sum(0)

    @cached_property
    def _fields(self) -> Array:
        return np.stack([*self.warp.field.values, *self.bias.values], -1)

    def at(self, points: Array) -> tuple[Array, Array]:
        """Where the warp takes 3 x N points of the template's world, and each channel's gain."""
        nodes = transform(np.linalg.inv(self.problem.sample.lattice.affine), points)
        fields = resample.sample(self._fields, nodes)
        return points + fields[:3], np.exp(fields[3:])


def improve(fit: Fit, stages: Sequence[Stage]) -> Fit:
    for stage in stages:
        for _ in range(stage.rounds):
            for _ in range(stage.intensity_steps):
                fit = _intensity_step(fit, stage.bias_smoothness_mm)
            fit = _warp_step(fit, stage.warp_stiffness)
    return fit


def _intensity_step(fit: Fit, smoothness_mm: float) -> Fit:
    """Two steps of the mixture and one of the bias."""
    mixture = fit.mixture.updated(fit.expected.moments)
    gauges = mixture.design.shares @ fit.problem.gauges
    expected = expect(mixture, fit.corrected, fit.priors, gauges=gauges)
    score = np.log(np.einsum("cn,cn->n", fit.priors, expected.likelihoods)).mean(dtype=float)
    nodes = fit.problem.sample.nodes
    return replace(
        fit,
        mixture=mixture.updated(expected.moments),
        bias=bias_field.improve_bias(fit.bias, nodes, expected.gain_slopes, smoothness_mm),
        history=(*fit.history, float(score)),
    )


def _warp_step(fit: Fit, stiffness: float) -> Fit:
    problem = fit.problem
    likelihoods = fit.expected.likelihoods * problem.allowed
    if problem.steering is not None:
        likelihoods[:, ~problem.steering] = 1
    warp = warp_field.improve_warp(
        fit.warp, problem.sample, problem.template, likelihoods, stiffness
    )
    return replace(fit, warp=warp)
