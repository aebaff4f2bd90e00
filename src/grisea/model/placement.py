"""The affine transform that puts a template on a scan, whatever the scan's contrast."""

from collections.abc import Sequence

import numpy as np

from grisea.align.linear import RADIUS_MM, Score, compose, maximize, mutual_information
from grisea.align.resample import sample, sample_with_gradient
from grisea.filters.smooth import blur
from grisea.image import Array, Image, transform
from grisea.model.template import Template

BINS = 20
# Spacing in mm, how many points are compared, and how many of the starts are still in the race.
LEVELS = ((8.0, 2_500, 1000), (6.0, 8_000, 5), (4.0, 25_000, 1))
FINEST_MM = LEVELS[-1][0]
# Nats lost per squared log-zoom or shear: enough to hold a slab, too little to bend a whole head.
RIGIDITY = 1.0
# The outline of any object is informative, so a template can match it with the wrong layer: a whole
# small head as a brain. Starts are therefore also judged by the classes inside, at this weight.
INNER_WEIGHT = 5.0


def place(image: Image, template: Template, starts: Sequence[Array], inner: slice) -> Array:
    """Improve each start (world to template), and keep the one that best explains the scan.

    `image` has been shrunk to FINEST_MM. Zooms and turns are about the origin of the
    template's world, which should be near its middle.
    """
    stiffness = np.repeat([0, 0, RIGIDITY, 3 * RIGIDITY], 3) / RADIUS_MM**2
    classes = template.classes_first(FINEST_MM)
    race = [(0.0, np.zeros(6), start) for start in starts]
    for level, (spacing_mm, count, survivors) in enumerate(LEVELS):
        extra_mm = 0.5 * np.sqrt(spacing_mm**2 - FINEST_MM**2)
        points, bins = _cloud(
            Image(blur(image.data, extra_mm / image.voxel_mm), image.affine), count
        )
        soft = np.moveaxis(blur(classes.data, 0.5 * spacing_mm / classes.voxel_mm), 0, 3)
        target = Image(np.ascontiguousarray(soft), classes.affine)
        score = _information(bins, target)
        found = []
        for _, parameters, start in race[:survivors]:
            parameters = np.pad(parameters, (0, (12 if level else 9) - len(parameters)))
            moved, pull = transform(start, points), stiffness[: len(parameters)]
            parameters, value = maximize(
                score, moved, compose, parameters, spacing_mm**2 / 120, pull
            )
            voxels = transform(np.linalg.inv(target.affine) @ compose(parameters), moved)
            joint = (sample(target.data, voxels)[inner] @ bins).astype(float) + 1e-9
            value += INNER_WEIGHT * joint.sum() / len(bins) * mutual_information(joint)[0]
            found.append((value, parameters, start))
        race = sorted(found, key=lambda entry: -entry[0])
    _, parameters, start = race[0]
    return compose(parameters) @ start


def _cloud(image: Image, count: int) -> tuple[Array, Array]:
    """World points on and around the object, and their intensity bins as N x BINS weights."""
    solid = image.data >= 0.5 * image.data.mean()
    near = np.flatnonzero(blur(solid, 8 / image.voxel_mm) > 0.05)
    chosen = np.sort(np.random.default_rng(0).permutation(near)[:count])
    values = image.data.ravel()[chosen]
    low, high = np.percentile(values, [1, 98])
    position = np.clip((values - low) / max(high - low, 1e-20), 0, 1) * (BINS - 1)
    bins = np.maximum(1 - np.abs(position[:, None] - np.arange(BINS)), 0).astype(np.float32)
    voxels = np.array(np.unravel_index(chosen, image.shape), np.float32)
    return transform(image.affine, voxels), bins


def _information(bins: Array, template: Image) -> Score:
    to_voxels = np.linalg.inv(template.affine)

    def score(points: Array) -> tuple[float, Array]:
        voxels = transform(to_voxels, points)
        value, pointwise = mutual_information((sample(template.data, voxels) @ bins).astype(float))
        gradient = sample_with_gradient(template.data, voxels, (bins @ pointwise.T).T)[1]
        return value, to_voxels[:3, :3].T.astype(np.float32) @ gradient

    return score
