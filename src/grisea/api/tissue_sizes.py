"""The sizes in a tissue result, in the scan's own units."""

from collections.abc import Iterator
from typing import Any

import nibabel as nib
import numpy as np

from grisea.brain.regions import regional_sizes
from grisea.brain.segmentation import TISSUES, UNDIVIDED_CODE, Segmentation
from grisea.image import Array
from grisea.io.scan import Scan


def tissue_maps(found: Segmentation) -> dict[str, Array]:
    """With lesions apart from white matter, and undivided tissue apart from grey."""
    maps = dict(zip(TISSUES, found.fractions, strict=True))
    if _warned(found, "gm-wm-merged"):
        undivided = maps["GM"] * (found.labels == UNDIVIDED_CODE)
        maps |= {"GM": maps["GM"] - undivided, "GMWM": undivided}
    if found.lesions is not None:
        maps["L"] = found.lesions.on_grid(found.mask.shape)
        maps["WM"] = np.maximum(maps["WM"] - maps["L"], 0)
    return maps


def tissue_sizes(found: Segmentation, voxel_size: float) -> dict[str, float | None]:
    """A tissue that a method left mixed with another has no size."""
    sizes = found.sizes(voxel_size)
    if _warned(found, "gm-wm-merged"):
        sizes |= dict.fromkeys(("GM", "WM"))
    if _warned(found, "csf-merged"):
        sizes |= dict.fromkeys(("CSF", "brain", "brain_parenchymal_fraction"))
    if found.lesions is not None:
        sizes |= found.lesions.sizes(voxel_size)
    if found.regional is not None and 1 not in found.grid.shape:
        sizes |= regional_sizes(found.regional * voxel_size, found.oriented)
    return sizes


def _warned(found: Segmentation, name: str) -> bool:
    return any(warning.name == name for warning in found.warnings)


def lesion_columns(scan: Scan) -> tuple[str, ...]:
    center = ("column", "row") if scan.is_picture else ("x_mm", "y_mm", "z_mm")
    return "lesion", f"size_{size_unit(scan)[0]}", "place", "side", *center


def lesion_rows(found: Segmentation, scan: Scan) -> Iterator[dict[str, Any]]:
    for number, lesion in enumerate(found.lesions.each if found.lesions else (), 1):
        center = lesion.center
        if scan.is_picture:
            x, y, _ = nib.affines.apply_affine(np.linalg.inv(found.grid.affine), center)
            center = x, found.grid.shape[1] - 1 - y
        size = round(lesion.voxels * size_unit(scan)[1], 4)
        place = "periventricular" if lesion.periventricular else "deep"
        side = lesion.side if found.oriented else None
        cells = number, size, place, side, *np.round(center, 1).tolist()
        yield dict(zip(lesion_columns(scan), cells, strict=True))


def size_unit(scan: Scan) -> tuple[str, float]:
    """What sizes are given in, and the size of one voxel."""
    if not scan.is_picture:
        return "ml", scan.image.voxel_ml
    return ("mm2", float(scan.image.voxel_mm[:2].prod())) if scan.has_mm else ("pixels", 1.0)
