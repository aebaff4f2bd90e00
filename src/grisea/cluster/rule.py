"""What the methods share: a rule that labels points."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from grisea.image import Array
from grisea.parallel import in_blocks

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

    def updated(self, sums: Array) -> Self:
        return replace(self, centers=self.moved_centers(sums))

    def settled(self, before: float, after: float, tolerance: float) -> bool:
        return before - after <= tolerance * after

    def reordered(self, order: Array) -> Self:
        return replace(self, centers=self.centers[order])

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
