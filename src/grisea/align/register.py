"""Rigid and affine registration of two scans of any contrast, by mutual information."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grisea.align.linear import RADIUS_MM, Score, compose, maximize, mutual_information
from grisea.align.resample import sample, sample_with_gradient, within
from grisea.filters.smooth import shrink
from grisea.image import Array, Image, indices, transform, translation
from grisea.parallel import each

BINS = 40
# Spacing in mm, how many points are compared, and into how many parts each axis is cut. Each part
# has a histogram of its own, so that a bias field cannot pull. The first level tries every start.
LEVELS = ((8.0, 3_000, 1), (4.0, 15_000, 1), (2.0, 50_000, 2), (1.2, 200_000, 3))
# Starts are turned this far about each axis; the search itself covers as much again.
START_DEGREES = 25
# The shifts, turn, zooms and shear that keep to the plane of the first two axes.
IN_PLANE = np.array([1, 1, 0, 0, 0, 1, 1, 1, 0, 1, 0, 0])
_SOFT_BINS = np.exp(-0.5 * (np.subtract.outer(np.arange(BINS), np.arange(BINS)) / 0.6) ** 2)
_SOFT_BINS /= _SOFT_BINS.sum(0)


@dataclass(frozen=True)
class Alignment:
    fixed_to_moving: Array  # 4 x 4, world mm
    information: float  # in nats, between the aligned intensities of each region


def register(fixed: Image, moving: Image, dof: int = 6) -> Alignment:
    """The transform with 6, 9 or 12 degrees of freedom that aligns `moving` with `fixed`."""
    fixed_levels, moving_levels = each(_pyramid, (fixed, moving))
    center = _centroid(fixed_levels[0])

    shift_mm = _centroid(moving_levels[0]) - center
    place = _placer(center, shift_mm, fixed if 1 in fixed.shape and 1 in moving.shape else None)

    def improve(level: int, start: Array) -> tuple[Array, float, float]:
        """Better parameters, their information, and the share of the points that overlap."""
        points, bins = clouds[level]
        target = moving_levels[level]
        voxels = transform(np.linalg.inv(target.affine) @ place(start), points)
        shared = within(voxels, target.shape)
        if shared.sum() < 2 * BINS:
            return start, 0.0, 0.0
        score = _information(bins[shared], target)
        found = maximize(score, points[:, shared], place, start, LEVELS[level][0] / 150)
        return *found, shared.mean()

    def merit(found: tuple[Array, float, float]) -> float:
        return found[1] * np.sqrt(found[2])

    clouds = [_cloud(image, *level[1:]) for image, level in zip(fixed_levels, LEVELS, strict=True)]
    starts = _starts(shift_mm)
    found = sorted((improve(0, improve(0, start)[0]) for start in starts), key=merit)
    best = max((improve(1, candidate[0]) for candidate in found[-2:]), key=merit)[0]
    best = np.pad(best, (0, dof - 6))
    for level in range(1 if dof > 6 else 2, len(LEVELS)):
        best, information, _ = improve(level, best)
    return Alignment(place(best), information)


def _placer(center: Array, shift_mm: Array, plane: Image | None) -> Callable[[Array], Array]:
    """From parameters to a matrix. Two slices say nothing of moves out of `plane`: none is made."""
    if plane is None:
        return lambda parameters: translation(center) @ compose(parameters) @ translation(-center)
    frame = translation(center)
    frame[:3, :3] = np.linalg.qr(np.roll(plane.affine[:3, :3], 2 - plane.shape.index(1), 1))[0]
    axes, normal = frame[:3, :3], frame[:3, 2]

    def place(parameters: Array) -> Array:
        own = parameters.copy()
        own[..., :3], own[..., 3:6] = own[..., :3] @ axes, own[..., 3:6] @ axes
        own *= IN_PLANE[: own.shape[-1]]
        own[..., 2] = shift_mm @ normal
        return frame @ compose(own) @ np.linalg.inv(frame)

    return place


def _pyramid(image: Image) -> list[Image]:
    """Coarse to fine, with intensities in units of bins."""
    low, high = np.percentile(image.data[::2, ::2, ::2], [1, 99.7])
    data = np.clip(image.data, low, high, dtype=np.float32)
    data -= low
    data *= (BINS - 1.01) / max(high - low, 1e-20)
    levels = [Image(data, image.affine)]
    for spacing_mm, *_ in reversed(LEVELS):
        levels.append(shrink(levels[-1], spacing_mm))
    return levels[:0:-1]


def _centroid(image: Image) -> Array:
    voxels = np.argwhere(image.data >= 0.8 * image.data.mean())
    return transform(image.affine, voxels.T).mean(1)


def _starts(shift_mm: Array) -> list[Array]:
    """The headers' own alignment; then centre on centre, straight and turned each way."""
    turns = np.radians(START_DEGREES) * RADIUS_MM * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
    return [np.zeros(6), *(np.concatenate([shift_mm, turn]) for turn in turns)]


def _cloud(image: Image, count: int, parts: int) -> tuple[Array, Array]:
    """World points on and around the object, and their bins, numbered on from part to part.

    They lie off the voxel centres, which would favour transforms that line the grids up.
    """
    random = np.random.default_rng(0)
    candidates = np.flatnonzero(image.data >= 0.3 * image.data.mean())
    chosen = candidates[np.sort(random.integers(len(candidates), size=count))]
    voxels = indices(chosen, image.shape)
    voxels += random.random(voxels.shape, np.float32) - 0.5
    voxels = np.clip(voxels, 0, np.array(image.shape, np.float32)[:, None] - 1)
    x, y, z = (
        np.searchsorted(np.quantile(v[::20], np.arange(1, parts) / parts), v) for v in voxels
    )
    bins = np.rint(sample(image.data, voxels)).astype(np.intp)
    return transform(image.affine, voxels), bins + BINS * ((x * parts + y) * parts + z)


def _information(bins: Array, moving: Image) -> Score:
    to_voxels = np.linalg.inv(moving.affine)
    ones = np.ones((1, len(bins)), np.float32)
    rows, size = bins * BINS, (bins.max() // BINS + 1) * BINS**2

    def score(points: Array) -> tuple[float, Array]:
        values, gradient = sample_with_gradient(moving.data, transform(to_voxels, points), ones)
        lower = values.astype(np.intp)
        cells = rows + lower
        upper_share = np.bincount(cells, values - lower, size)
        joint = np.bincount(cells, minlength=size) - upper_share + np.roll(upper_share, 1)
        value, pointwise = mutual_information(joint.reshape(-1, BINS, BINS) @ _SOFT_BINS.T)
        slopes = np.diff((pointwise @ _SOFT_BINS).ravel()).astype(np.float32)
        return value, to_voxels[:3, :3].T.astype(np.float32) @ (gradient * slopes[cells])

    return score
