"""The bias field: the log of a smooth gain on each channel."""

from dataclasses import replace

import numpy as np

from grisea.image import Array
from grisea.model.field import SmoothField

WAVELENGTH_MM = 60.0
# A field that has proved strong may also bend more. Smoothness is quoted for a field whose
# standard deviation is TYPICAL_SD, and a flat one counts as SLIGHT_SD so that it can get going.
TYPICAL_SD, SLIGHT_SD, YIELD = 0.04, 0.03, 3
# No step changes the log-gain by more than this anywhere, however little the data hold it.
MAX_STEP = 0.5


def improve_bias(
    bias: SmoothField, nodes: Array, slopes: Array, smoothness_mm: float
) -> SmoothField:
    """One Gauss-Newton step, given each point's slope of the log-likelihood in its log-gain.

    The penalty on bending is in proportion to the data's own pull, so the field is as smooth for
    a clean scan as for a noisy one.
    """
    curvature = slopes**2
    strength = np.hypot(bias.at(nodes).std(1), SLIGHT_SD)
    stiffness = smoothness_mm**4 * curvature.mean(1) * (TYPICAL_SD / strength) ** YIELD + 1
    penalty = stiffness.reshape(-1, 1, 1, 1) * bias.frequency_squared**2
    step = bias.newton_step(nodes, slopes, curvature, penalty)
    reach = np.abs(replace(bias, coefficients=step).values).max((1, 2, 3), keepdims=True)
    return bias.moved(step / np.maximum(reach / MAX_STEP, 1))
