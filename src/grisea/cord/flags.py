"""Which slices deserve a second look."""

import numpy as np

from grisea.cord.areas import Sections
from grisea.cord.locate import Located
from grisea.cord.planes import covered
from grisea.cord.shape import CSF
from grisea.errors import InputError
from grisea.image import Array, Image
from grisea.model.fit import Fit

COUNTED = ("ok", "narrow")  # the flags of slices that are in the means
UNMEASURED = ("no-cord", "cut")  # and of those that have no areas
NO_MERIT = 0.3  # about what anything reaches
WEAK_MERIT = 0.7  # of the scan's median
# Correlations of a slice's cord with the template's grey matter. The search takes the cord's size
# to change slowly, so it gives a compressed slice little merit. A plain butterfly overrules that.
FAINT_GRAY, PLAIN_GRAY = 0.3, 0.6
JUMP, NEIGHBORS = 0.12, 2  # the change of area from the median of so many slices on each side
# A compressed cord may show no butterfly. It is still even inside and unlike what is around it,
# to within this factor of the scan's median slice.
OUTLINED = 2.5
FOCAL_MM = 20.0  # a narrowing is judged against this much cord above it, and below
# The shares of a cord that may lie beyond what was measured, and in holes within that.
BEYOND, IN_HOLES = 0.1, 0.25
STEEP_DEGREES = 35  # beyond this, a thick slice smears the cord


def flag_slices(
    located: Located, fit: Fit, fractions: Array, sections: Sections
) -> tuple[str, ...]:
    """Refuses a scan in which no slice can be measured."""
    course, areas, likeness = located.course, sections.cord_mm2, _likeness(fit)
    if course.masked and likeness.max() < FAINT_GRAY:
        raise InputError("It has a cord's outline, but no grey matter. Give the scan, not a mask.")
    typical, plain = np.nanmedian(course.merit), likeness > PLAIN_GRAY
    outlined = np.isfinite(course.merit) if course.masked else _outlined(fit)
    cut = _cut(located.image, fractions[:CSF].sum(0)) & (not course.masked)
    trusted = np.where((plain | outlined) & ~cut, areas, np.nan)
    above, below = _sides(trusted, round(FOCAL_MM / located.image.voxel_mm[2]) + 1)
    narrow = trusted < (1 - JUMP) * np.minimum(_medians(above), _medians(below))
    absent = ~((course.merit > min(NO_MERIT, 0.5 * typical)) | plain | narrow)
    if (absent | cut).all():
        raise InputError(
            "No slice shows a whole cord. Check the scan's field of view, or --center."
        )
    areas = np.where(absent | cut | narrow, np.nan, areas)
    usual = _medians(np.column_stack([areas, *_sides(areas, NEIGHBORS)]))
    tests = {
        "no-cord": absent,
        "cut": cut,
        "narrow": narrow | (plain & (areas < (1 - JUMP) * usual)),
        "weak-match": (course.merit < WEAK_MERIT * typical) & ~plain,
        "faint-gray": likeness < FAINT_GRAY,
        "area-jump": np.abs(areas - usual) > JUMP * usual,
        "steep": sections.angle_degrees > STEEP_DEGREES,
    }
    return tuple(np.select(list(tests.values()), list(tests), "ok").tolist())


def _cut(image: Image, cord: Array) -> Array:
    rim = np.concatenate([cord[0], cord[-1], cord[:, 0], cord[:, -1]])
    if image.missing is None:
        return rim.max(0) > 0.9
    unseen = cord * image.missing / np.where(covered(image), IN_HOLES, BEYOND)
    return (rim.max(0) > 0.9) | (unseen.sum((0, 1)) > cord.sum((0, 1)))


def _sides(values: Array, count: int) -> tuple[Array, Array]:
    """For each value, the `count` before it and after it; NaN past the ends."""
    padded = np.pad(values, count, constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * count + 1)
    return windows[:, :count], windows[:, count + 1 :]


def _medians(rows: Array) -> Array:
    return np.ma.filled(np.ma.median(np.ma.masked_invalid(rows), 1), np.nan)


def _outlined(fit: Fit) -> Array:
    slices = fit.problem.sample.lattice.shape[2]
    cord = fit.warp.priors[:CSF].sum(0).reshape(-1, slices).T
    excess = np.abs(fit.problem.values.reshape(-1, slices).T - 1)
    inside, around = (_medians(np.where(at, excess, np.nan)) for at in (cord > 0.99, cord < 0.01))
    usual = _medians(np.array([inside, around]))
    return (inside < OUTLINED * usual[0]) & (around > usual[1] / OUTLINED)


def _likeness(fit: Fit) -> Array:
    """In each slice, away from the cord's rim."""
    slices = fit.problem.sample.lattice.shape[2]
    values, gray, white = (a.reshape(-1, slices) for a in (fit.corrected, *fit.warp.priors[:CSF]))
    inner = (gray + white > 0.99) & np.isfinite(values)
    pair = np.where(inner, [values, gray], 0)
    x, y = inner * (pair - pair.sum(1, keepdims=True) / (inner.sum(0) + 1e-9))
    return (x * y).sum(0) / np.sqrt((x**2).sum(0) * (y**2).sum(0) + 1e-30)
