"""What the methods share: a rule that labels points, and the loop that improves it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from grisea.errors import InputError
from grisea.image import Array
from grisea.parallel import in_blocks

from .checks import check_count
from .cloud import Cloud

BLOCK = 2**16  # points per task: enough work to repay handing it to a thread


class Sweep(NamedTuple):
    """What one pass over a cloud finds."""

    labels: Array
    shares: Array  # K x N, or 0 x N for a hard rule
    objective: float  # per unit of weight
    sums: Array  # what the rule's update needs, a row per cluster


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    """A way to label any point."""

    centers: Array  # K x D float32
    soft: ClassVar[bool] = False

    @abstractmethod
    def block(self, start: int, stop: int, *arrays: Array) -> tuple[float, Array]:
        """Given points, weights, labels and shares, fill a block; return its cost and sums."""

    def sweep(self, cloud: Cloud) -> Sweep:
        labels = np.empty(len(cloud), np.int32)
        shares = np.empty((len(self.centers) * self.soft, len(cloud)), np.float32)
        arrays = cloud.points, cloud.weights, labels, shares
        costs, sums = zip(*in_blocks(self.block, len(cloud), BLOCK, *arrays), strict=True)
        return Sweep(labels, shares, sum(costs) / cloud.mass, sum(sums[1:], sums[0]))


class IteratedRule(Rule):
    """A rule that a sweep's sums improve."""

    @abstractmethod
    def updated(self, sums: Array) -> Self: ...

    def settled(self, before: float, after: float, tolerance: float) -> bool:
        return before - after <= tolerance * after

    def moved_centers(self, sums: Array) -> Array:
        """The means, from the sums of `add_moments`. A cluster without points stays put."""
        columns = self.centers.shape[1]
        steps = sums[:, :columns] / np.maximum(sums[:, columns, None], 1e-300)
        return (self.centers + steps).astype(np.float32)


R = TypeVar("R", bound=Rule, covariant=True)


@dataclass(frozen=True)
class Fit(Generic[R]):
    rule: R
    iterations: int
    converged: bool
    objective: float = math.nan  # on the points that were fitted


def iterate(rule: Any, cloud: Cloud, tolerance: float, max_iterations: int) -> Fit[Any]:
    """Sweep and update an `IteratedRule` until its objective stops falling."""
    check_count("max_iterations", max_iterations)
    if not tolerance >= 0:
        raise InputError(f"tolerance must be 0 or more, not {tolerance!r}.")
    before = math.inf
    for iteration in range(1, max_iterations + 1):
        sweep = rule.sweep(cloud)
        rule = rule.updated(sweep.sums)
        if rule.settled(before, sweep.objective, tolerance):
            return Fit(rule, iteration, True, sweep.objective)
        before = sweep.objective
    return Fit(rule, max_iterations, False, before)
