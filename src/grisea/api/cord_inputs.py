"""From what the user named to one neck: its cord, its slices' numbers, levels and references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
from nibabel.orientations import io_orientation

from grisea.align.resample import within
from grisea.api.cord_labels import read_levels, read_reference
from grisea.api.run import Run
from grisea.brain.background import without_background
from grisea.cord import shape
from grisea.cord.fitting import Stack, settled
from grisea.cord.locate import Located, combined, locate
from grisea.errors import InputError
from grisea.image import Array, transform
from grisea.io.scan import Scan, Source, read_volumes
from grisea.io.template import read_template
from grisea.model.template import Template


@dataclass(frozen=True, eq=False)
class Neck:
    name: str  # in tables
    scan: Scan  # whose image has been cut down to `located.image`
    shape: tuple[int, ...]  # of the whole image
    located: Located
    stack: Stack
    numbers: Array  # of the whole image's slices, in the file's own order
    slices: tuple[int, int] | None
    levels: dict[int, str] | None  # by slice number
    references: dict[str, Array]  # "GM" and "cord", as masks on `located.image`


def read_neck(
    source: Source,
    center: Sequence[float] | None,
    slices: tuple[int, int] | None,
    levels: Source | None,
    references: Sequence[Source],
    series: str | None,
    pixel_mm: float | None,
) -> Neck:
    echoes = read_volumes(source, series=series, pixel_mm=pixel_mm)
    scan = echoes[0]
    with Run("cord", None, {"scan": scan}).naming_inputs():
        if not scan.has_mm:
            raise InputError("The cord is found by its size. Give the scale with --pixel-mm.")
        image = without_background(combined([echo.image for echo in echoes]))
        hint = None if center is None else _voxel(center, scan)
        located = settled(locate(image, scan.oriented, hint))
        numbers = np.arange(image.shape[located.axis])
        if [located.axis, -1] in io_orientation(scan.grid.affine).tolist():
            numbers = numbers[::-1]
        if slices is not None and not 0 <= slices[0] <= min(slices[1], int(numbers.max())):
            raise InputError(
                f"It has no slices {slices[0]}:{slices[1]}. Choose from 0:{numbers.max()}."
            )
        stack = Stack.of(located)
    masks: dict[str, Array] = {}
    for reference in references:
        masks |= read_reference(reference, located.image, pixel_mm)
    named = None if levels is None else read_levels(levels, located, numbers)
    scan = replace(scan, image=located.image)
    return Neck(scan.name, scan, image.shape, located, stack, numbers, slices, named, masks)


def load_template(folder: str | PathLike[str]) -> tuple[Template, str]:
    """With its hash."""
    stored = read_template(folder, "cord")
    maps = stored.maps
    if (
        stored.names != shape.class_names(len(stored.names))
        or len(stored.names) not in shape.CLASS_COUNTS
        or maps.shape[2] != 1
        or not np.allclose(maps.data.sum(3), 1, atol=0.01)
    ):
        raise InputError(f"{folder} does not hold a cord's tissue maps. Learn the template again.")
    return shape.as_template(maps), stored.sha256


def _voxel(center: Sequence[float], scan: Scan) -> Array:
    """From the file's indices to the image's."""
    point = np.array(center, float).reshape(-1, 1)
    if len(point) != 3 or not within(point, scan.grid.shape)[0]:
        last = ",".join(str(side - 1) for side in scan.grid.shape)
        raise InputError(f"--center must be one of its voxels, from 0,0,0 to {last}.")
    return transform(np.linalg.inv(scan.image.affine) @ scan.grid.affine, point)[:, 0]
