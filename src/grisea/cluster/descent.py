"""Fitting an iterated rule: where to start, and when to stop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle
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
# A small sample can favour the wrong one of two close valleys; a few steps on all points tell.
FINALISTS, FINAL_TOLERANCE, FINAL_ITERATIONS = 4, 3e-5, 40
SAME_VALLEY = 0.15  # every center within this many standard deviations of the other rule's


@dataclass(frozen=True)
class Descent:
    """The settings that k-means, EM and fuzzy c-means share."""

    k: int
    starts: ArrayLike | None
    restarts: int
    seed: int
    tolerance: float
    max_iterations: int
    thorough: bool = False  # each restart has a sample of its own, and the best few race on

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
        samples = [self._few(cloud, i) for i in range(self.restarts if self.thorough else 1)]
        random, trials = np.random.default_rng(self.seed), []
        for i, few in zip(range(self.restarts), cycle(samples)):
            # Starts that seek out far points find small clusters; the others split large ones.
            rule = rule_at(few, _spread_out(few, self.k, random, 1 - i % 2))
            trials.append(_iterate(rule, few, TRIAL_TOLERANCE, TRIAL_ITERATIONS).rule)

        def objective(rule: R) -> float:
            return rule.sweep(cloud).objective

        trials.sort(key=objective)
        if not self.thorough:
            return trials[0]
        finalists = _unlike(trials, cloud)[:FINALISTS]
        finals = [_iterate(r, cloud, FINAL_TOLERANCE, FINAL_ITERATIONS) for r in finalists]
        return min((fit.rule for fit in finals), key=objective)

    def _few(self, cloud: Cloud, number: int) -> Cloud:
        few = cloud.summary(TRIAL_POINTS_PER_CLUSTER * self.k, self.seed + number)
        return few if len(few) >= self.k else cloud


def _unlike(rules: list[R], cloud: Cloud) -> list[R]:
    """Without the rules that lie in the same valley as an earlier one."""
    reach = SAME_VALLEY**2 * cloud.covariance().trace()
    kept: list[R] = []
    for rule in rules:
        apart = (((rule.centers[:, None] - other.centers) ** 2).sum(2) for other in kept)
        if all(max(each.min(0).max(), each.min(1).max()) > reach for each in apart):
            kept.append(rule)
    return kept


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
