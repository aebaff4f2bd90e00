"""Arithmetic that vectorises inside kernels.

Numba's cache does not notice an edit here: delete the callers' `__pycache__` after one.
"""

import numpy as np

from grisea.parallel import kernel

F = np.float32


@kernel
def exp(x: float) -> np.float32:
    """e^x in float32, within 0.01 % for -15 < x < 15, and never below e^-40 (no denormals).

    It is the 64th power of a short series for e^(x/64).
    """
    t = max(F(x), F(-40)) * F(1 / 64)
    y = F(1) + t * (F(1) + t * (F(1 / 2) + t * (F(1 / 6) + t * (F(1 / 24) + t * F(1 / 120)))))
    for _ in range(6):
        y *= y
    return y
