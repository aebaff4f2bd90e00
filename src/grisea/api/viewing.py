"""Scans as a viewer wants them."""

from dataclasses import dataclass
from typing import Any

import nibabel as nib
import numpy as np

from grisea.api.results import Result
from grisea.image import Array, Image
from grisea.io.geometry import checked_grid
from grisea.io.grid import Grid
from grisea.io.scan import Source, to_image, to_scan
from grisea.io.sources import open_source

SAME_GRID_MM = 0.01


@dataclass(frozen=True, eq=False)
class Volume:
    """Voxels in RAS order, and the way back to those of the file."""

    image: Image
    grid: Grid
    oriented: bool
    is_picture: bool
    has_mm: bool
    sha256: str | None = None  # of a scan, as a provenance has it

    @property
    def to_file(self) -> Array:
        """From `image`'s indices to those that seeds are given in. Pictures count rows down."""
        matrix = np.rint(np.linalg.inv(self.grid.affine) @ self.image.affine).astype(int)
        if self.is_picture:
            matrix[1] = 0, -1, 0, self.grid.shape[1] - 1
        return matrix

    def shares_grid(self, other: "Volume") -> bool:
        mine, theirs = self.image, other.image
        same_place = self.is_picture or np.allclose(mine.affine, theirs.affine, atol=SAME_GRID_MM)
        return mine.shape == theirs.shape and same_place and self.is_picture == other.is_picture


def read_volume(source: Source, *, series: str | None = None) -> Volume:
    """Read a scan to look at. Of several echoes or volumes, it is the first."""
    with open_source(source, series) as stored:
        scan = to_scan(stored, 0)
    return Volume(scan.image, scan.grid, scan.oriented, scan.is_picture, scan.has_mm, scan.sha256)


def read_map(source: Source, pixel_mm: float | None = None) -> Volume:
    """Read one of a result's images, which may be blank."""
    with open_source(source, pixel_mm=pixel_mm) as stored:
        grid = checked_grid(stored)[0]
        image = to_image(stored.volume(None), grid, stored.name)
    return Volume(image, grid, stored.oriented, stored.is_picture, stored.has_mm)


def aligned_scans(result: Result) -> dict[str, nib.Nifti1Image]:
    """The scans of a tissue, tumour, cord or strip result, on its grid.

    The cord's is cut down to its surroundings, and strip's to the brain.
    """
    own: Any = result
    match result.provenance["command"]:
        case "tumor":
            return {key: own._scan.restore(one.data) for key, one in own._finding.images.items()}
        case "cord segment":
            return {"scan": own._whole(own._neck.scan.image.data)}
        case "strip":
            return {"scan": own.stripped}
    return dict(own.corrected)
