"""A result in a Jupyter notebook."""

from os import PathLike
from typing import Any

import nibabel as nib
import numpy as np
from PIL import ImageColor

import grisea
from grisea.api.results import Result
from grisea.api.saved import MASK
from grisea.errors import InputError
from grisea.io.extras import require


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
    rows = own.files().get("dseg.tsv", [{"index": 1, "name": MASK.name, "color": MASK.color}])

    overlay = niivue.Volume(data=_as_bytes(labels), name="labels.nii", opacity=opacity)
    red, green, blue = zip((0, 0, 0), *(ImageColor.getrgb(r["color"]) for r in rows), strict=True)
    codes, names = [0, *(row["index"] for row in rows)], ["", *(row["name"] for row in rows)]
    overlay.set_colormap_label(
        {"R": list(red), "G": list(green), "B": list(blue), "I": codes, "labels": names}
    )
    planes = niivue.SliceType.AXIAL if scan.shape[2] == 1 else niivue.SliceType.MULTIPLANAR
    widget = niivue.NiiVue(height=480, slice_type=planes, is_nearest_interpolation=True)
    widget.load_volumes([niivue.Volume(data=_as_bytes(scan), name="scan.nii"), overlay])
    return widget


def _as_bytes(image: nib.Nifti1Image) -> bytes:
    return nib.Nifti1Image(np.asanyarray(image.dataobj), image.affine).to_bytes()
