"""Where a segmentation's classes lie among the intensities."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grisea.api.saved import SavedResult
from grisea.errors import InputError
from grisea.image import Array
from grisea.report.joint import Axis, decision_regions, joint_histogram

MAX_VOXELS = 400_000  # enough to fill the bins
HEALTHY = "#8A94A0"


def histogram(result: SavedResult, scans: Mapping[str, Array]) -> dict[str, Any]:
    """Of one or two named scans on the result's grid, by the automatic labels.

    One scan gives each class's `counts`. Two give the pictures `joint` and `regions`, in which
    each bin has the colour of its commonest class. `axes` has the ends of each axis.
    """
    colors, inside = [(one.code, one.color) for one in result.classes], result.labels > 0
    if result.job == "tumor" and result.has("desc-tissue_dseg"):
        colors.insert(0, (0, HEALTHY))
        inside |= result.read("desc-tissue_dseg").image.data > 0
    at = np.flatnonzero(inside)
    if len(at) < 4:
        raise InputError("Nothing is labelled, so there is no histogram.")
    at = at[:: 1 + len(at) // MAX_VOXELS]
    labels = result.labels.ravel()[at]
    axes = [Axis.of(name, scan.ravel()[at]) for name, scan in scans.items()]
    ends = [{"name": axis.title, "low": axis.low, "high": axis.high} for axis in axes]
    if len(axes) == 2:
        regions = decision_regions(axes[0], axes[1], labels, colors)["picture"]
        return {"axes": ends, "joint": joint_histogram(*axes)["picture"], "regions": regions}
    (axis,) = axes
    counts = {
        color: np.bincount(axis.bins[(labels == code) & (axis.bins >= 0)], minlength=axis.count)
        for code, color in colors
    }
    return {"axes": ends, "counts": {color: row.tolist() for color, row in counts.items()}}
