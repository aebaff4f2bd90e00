"""The warp: a smooth, invertible displacement in the template's world, in mm.

With two components in place of three, it moves points within their slices.
"""

from dataclasses import dataclass

import numpy as np

from grisea.image import Array
from grisea.model.field import SmoothField
from grisea.model.sample import Sample
from grisea.model.template import Template
from grisea.parallel import in_columns, together

WAVELENGTH_MM = 18.0
# Stretching costs as much as bending at a wavelength of 115 mm, and holds the longest waves.
STRETCH_PER_MM2 = 0.003
# No step may squeeze any place below this share of its volume, so the warp never folds.
MIN_JACOBIAN = 0.05


@dataclass(frozen=True, eq=False)
class Warp:
    field: SmoothField
    points: Array  # where it takes the sample's points
    priors: Array  # the template's there, classes x N

    @classmethod
    def of(cls, field: SmoothField, sample: Sample, template: Template) -> "Warp":
        points = sample.points.copy()
        points[: len(field.values)] += field.at(sample.nodes)
        return cls(field, points, in_columns(template.priors_at, points))


def improve_warp(
    warp: Warp, sample: Sample, template: Template, likelihoods: Array, stiffness: float
) -> Warp:
    """One Gauss-Newton step, shortened until it explains the likelihoods better without folding."""
    field = warp.field
    penalty = stiffness * field.frequency_squared * (field.frequency_squared + STRETCH_PER_MM2)

    def score(trial: Warp) -> float:
        each_point = np.log(np.einsum("cn,cn->n", trial.priors, likelihoods))
        return each_point.sum(dtype=float) - trial.field.energy(penalty)

    def step() -> Array:
        gradient = in_columns(template.pull, warp.points, likelihoods)[: len(field.values)]
        size = np.abs(gradient)  # a diagonal stand-in for the gradient's outer product
        return field.newton_step(sample.nodes, gradient, 0.5 * size * size.sum(0), penalty)

    def attempt(moved: SmoothField) -> Warp | None:
        displacement = moved.values / sample.lattice.voxel_mm[0].item()
        trial, squeeze = together(
            lambda: Warp.of(moved, sample, template), lambda: jacobians(displacement).min()
        )
        return trial if squeeze > MIN_JACOBIAN and score(trial) > before else None

    change, before = together(step, lambda: score(warp))
    trials = (attempt(field.moved(length * change)) for length in (1, 0.5, 0.25))
    return next(filter(None, trials), warp)


def jacobians(displacement: Array) -> Array:
    """The local change of volume, for (2 or 3) x X x Y x Z displacements in units of their grid."""
    if len(displacement) == 2:
        a, b = np.diff(displacement[:, :, :-1], axis=1), np.diff(displacement[:, :-1], axis=2)
        return (1 + a[0]) * (1 + b[1]) - a[1] * b[0]
    here = displacement[:, :-1, :-1, :-1]
    a = displacement[:, 1:, :-1, :-1] - here
    b = displacement[:, :-1, 1:, :-1] - here
    c = displacement[:, :-1, :-1, 1:] - here
    a[0] += 1
    b[1] += 1
    c[2] += 1
    return np.sum([a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3)], 0)
