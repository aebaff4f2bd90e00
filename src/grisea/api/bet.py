"""The model's brain extraction, with the options and file names of FSL's BET."""

from os import PathLike

import numpy as np
from scipy.special import ndtr

from grisea.api.inputs import read_inputs
from grisea.api.model import strip_by_model
from grisea.api.run import running
from grisea.errors import InputError, Notice
from grisea.filters.smooth import blur
from grisea.image import Array, Image
from grisea.io.fsl import checked_base, find_image, write_images

USUAL_FRACTION = 0.5
EDGE_MM = 6.0  # about how far BET's surface moves on a T1, for each unit of the fraction
RAMP_MM = 3.0  # the edge is blurred by this much, so that it can move by less than a voxel


def bet(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    fraction: float = USUAL_FRACTION,
    gradient: float = 0.0,
    mask: bool = False,
    brain: bool = True,
    threads: int | None = None,
) -> tuple[Notice, ...]:
    """Write the `brain` as `output`, and the `mask` beside it. Returns the warnings.

    A smaller `fraction` gives a larger brain. A positive `gradient` gives a larger one at the
    bottom, and a smaller one at the top.
    """
    if not (0 <= fraction <= 1 and -1 <= gradient <= 1):
        raise InputError("-f must lie between 0 and 1, and -g between -1 and 1.")
    if not (brain or mask):
        raise InputError("With -n and without -m there is nothing to write. Add -m.")
    path, base = find_image(source), checked_base(output)
    with running("bet", threads, None) as run:
        inputs = read_inputs(run, {"scan": path})
        scan = inputs.first
        with run.naming_inputs():
            inside, warnings, _ = strip_by_model(inputs, run.step)
        if fraction != USUAL_FRACTION or gradient:
            inside = _moved(Image(inside, inputs.images["scan"].affine), fraction, gradient)
        maps = {"": scan.image.data * inside} if brain else {}
        maps |= {"_mask": inside} if mask else {}
        write_images(base, {ending: scan.restore(data) for ending, data in maps.items()})
        return run.record({}, warnings)["warnings"]


def _moved(mask: Image, fraction: float, gradient: float) -> Array:
    """As in BET, the fraction changes by the gradient over one radius of the brain."""
    areas = mask.data.sum((0, 1))
    heights_mm = np.arange(len(areas)) * mask.voxel_mm[2]
    radius_mm = np.cbrt(3 / 4 / np.pi * 1000 * mask.voxel_ml * areas.sum())
    local = fraction + gradient * (heights_mm - np.average(heights_mm, weights=areas)) / radius_mm
    inward_mm = EDGE_MM * (local.clip(0, 1) - USUAL_FRACTION)
    moved = blur(mask.data, RAMP_MM / mask.voxel_mm) > ndtr(inward_mm / RAMP_MM)
    return np.where(inward_mm > 0, mask.data & moved, mask.data | moved)
