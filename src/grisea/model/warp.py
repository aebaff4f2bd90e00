"""The warp: a smooth, invertible displacement in the template's world, in mm."""

import numpy as np

from grisea.image import Array
from grisea.model.field import SmoothField
from grisea.model.sample import Sample
from grisea.model.template import Template

WAVELENGTH_MM = 18.0
# Stretching costs as much as bending at a wavelength of 115 mm, and holds the longest waves.
STRETCH_PER_MM2 = 0.003
# No step may squeeze any place below this share of its volume, so the warp never folds.
MIN_JACOBIAN = 0.05


def improve_warp(
    warp: SmoothField, sample: Sample, template: Template, likelihoods: Array, stiffness: float
) -> SmoothField:
    """One Gauss-Newton step, shortened until it explains the likelihoods better without folding."""
    penalty = stiffness * warp.frequency_squared * (warp.frequency_squared + STRETCH_PER_MM2)

    def score(field: SmoothField) -> tuple[float, Array]:
        value, gradient = template.explains(sample.points + field.at(sample.nodes), likelihoods)
        return value - field.energy(penalty), gradient

    value, gradient = score(warp)
    size = np.abs(gradient)  # a diagonal stand-in for the gradient's outer product
    step = warp.newton_step(sample.nodes, gradient, 0.5 * size * size.sum(0), penalty)
    for length in (1, 0.5, 0.25):
        trial = warp.moved(length * step)
        squeeze = jacobians(trial.values / sample.lattice.voxel_mm[0].item()).min()
        if squeeze > MIN_JACOBIAN and score(trial)[0] > value:
            return trial
    return warp


def jacobians(displacement: Array) -> Array:
    """The local change of volume, for 3 x X x Y x Z displacements in units of their grid."""
    here = displacement[:, :-1, :-1, :-1]
    a = displacement[:, 1:, :-1, :-1] - here
    b = displacement[:, :-1, 1:, :-1] - here
    c = displacement[:, :-1, :-1, 1:] - here
    a[0] += 1
    b[1] += 1
    c[2] += 1
    return np.sum([a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3)], 0)
