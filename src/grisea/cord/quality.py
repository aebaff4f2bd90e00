"""Which slices, and which scans, deserve a second look."""

import numpy as np

from grisea.cord.areas import Sections
from grisea.cord.locate import Located
from grisea.cord.shape import CSF, FINEST_MM, GM, WM
from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.model.fit import Fit
from grisea.model.warp import jacobians

UNMEASURED = ("no-cord", "cut")  # the flags of slices that have no areas
NO_MERIT = 0.3  # about what anything reaches
WEAK_MERIT = 0.7  # of the scan's median
FAINT_GRAY = 0.3  # the correlation of a slice's cord with the template's grey matter
JUMP, NEIGHBORS = 0.12, 2  # the change of area from the median of so many slices on each side
UNSEEN = 0.1  # the share of a cord that may lie in voxels that were not measured
STEEP_DEGREES = 35  # beyond this, a thick slice smears the cord
CORD_MM2 = (25, 130)  # from a wasted thoracic cord to a large cervical one
# Contrasts with white matter, over its spread.
MIN_GRAY_CONTRAST, MIN_FLUID_CONTRAST = 1.2, 2.0


def figures(fit: Fit) -> dict[str, float]:
    means, variance = fit.mixture.means[:, 0], fit.mixture.covariances[WM, 0, 0]
    contrasts = (means - means[WM]) / np.sqrt(variance)
    return {
        "gray_contrast_to_noise": round(float(contrasts[GM]), 2),
        "fluid_contrast_to_noise": round(float(contrasts[CSF]), 2),
        "min_jacobian": round(float(jacobians(fit.warp.field.values / FINEST_MM).min()), 3),
        "converged": fit.converged,
    }


def check(
    located: Located, fit: Fit, fractions: Array, sections: Sections
) -> tuple[tuple[str, ...], list[Notice]]:
    """Each slice's flag, or "", and the scan's warnings."""
    quality, likeness = figures(fit), _likeness(fit)
    merit, areas = located.course.merit, sections.cord_mm2
    cord = fractions[:CSF].sum(0)
    rim = np.concatenate([cord[0], cord[-1], cord[:, 0], cord[:, -1]])
    missing = located.image.missing
    unseen = 0 if missing is None else (cord * missing).sum((0, 1))
    cut = (rim.max(0) > 0.9) | (unseen > UNSEEN * cord.sum((0, 1)))
    usual = [np.median(areas[max(z - NEIGHBORS, 0) : z + NEIGHBORS + 1]) for z in range(len(areas))]
    tests = {
        "no-cord": ~(merit > min(NO_MERIT, 0.5 * np.nanmedian(merit))),
        "cut": cut & (not located.course.masked),
        "weak-match": merit < WEAK_MERIT * np.nanmedian(merit),
        "faint-gray": likeness < FAINT_GRAY,
        "area-jump": np.abs(areas - usual) > JUMP * np.array(usual),
        "steep": sections.angle_degrees > STEEP_DEGREES,
    }
    flags = np.select(list(tests.values()), list(tests), "")
    measured = ~np.isin(flags, UNMEASURED)
    if not measured.any():
        raise InputError(
            "No slice shows a whole cord. Check the scan's field of view, or --center."
        )
    if located.course.masked and likeness.max() < FAINT_GRAY:
        raise InputError("It has a cord's outline, but no grey matter. Give the scan, not a mask.")

    warnings = []
    if np.count_nonzero(flags) > len(flags) / 3:
        count = f"{np.count_nonzero(flags)} of {len(flags)} slices"
        warnings.append(Notice("poor-slices", f"{count} are flagged, and left out of the means."))
    if not CORD_MM2[0] < (area := np.median(areas[measured])) < CORD_MM2[1]:
        message = f"A cord of {area:.0f} mm² is unlikely. Check the outlines, and the voxel size."
        warnings.append(Notice("implausible-area", message))
    if quality["gray_contrast_to_noise"] < MIN_GRAY_CONTRAST:
        message = "Grey matter hardly stands out, so its outline is mostly the template's."
        warnings.append(Notice("weak-contrast", message))
    if quality["fluid_contrast_to_noise"] < MIN_FLUID_CONTRAST and not located.course.masked:
        message = "CSF looks like the cord, so the cord's outline and area are uncertain."
        warnings.append(Notice("faint-outline", message))
    return tuple(flags.tolist()), warnings


def _likeness(fit: Fit) -> Array:
    """In each slice, away from the cord's rim."""
    slices = fit.problem.sample.lattice.shape[2]
    values, gray, white = (a.reshape(-1, slices) for a in (fit.corrected, *fit.warp.priors[:CSF]))
    inner = (gray + white > 0.99) & np.isfinite(values)
    pair = np.where(inner, [values, gray], 0)
    x, y = inner * (pair - pair.sum(1, keepdims=True) / (inner.sum(0) + 1e-9))
    return (x * y).sum(0) / np.sqrt((x**2).sum(0) * (y**2).sum(0) + 1e-30)
