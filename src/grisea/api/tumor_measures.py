"""A tumour's measures, in the units and coordinates of the user's scan."""

from typing import Any

import numpy as np

from grisea.api.tissue_sizes import size_unit
from grisea.brain.tumor.finding import Finding
from grisea.brain.tumor.foci import Focus, find_foci
from grisea.image import Array, transform
from grisea.io.scan import Scan

NO_TUMOR = "No tumour found."
BOTH_HALVES_MM = 90  # a brain that is narrower in the scan may be one hemisphere


def section_unit(scan: Scan) -> tuple[str, float]:
    """As `size_unit`, but every single slice has areas."""
    if scan.is_picture or 1 not in scan.image.shape:
        return size_unit(scan)
    return "mm2", float(scan.image.voxel_mm[np.array(scan.image.shape) > 1].prod())


def sizes(counts: dict[str, int], divided: bool, voxel_size: float) -> dict[str, float | None]:
    """The parts of a tumour that was not divided have no size."""
    return {k: n * voxel_size if divided or k == "whole" else None for k, n in counts.items()}


def foci_of(found: Finding, scan: Scan) -> list[Focus]:
    midline = _midline(found, scan) if found.labels.any() else None
    return find_foci(found.labels, scan.image.voxel_mm, midline)


def _midline(found: Finding, scan: Scan) -> Array | None:
    """Over voxel coordinates: the method's own, or else a plane through the brain's centre.

    Nothing tells a picture's sides, so they are as it is shown.
    """
    if not (scan.oriented or scan.is_picture):
        return None
    if found.midline is not None:
        plane = found.midline @ next(iter(found.images.values())).affine
        if not scan.is_picture or abs(plane[0]) > abs(plane[1]):
            return plane * np.sign(plane[0]) if scan.is_picture else plane
    widths = np.count_nonzero(found.tissue | found.labels, axis=(1, 2))
    if not scan.is_picture and np.count_nonzero(widths) * scan.image.voxel_mm[0] < BOTH_HALVES_MM:
        return None
    return np.array([1, 0, 0, -np.average(np.arange(len(widths)), weights=widths)])


def focus_row(number: int, focus: Focus, divided: bool, scan: Scan) -> dict[str, Any]:
    unit, voxel_size = section_unit(scan)
    length = "mm" if scan.has_mm else "pixels"
    side, (x, y, _) = focus.side, focus.centroid.tolist()
    if scan.is_picture:
        centroid = {"centroid_column": x, "centroid_row": scan.image.shape[1] - 1 - y}
        side = side and {"both": "picture middle"}.get(side, f"picture {side}")
    else:
        world = transform(scan.image.affine, focus.centroid[:, None])[:, 0].tolist()
        centroid = {f"centroid_{axis}_mm": v for axis, v in zip("xyz", world, strict=True)}
    return {
        "focus": number,
        **{f"{k}_{unit}": v for k, v in sizes(focus.counts, divided, voxel_size).items()},
        **{name: round(value, 1) for name, value in centroid.items()},
        "side": side,
        f"diameter_{length}": round(focus.diameters[0], 1),
        f"perpendicular_{length}": round(focus.diameters[1], 1),
    }


def verdict(size: float, unit: str, foci: int) -> str:
    if not foci:
        return NO_TUMOR
    amount = f"{size:.1f}" if unit == "ml" else f"{size:.0f}"
    where = "one focus" if foci == 1 else f"{foci} foci"
    return f"Tumour found: {amount} {unit.replace('mm2', 'mm²')} in {where}."
