"""The affine transform that puts a template on a scan, whatever the scan's contrast."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from grisea.align.linear import RADIUS_MM, compose, maximize, mutual_information
from grisea.align.resample import sample, sample_with_gradient
from grisea.filters.smooth import blur
from grisea.image import Array, Image, indices, transform
from grisea.model.template import Template
from grisea.parallel import each

BINS = 20
# Spacing in mm, points compared, starts still in the race, and degrees of freedom.
LEVELS = ((8.0, 2_500, None, 9), (6.0, 8_000, 5, 12), (4.0, 25_000, 1, 12))
FINEST_MM = LEVELS[-1][0]
# Nats lost per squared log-zoom or shear: enough to hold a slab, too little to bend a whole head.
STIFFNESS = np.repeat([0, 0, 1, 3], 3) / RADIUS_MM**2
# The outline of any object is informative, so a template can match it with the wrong layer: a whole
# small head as a brain. Starts are therefore also judged by the classes inside, at this weight.
INNER_WEIGHT = 5.0


def place(image: Image, template: Template, starts: Sequence[Array], inner: slice) -> Array:
    """Improve each start (world to template), and keep the one that best explains the scan.

    `image` has been shrunk to FINEST_MM, and `inner` picks the classes inside the object. Zooms
    and turns are about the origin of the template's world, which should be near its middle.
    """
    classes = template.classes_first(FINEST_MM)
    race = [_Candidate(start, np.zeros(9)) for start in starts]
    levels = each(lambda level: _Level.of(image, classes, *level[:2]), LEVELS)
    for level, (spacing_mm, _, survivors, dof) in zip(levels, LEVELS, strict=True):
        improve = partial(level.improve, dof=dof, tolerance_mm=spacing_mm**2 / 120, inner=inner)
        race = sorted(each(improve, race[:survivors]), key=lambda candidate: -candidate.merit)
    return compose(race[0].parameters) @ race[0].start


@dataclass(frozen=True, eq=False)
class _Candidate:
    start: Array
    parameters: Array  # of the transform that follows the start
    merit: float = 0.0


@dataclass(frozen=True, eq=False)
class _Level:
    points: Array
    bins: Array
    priors: Image

    @classmethod
    def of(cls, image: Image, classes: Image, spacing_mm: float, count: int) -> "_Level":
        extra_mm = 0.5 * np.sqrt(spacing_mm**2 - FINEST_MM**2)
        scan = Image(blur(image.data, extra_mm / image.voxel_mm), image.affine)
        priors = np.moveaxis(blur(classes.data, 0.5 * spacing_mm / classes.voxel_mm), 0, 3)
        return cls(*_cloud(scan, count), Image(np.ascontiguousarray(priors), classes.affine))

    def improve(self, one: _Candidate, dof: int, tolerance_mm: float, inner: slice) -> _Candidate:
        points = transform(one.start, self.points)
        first = np.pad(one.parameters, (0, dof - len(one.parameters)))
        best, value = maximize(self._score, points, compose, first, tolerance_mm, STIFFNESS[:dof])
        joint = self._joint(transform(compose(best), points))[inner] + 1e-9
        inner_value = joint.sum() / len(self.bins) * mutual_information(joint)[0]
        return _Candidate(one.start, best, value + INNER_WEIGHT * inner_value)

    def _joint(self, points: Array) -> Array:
        voxels = transform(np.linalg.inv(self.priors.affine), points)
        return (sample(self.priors.data, voxels) @ self.bins).astype(float)

    def _score(self, points: Array) -> tuple[float, Array]:
        value, pointwise = mutual_information(self._joint(points))
        to_voxels, weights = np.linalg.inv(self.priors.affine), (self.bins @ pointwise.T).T
        gradient = sample_with_gradient(self.priors.data, transform(to_voxels, points), weights)[1]
        return value, to_voxels[:3, :3].T.astype(np.float32) @ gradient


def _cloud(image: Image, count: int) -> tuple[Array, Array]:
    """World points on and around the object, and their intensity bins as N x BINS weights."""
    solid = image.data >= 0.5 * image.data.mean()
    near = np.flatnonzero(blur(solid, 8 / image.voxel_mm) > 0.05)
    chosen = np.sort(np.random.default_rng(0).permutation(near)[:count])
    values = image.data.ravel()[chosen]
    low, high = np.percentile(values, [1, 98])
    position = np.clip((values - low) / max(high - low, 1e-20), 0, 1) * (BINS - 1)
    bins = np.maximum(1 - np.abs(position[:, None] - np.arange(BINS)), 0).astype(np.float32)
    return transform(image.affine, indices(chosen, image.shape)), bins
