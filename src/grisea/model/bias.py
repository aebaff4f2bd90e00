"""The bias field: the log of a smooth gain on each channel."""

import numpy as np

from grisea.image import Array
from grisea.model.field import SmoothField

WAVELENGTH_MM = 60.0
# A field that has proved strong may also bend more. Stiffness is quoted for a field whose
# standard deviation is TYPICAL_SD, and a flat one counts as SLIGHT_SD so that it can get going.
TYPICAL_SD, SLIGHT_SD, YIELD = 0.04, 0.03, 1.5


def improve_bias(bias: SmoothField, nodes: Array, slopes: Array, stiffness: float) -> SmoothField:
    """One Gauss-Newton step, given each point's slope of the log-likelihood in its log-gain."""
    strength = np.hypot(bias.at(nodes).std(1), SLIGHT_SD).reshape(-1, 1, 1, 1)
    penalty = stiffness * (TYPICAL_SD / strength) ** YIELD * bias.frequency_squared**2
    return bias.moved(bias.newton_step(nodes, slopes, slopes**2, penalty))
