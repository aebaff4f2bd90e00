"""What the user has marked on a neck: reference masks, and vertebral levels."""

from pathlib import Path

import numpy as np
from nibabel.spatialimages import SpatialImage

from grisea.align.resample import resample_labels
from grisea.cord.locate import Located
from grisea.errors import InputError
from grisea.image import Array, Image
from grisea.io.scan import Source, read_labels, read_mask
from grisea.io.table import read_table

MAX_GRAY_MM2 = 32  # a reference mask that covers more of a typical slice is of the whole cord
TABLES = (".csv", ".tsv", ".txt")


def read_reference(source: Source, grid: Image, pixel_mm: float | None) -> dict[str, Array]:
    """Labels as grisea writes them, or one mask, which is named by its size."""
    labels = read_labels(source, pixel_mm=pixel_mm)
    if labels.data.max() in (2, 3) and (labels.data == 1).any():
        codes = _on(labels, grid, source)
        masks = {"GM": codes == 1, "cord": np.isin(codes, (1, 2))}
        return {name: mask for name, mask in masks.items() if mask.any()}
    mask = _on(read_mask(source, pixel_mm=pixel_mm), grid, source) > 0
    areas = mask.sum((0, 1)) * grid.voxel_mm[:2].prod()
    return {"GM" if np.median(areas[areas > 0]) < MAX_GRAY_MM2 else "cord": mask}


def read_levels(source: Source, located: Located, numbers: Array) -> dict[int, str]:
    if isinstance(source, SpatialImage) or Path(source).suffix.lower() not in TABLES:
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


def _on(labels: Image, grid: Image, source: Source) -> Array:
    """The nearest label to each voxel."""
    found = resample_labels(labels, grid)
    if not found.any():
        name = "A mask in memory" if isinstance(source, SpatialImage) else source
        raise InputError(f"{name} marks nothing near the cord. Check that it belongs to this scan.")
    return found
