"""Which scans deserve a second look."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from grisea.cord.flags import COUNTED, UNMEASURED
from grisea.cord.shape import CSF, FINEST_MM, GM, WM
from grisea.errors import Notice
from grisea.image import Array
from grisea.model.fit import Fit
from grisea.model.warp import jacobians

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


def doubts(
    quality: Mapping[str, float], flags: Sequence[str], cord_mm2: Array, masked: bool
) -> Iterator[Notice]:
    if (poor := sum(flag not in COUNTED for flag in flags)) > len(flags) / 3:
        message = f"{poor} of {len(flags)} slices are flagged, and left out of the means."
        yield Notice("poor-slices", message)
    if narrow := flags.count("narrow"):
        count = f"{narrow} of {len(flags)} slices"
        message = f"The cord narrows in {count}, which are in the means. Check their outlines."
        yield Notice("narrowing", message)
    if not CORD_MM2[0] < (area := np.median(cord_mm2[~np.isin(flags, UNMEASURED)])) < CORD_MM2[1]:
        message = f"A cord of {area:.0f} mm² is unlikely. Check the outlines, and the voxel size."
        yield Notice("implausible-area", message)
    if quality["gray_contrast_to_noise"] < MIN_GRAY_CONTRAST:
        message = "Grey matter hardly stands out, so its outline is mostly the template's."
        yield Notice("weak-contrast", message)
    if quality["fluid_contrast_to_noise"] < MIN_FLUID_CONTRAST and not masked:
        message = "CSF looks like the cord, so the cord's outline and area are uncertain."
        yield Notice("faint-outline", message)
