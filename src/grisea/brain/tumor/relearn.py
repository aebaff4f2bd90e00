"""A second opinion on a region, from all the sequences at once.

A threshold on one sign drafts the region. What lies in the draft and what lies around it then get
a mixture each, learned from this scan alone. A generous draft shrinks to the visible edge, since
the healthy tissue in it is commoner outside.
"""

import numpy as np

from grisea.filters.smooth import blur
from grisea.image import Array
from grisea.model.expectation import expect
from grisea.model.mixture import Design, Mixture

# The surroundings: where the draft fills this share of a neighbourhood of this width.
AROUND, AROUND_MM = 0.02, 5.0
SOURCES, STEPS, POINTS = 4, 8, 12_000  # on each side; of EM; and those that it looks at
MAX_ODDS = 3.0  # in nats, so that no voxel outvotes its neighbours


def log_odds(draft: Array, values: Array, allowed: Array, voxel_mm: Array) -> Array:
    """Of belonging with the draft. `values` is channels x the grid, and NaN where missing."""
    odds = np.full(draft.shape, -MAX_ODDS, np.float32)
    near = (draft | (blur(draft, AROUND_MM / voxel_mm) > AROUND)) & allowed
    points, some = values[:, near], np.s_[:: max(np.count_nonzero(near) // POINTS, 1)]
    points = points[~np.isnan(points[:, some]).all(1)]
    sample, inside = np.ascontiguousarray(points[:, some]), draft[near][some]
    sides = np.array([inside, ~inside], np.float32) + np.float32(1e-9)
    mixture = Mixture.start(Design((0,) * SOURCES + (1,) * SOURCES), sample, sides)
    for _ in range(STEPS):
        mixture = mixture.updated(expect(mixture, sample, sides).moments)
    even = np.full((2, points.shape[1]), 0.5, np.float32)
    within, around = expect(mixture, points, even).likelihoods
    odds[near] = np.log(within / around).clip(-MAX_ODDS, MAX_ODDS)
    return odds
