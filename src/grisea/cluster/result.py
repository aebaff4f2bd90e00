"""The result of every clustering method."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from grisea.image import Array

from .checks import as_points
from .cloud import Cloud
from .rule import Fit, Rule


@dataclass(frozen=True, eq=False)
class Clustering:
    """K clusters of N points in D dimensions. A cluster's index says nothing of its tissue."""

    centers: Array  # K x D
    labels: Array  # N, int32 from 0 to K - 1
    memberships: Array | None  # N x K, each row summing to 1 (gmm and fcm)
    objective: float  # the weighted mean over all points of what the method minimises
    iterations: int
    converged: bool
    _rule: Rule = field(repr=False)
    covariances: Array | None = None  # K x D x D (gmm)
    proportions: Array | None = None  # K (gmm)
    bandwidth: float | None = None  # the kernel's standard deviation (meanshift)

    def predict(self, points: ArrayLike) -> Array:
        """The labels of other points, by the rule that gave `labels`."""
        return self._rule.sweep(Cloud(as_points(points, columns=self.centers.shape[1]))).labels


def label_all(cloud: Cloud, fit: Fit[Rule], **details: Any) -> Clustering:
    """Apply a fitted rule to every point."""
    sweep = fit.rule.sweep(cloud)
    return Clustering(
        centers=fit.rule.centers.copy(),
        labels=sweep.labels,
        memberships=sweep.shares.T if fit.rule.soft else None,
        objective=sweep.objective,
        iterations=fit.iterations,
        converged=fit.converged,
        _rule=fit.rule,
        **details,
    )
