"""Finding the cord in each slice: a search of the whole scan, then a close look at the best."""

from collections.abc import Iterator, Sequence

import numpy as np

from grisea.cord import match, setting
from grisea.cord.course import STEADY_MM, Course, axes_of, best_path, local_lines, nearby
from grisea.cord.shape import RADII_MM
from grisea.filters.smooth import linear_rows
from grisea.image import Array, Image, bounding_box

CANDIDATES = 10  # at most; the cord is nearly always the first
# Nothing but a cord reaches a mean merit of SURE. Other things reach CHANCE, and up to LUCK more
# when they are seen in only one slice.
SURE, CHANCE, LUCK = 0.75, 0.47, 0.26
STRAY_MM = 5.0  # how far the close look may move the centre
SLOPE_COST = 0.3  # the match that each slice must gain to justify a path at 45 degrees
SIZE_COST = 0.25  # per squared log of a radius over the usual; it decides where no outline shows
TOLERANCE = 0.01  # cross-sections that match to within this are averaged
BACKWARDS = 0.03  # the gain in merit that shows a scan to be back to front
DISTINCT_MM = 3.0  # slices that are nearer than this show the same thing


def search(image: Image, hint: Array | None, turns: Sequence[float]) -> tuple[Course, float]:
    """The likeliest course, and its merit over chance. `image` is 0 where there is no signal.

    `hint` is a voxel that the cord passes through, and `turns` are where its front may point.
    """
    step = max(int(DISTINCT_MM / image.voxel_mm[2] + 0.01), 1)
    if step > 1:
        return _search_slabs(image, hint, turns, step)
    filled, found = image.data.max((0, 1)) > 0, []
    for turn in turns:
        for path in _candidates(image, hint, turn):
            found.append((_look_closely(image, path, filled, turn), turn))
            if found[-1][0].mean_merit > SURE:
                break
    first, turn = max(found, key=lambda one: one[0].mean_merit)
    # Again, for the slices in which the first path had strayed too far.
    ahead, back = (_look_closely(image, first.centers, filled, turn + half) for half in (0, 180))
    course = back if back.mean_merit > ahead.mean_merit + BACKWARDS else ahead
    views = max(filled.sum() * min(image.voxel_mm[2] / DISTINCT_MM, 1), 1)
    return course, course.mean_merit - CHANCE - LUCK / views**0.5


def _search_slabs(
    image: Image, hint: Array | None, turns: Sequence[float], step: int
) -> tuple[Course, float]:
    """Thin slices are searched `step` at a time, which is quicker and less noisy."""
    slices = np.arange(image.shape[2])
    slabs = Image(np.add.reduceat(image.data, slices[::step], 2), image.affine * [1, 1, step, 1])
    course, merit = search(slabs, None if hint is None else hint // [1, 1, step], turns)
    rows = linear_rows((slices + 0.5) / step - 0.5, slabs.shape[2])
    each = np.where(image.data.max((0, 1)) > 0, course.merit[slices // step], np.nan)
    return Course(rows @ course.centers, np.tensordot(rows, course.axes, 1), each), merit


def _candidates(image: Image, hint: Array | None, turn: float) -> Iterator[Array]:
    """Paths through the whole scan, as slices x 2 in mm, the best first."""
    pixel_mm = match.FEW.pixel_mm
    counts = np.ceil(image.voxel_mm[:2] * image.shape[:2] / pixel_mm).astype(int)
    logs = match.log_patches(image, np.zeros((image.shape[2], 2)), counts, pixel_mm)
    scores = match.best_match(logs, match.FEW.turned(turn)) + setting.everywhere(logs)
    x, y = pixel_mm * np.indices(logs.shape[1:], np.float32)
    if hint is not None:
        at = hint * image.voxel_mm
        scores[round(hint[2])] -= 1e3 * (np.hypot(x - at[0], y - at[1]) > STRAY_MM / 2)
    for _ in range(CANDIDATES if hint is None else 1):
        path = pixel_mm * _path(scores, pixel_mm, image.voxel_mm[2], SLOPE_COST)
        yield path
        for plane, (i, j) in zip(scores, path, strict=True):
            plane[(x - i) ** 2 + (y - j) ** 2 < STRAY_MM**2] = -1


def around(image: Image, centers: Array, reach_mm: float) -> tuple[slice, ...]:
    """The box of all slices that holds everything within reach of slices x 2 `centers`."""
    marks = np.zeros((*image.shape[:2], 1), bool)
    voxels = np.clip(np.rint(centers / image.voxel_mm[:2]), 0, np.subtract(image.shape[:2], 1))
    marks[*voxels.astype(int).T] = True
    return (*bounding_box(marks, np.ceil(reach_mm / image.voxel_mm))[:2], slice(0, image.shape[2]))


def _look_closely(image: Image, path: Array, filled: Array, turn: float) -> Course:
    """Each slice's own centre, with a size and turn that change slowly along the cord."""
    bank = match.MANY.turned(turn)
    pixel_mm, gap_mm = bank.pixel_mm, image.voxel_mm[2]
    smooth = local_lines(path, filled, STEADY_MM / 2 / gap_mm)[0]
    reach_mm = STRAY_MM + match.FILTER_REACH_MM
    box = around(image, smooth, reach_mm + 4)
    near, origin = image.crop(box), image.voxel_mm[:2] * [box[0].start, box[1].start]
    corners = smooth - reach_mm - origin
    counts = np.full(2, round(2 * reach_mm / pixel_mm) + 1)
    scores = match.matches(match.log_patches(near, corners, counts, pixel_mm), bank)

    rough = np.maximum(_path(scores.max(3), pixel_mm, gap_mm, 2 * SLOPE_COST), 1)
    best = [
        s[i - 1 : i + 2, j - 1 : j + 2].max((0, 1)) for s, (i, j) in zip(scores, rough, strict=True)
    ]
    oddness = (np.log(np.array(bank.sections)[:, :2] / RADII_MM) ** 2).sum(1)
    steady = nearby(filled, STEADY_MM / gap_mm) @ np.array(best) - SIZE_COST * oddness
    votes = np.exp((steady - steady.max(1, keepdims=True)) / TOLERANCE)
    votes /= votes.sum(1, keepdims=True)
    scores = np.einsum("zs,zxys->zxy", votes.astype(np.float32), scores)
    path = _path(scores, pixel_mm, gap_mm, 2 * SLOPE_COST)
    axes = np.array([axes_of(*section) for section in votes @ np.array(bank.sections)])
    matched = np.where(filled, scores[np.arange(len(path)), *path.T], np.nan)
    course = Course(corners + match.FILTER_REACH_MM + pixel_mm * path, axes, matched)
    return Course(course.centers + origin, axes, matched + setting.along(near, course))


def _path(scores: Array, pixel_mm: float, gap_mm: float, slope_cost: float) -> Array:
    gap_mm = max(gap_mm, 2 * pixel_mm)  # or the grid's own steps would count as steep
    return best_path(scores, int(gap_mm / pixel_mm) + 1, slope_cost * (pixel_mm / gap_mm) ** 2)
