"""A result in a Jupyter notebook."""

from os import PathLike
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip
from PIL import ImageColor

import grisea
from grisea.api.results import Result
from grisea.api.saved import MASK
from grisea.errors import InputError
from grisea.image import Array, bounding_box
from grisea.io.extras import require

RGBA = [(channel, "u1") for channel in "RGBA"]


def view(result: Result, *, sequence: str | None = None, opacity: float = 0.4) -> Any:
    """A NiiVue widget with the labels of a tissue, tumour, cord or strip result over its scan.

    `sequence` picks the scan, as in "flair"; by default it is the first.
    """
    niivue = require("ipyniivue", "notebook", "grisea.view")
    own: Any = result
    if isinstance(result, str | PathLike) or not (
        hasattr(own, "labels") or hasattr(own, "stripped")
    ):
        raise InputError("Give the result of segment_tissue, segment_tumor, segment_cord or strip.")
    scans = grisea.aligned_scans(result)
    if sequence not in (None, *scans):
        raise InputError(f"This result has no {sequence} scan. Choose from {', '.join(scans)}.")
    scan = scans[sequence or next(iter(scans))]
    labels = own.labels if hasattr(own, "labels") else own.mask
    box = bounding_box(np.asanyarray(scan.dataobj) != 0)
    scan, labels = scan.slicer[box], labels.slicer[box]
    rows = own.files().get("dseg.tsv", [{"index": 1, "color": MASK.color}])

    # The colours go in the voxels, since ipyniivue can lose a table of labels while it loads.
    palette = np.zeros(256, RGBA)
    for row in rows:
        palette[row["index"]] = ImageColor.getcolor(row["color"], "RGBA")
    colors = palette[np.asanyarray(labels.dataobj)]
    unoriented = any(warning.name == "no-orientation" for warning in result.warnings)
    widget = niivue.NiiVue(
        height=480,
        slice_type=niivue.SliceType.AXIAL if scan.shape[2] == 1 else niivue.SliceType.MULTIPLANAR,
        is_nearest_interpolation=True,
        is_orientation_text_visible=not (unoriented or result.suffix == ".png"),
    )
    widget.load_volumes(
        [
            {"name": "scan.nii.gz", "data": _packed(np.asanyarray(scan.dataobj), scan)},
            {"name": "labels.nii.gz", "data": _packed(colors, labels), "opacity": opacity},
        ]
    )
    return widget


def _packed(voxels: Array, grid: nib.Nifti1Image) -> bytes:
    return igzip.compress(nib.Nifti1Image(voxels, grid.affine).to_bytes(), 1)
