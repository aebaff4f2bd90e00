"""From what the user named to one neck: its cord, its slices' numbers, levels and references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
from nibabel.orientations import io_orientation
from nibabel.spatialimages import SpatialImage

from grisea.align.resample import sample, within
from grisea.api.run import Run
from grisea.brain.background import without_background
from grisea.cord import shape
from grisea.cord.fitting import Stack, settled
from grisea.cord.locate import Located, combined, locate
from grisea.errors import InputError
from grisea.image import Array, Image, all_indices, transform
from grisea.io.scan import Scan, Source, read_labels, read_mask, read_volumes
from grisea.io.table import read_table
from grisea.io.template import read_template
from grisea.model.template import Template

MAX_GRAY_MM2 = 32  # a reference mask that covers more of a typical slice is of the whole cord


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
    numbers = np.arange(scan.image.shape[2])
    if [2, -1] in io_orientation(scan.grid.affine).tolist():
        numbers = numbers[::-1]
    with Run("cord", None, {"scan": scan}).naming_inputs():
        if not scan.has_mm:
            raise InputError("The cord is found by its size. Give the scale with --pixel-mm.")
        if slices is not None and not 0 <= slices[0] <= min(slices[1], int(numbers.max())):
            raise InputError(
                f"It has no slices {slices[0]}:{slices[1]}. Choose from 0:{numbers.max()}."
            )
        image = without_background(combined([echo.image for echo in echoes]))
        hint = None if center is None else _voxel(center, scan)
        located = settled(locate(image, scan.oriented, hint))
        stack = Stack.of(located)
    masks: dict[str, Array] = {}
    for reference in references:
        masks |= _reference(reference, located.image, pixel_mm)
    named = None if levels is None else _levels(levels, located, numbers)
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


def _on(labels: Image, grid: Image, source: Source) -> Array:
    """The nearest label to each voxel."""
    to_labels = np.linalg.inv(labels.affine) @ grid.affine
    voxels = np.rint(transform(to_labels, all_indices(grid.shape)))
    found = np.rint(sample(labels.data, voxels) * within(voxels, labels.shape)).astype(int)
    if not found.any():
        name = "A mask in memory" if isinstance(source, SpatialImage) else source
        raise InputError(f"{name} marks nothing near the cord. Check that it belongs to this scan.")
    return found.reshape(grid.shape)


def _reference(source: Source, grid: Image, pixel_mm: float | None) -> dict[str, Array]:
    """Labels as grisea writes them, or one mask, which is named by its size."""
    labels = read_labels(source, pixel_mm=pixel_mm)
    if labels.data.max() in (2, 3) and (labels.data == 1).any():
        codes = _on(labels, grid, source)
        masks = {"GM": codes == 1, "cord": np.isin(codes, (1, 2))}
        return {name: mask for name, mask in masks.items() if mask.any()}
    mask = _on(read_mask(source, pixel_mm=pixel_mm), grid, source) > 0
    areas = mask.sum((0, 1)) * grid.voxel_mm[:2].prod()
    return {"GM" if np.median(areas[areas > 0]) < MAX_GRAY_MM2 else "cord": mask}


def _levels(source: Source, located: Located, numbers: Array) -> dict[int, str]:
    if isinstance(source, SpatialImage) or Path(source).suffix.lower() not in (
        ".csv",
        ".tsv",
        ".txt",
    ):
        planes = np.moveaxis(_on(read_labels(source), located.image, source), 2, 0)
        marked = zip(numbers[located.box[2]].tolist(), (p[p > 0] for p in planes), strict=True)
        return {number: str(np.bincount(codes).argmax()) for number, codes in marked if codes.size}
    rows = read_table(source, ("slice", "level"))
    known = {str(number): number for number in numbers.tolist()}
    levels: dict[int, str] = {}
    for row in rows:
        number = known.get((row["slice"] or "").removesuffix(".0"))
        if number is None or number in levels:
            raise InputError(
                f"{source} lists slice {row['slice']}. List 0 to {numbers.max()}, once each."
            )
        if row["level"]:
            levels[number] = row["level"]
    return levels
