"""How bright healthy tissue is at each place in a slice, and how much it varies."""

from dataclasses import dataclass

import numpy as np

from grisea.filters.classical import MAD_TO_SD
from grisea.image import Array

from .view import View, smoothed_within

DENOISE_MM = 1.0
SAMPLE_MM = 2
# A tumour may fill half of the brain, but healthy tissue is still the densest this share of it.
DENSEST = 0.3
ROUNDS = 8
OUTLIER = 3.0  # spreads: pixels further from the level have no say in it
LEAST_SPREAD = 0.05  # of the level: grey and white matter differ by this much in any sequence
# The shading is quadratic in units of this length. Its terms cost, lest it follow a tumour.
FIELD_MM = 70.0
COSTS = (0, 0.02, 0.02, 0.03, 0.03, 0.03)
# At this blur, healthy sides differ by less than this ratio. Shading can make one whole side
# brighter, so at most this share of the brain is suspected for it.
LOPSIDED_MM, LOPSIDED, LOPSIDED_SHARE = 4.0, 1.1, 0.25


@dataclass(frozen=True, eq=False)
class Contrast:
    """A sequence against its healthy tissue."""

    level: Array
    excess: Array  # beyond the level on the tumour's side, as a share of it; 0 if not measured
    spread: float  # of healthy tissue's excess
    healthy: Array  # the pixels that were fitted


def contrast(view: View, data: Array, sign: int, suspect: Array | None = None) -> Contrast:
    """`sign` is 1 where a tumour is bright, and -1 where it is dark.

    What is `suspect` has no say; by default, that is whatever outdoes the other side.
    """
    known = ~np.isnan(data)
    seen = view.inside & known
    smooth = np.where(
        seen, smoothed_within(data, seen, DENOISE_MM), smoothed_within(data, known, DENOISE_MM)
    )
    healthy = seen & (smooth > 0)
    for wish in (view.inner, ~(_lopsided(view, data, sign) if suspect is None else suspect)):
        if np.count_nonzero(healthy & wish) > DENSEST * np.count_nonzero(healthy):
            healthy &= wish
    level, spread = _fit(smooth, healthy, sign)
    return Contrast(level, np.where(known, sign * (smooth / level - 1), 0), spread, healthy)


def _fit(data: Array, healthy: Array, sign: int) -> tuple[Array, float]:
    """Tukey's robust regression of the logarithm, from its mode."""
    places = np.argwhere(healthy)[:: SAMPLE_MM**2]
    center = places.mean(0)
    logs = np.log(data[tuple(places.T)])
    terms = np.array(np.broadcast_arrays(*_terms(*((places - center) / FIELD_MM).T)))
    fit, spread = np.r_[_mode(logs), np.zeros(len(terms) - 1)], LEAST_SPREAD
    for _ in range(ROUNDS):
        errors = sign * (logs - fit @ terms)
        weights = np.maximum(1 - (errors / (OUTLIER * spread)) ** 2, 0) ** 2
        weighted = terms * (weights / weights.sum())
        fit = np.linalg.solve(weighted @ terms.T + np.diag(COSTS), weighted @ logs)
        beyond = np.r_[0, errors[(weights > 0) & (errors > 0)]]
        spread = max(MAD_TO_SD * float(np.median(beyond)), LEAST_SPREAD)
    x, y = ((np.arange(n) - c) / FIELD_MM for n, c in zip(data.shape, center, strict=True))
    field = sum(a * term for a, term in zip(fit, _terms(x[:, None], y), strict=True))
    return np.exp(field, dtype=np.float32), spread


def _terms(x: Array, y: Array) -> list[Array]:
    return [np.ones(1), x, y, x * x, x * y, y * y]


def _mode(values: Array) -> float:
    ranked, count = np.sort(values), int(DENSEST * len(values))
    first = np.argmin(ranked[count:] - ranked[: len(ranked) - count])
    return float(ranked[first + count // 2])


def _lopsided(view: View, data: Array, sign: int) -> Array:
    solid = view.inner & (data > 0)
    if view.mirror is None or not solid.any():
        return np.zeros_like(solid)
    solid &= data > np.median(data[solid]) / 2
    logs = sign * np.log(smoothed_within(data, solid, LOPSIDED_MM) + 1e-30)
    lead = np.where(solid & view.mirror.reflect(solid), logs - view.mirror.reflect(logs), 0)
    return lead > max(np.log(LOPSIDED), np.quantile(lead[solid], 1 - LOPSIDED_SHARE))
