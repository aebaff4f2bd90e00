"""Fitting an iterated rule: where to start, and when to stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.image import Array

from .checks import as_starts, check_count
from .cloud import Cloud, draw
from .rule import Fit, IteratedRule
from .tiles import squared_distances

R = TypeVar("R", bound=IteratedRule)

RESTARTS = 10
# Restarts only have to find the right valley, so they run briefly and on few points.
TRIAL_POINTS_PER_CLUSTER = 1024
TRIAL_TOLERANCE = 3e-4
TRIAL_ITERATIONS = 60


@dataclass(frozen=True)
class Descent:
    """The settings that k-means, EM and fuzzy c-means share."""

    k: int
    starts: ArrayLike | None
    restarts: int
    seed: int
    tolerance: float
    max_iterations: int

    def __post_init__(self) -> None:
        check_count("restarts", self.restarts)
        check_count("max_iterations", self.max_iterations)
        if not self.tolerance >= 0:
            raise InputError(f"tolerance must be 0 or more, not {self.tolerance!r}.")

    def fit(self, cloud: Cloud, rule_at: Callable[[Cloud, Array], R]) -> Fit[R]:
        """Descend from the rule that `rule_at` makes of the starts, or from the best restart."""
        if self.starts is not None:
            rule = rule_at(cloud, as_starts(self.starts, self.k, cloud.points.shape[1]))
            return _iterate(rule, cloud, self.tolerance, self.max_iterations)
        fit = _iterate(self._best_trial(cloud, rule_at), cloud, self.tolerance, self.max_iterations)
        return replace(fit, rule=fit.rule.reordered(np.argsort(fit.rule.centers[:, 0])))

    def _best_trial(self, cloud: Cloud, rule_at: Callable[[Cloud, Array], R]) -> R:
        few = cloud.summary(TRIAL_POINTS_PER_CLUSTER * self.k, self.seed)
        few = few if len(few) >= self.k else cloud
        random = np.random.default_rng(self.seed)
        # Starts that seek out far points find small clusters; those that do not split large ones.
        starts = [_spread_out(few, self.k, random, 1 - i % 2) for i in range(self.restarts)]
        trials = [
            _iterate(rule_at(few, s), few, TRIAL_TOLERANCE, TRIAL_ITERATIONS).rule for s in starts
        ]
        return min(trials, key=lambda rule: rule.sweep(cloud).objective)


def _spread_out(cloud: Cloud, k: int, random: np.random.Generator, power: int) -> Array:
    """Draw distinct points, by squared distance from the earlier ones to `power` (1: k-means++)."""
    columns = np.ascontiguousarray(cloud.points.T)
    chosen = [draw(cloud.weights, random.random())]
    nearest = np.full(len(cloud), np.inf)
    while len(chosen) < k:
        nearest = np.minimum(nearest, squared_distances(columns, cloud.points[chosen[-1:]])[0])
        chosen.append(draw(cloud.weights * (nearest > 0) * nearest**power, random.random()))
    return cloud.points[chosen]


def _iterate(rule: R, cloud: Cloud, tolerance: float, max_iterations: int) -> Fit[R]:
    before = math.inf
    for iteration in range(1, max_iterations + 1):
        sweep = rule.sweep(cloud)
        rule = rule.updated(sweep.sums)
        if rule.settled(before, sweep.objective, tolerance):
            return Fit(rule, iteration, True)
        before = sweep.objective
    return Fit(rule, max_iterations, False)
