"""The mean of a few subjects' scores, with its Student-t confidence interval."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError


@dataclass(frozen=True)
class Interval:
    """`mean` +/- `half_width`, from `count` values."""

    mean: float
    half_width: float
    count: int


def t_interval(values: ArrayLike, confidence: float = 0.99) -> Interval:
    """NaN and None mark missing values. The width needs two values, the mean one, or is NaN."""
    from scipy.special import stdtrit

    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.99, not {confidence}.")
    scores = np.asarray(values, float)
    scores = scores[~np.isnan(scores)]
    count = len(scores)
    mean = float(scores.mean()) if count else math.nan
    if count < 2 or not math.isfinite(mean):
        return Interval(mean, math.nan, count)
    standard_error = scores.std(ddof=1) / math.sqrt(count)
    return Interval(mean, float(stdtrit(count - 1, (1 + confidence) / 2) * standard_error), count)
