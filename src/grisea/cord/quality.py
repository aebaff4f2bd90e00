"""Which slices, and which scans, deserve a second look."""

from collections.abc import Mapping

import numpy as np

from grisea.cord.areas import Sections
from grisea.cord.locate import Located
from grisea.cord.shape import CSF
from grisea.errors import InputError, Notice
from grisea.image import Array

UNMEASURED = ("no-cord", "cut")  # the flags of slices that have no areas
NO_MATCH = 0.1  # about what noise reaches
WEAK_MATCH = 0.65  # of the scan's median
JUMP, NEIGHBORS = 0.12, 2  # the change of area from the median of so many slices on each side
STEEP_DEGREES = 35
CORD_MM2 = (25, 130)
# Contrasts with white matter, over its spread.
MIN_GRAY_CONTRAST, MIN_FLUID_CONTRAST = 1.2, 2.0


def check(
    located: Located, fractions: Array, sections: Sections, quality: Mapping[str, float]
) -> tuple[tuple[str, ...], list[Notice]]:
    """Each slice's flag, or "", and the scan's warnings."""
    match, areas = located.course.match, sections.cord_mm2
    cord = fractions[:CSF].sum(0)
    rim = np.concatenate([cord[0], cord[-1], cord[:, 0], cord[:, -1]])
    usual = [np.median(areas[max(z - NEIGHBORS, 0) : z + NEIGHBORS + 1]) for z in range(len(areas))]
    tests = {
        "no-cord": ~(match > NO_MATCH),
        "cut": (rim.max(0) > 0.9) & (not located.course.masked),
        "weak-match": match < WEAK_MATCH * np.nanmedian(match),
        "area-jump": np.abs(areas - usual) > JUMP * np.array(usual),
        "steep": sections.angle_degrees > STEEP_DEGREES,
    }
    flags = np.select(list(tests.values()), list(tests), "")
    measured = ~np.isin(flags, UNMEASURED)
    if not measured.any():
        raise InputError(
            "No slice shows a whole cord. Check the scan's field of view, or --center."
        )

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
