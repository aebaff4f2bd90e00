"""NRRD and MetaImage, whose worlds usually run to the left, back and top (LPS)."""

from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.affines import from_matvec

from grisea.errors import InputError
from grisea.image import Array
from grisea.io.extras import require
from grisea.io.limits import check_shape
from grisea.io.stored import Stored, reading

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
NRRD_SPACE_SIGNS = {
    **dict.fromkeys(("right-anterior-superior", "ras"), (1, 1, 1)),
    **dict.fromkeys(("left-anterior-superior", "las"), (-1, 1, 1)),
    **dict.fromkeys(("left-posterior-superior", "lps"), (-1, -1, 1)),
}
NRRD_MM_PER_UNIT = {"m": 1000, "cm": 10, "um": 0.001, "microns": 0.001}


def open_nrrd(path: Path, name: str) -> Stored:
    import nrrd

    with reading(name), path.open("rb") as file:
        # From bytes, pynrrd would drop the accents in the name of a detached data file.
        detached = path.suffix.lower() == ".nhdr"
        header = nrrd.read_header(path.read_text("utf-8").splitlines() if detached else file)
        check_shape(header["sizes"].tolist(), name)
        data = nrrd.read_data(header, file, str(path))
        steps = _nrrd_steps(header)
        spatial = np.flatnonzero(np.isfinite(steps).all(axis=1))[:3]
        data = np.moveaxis(data, tuple(spatial), range(len(spatial)))
        signs = NRRD_SPACE_SIGNS.get(header.get("space", "").lower())
        unit = NRRD_MM_PER_UNIT.get(header.get("space units", ["mm"])[0], 1)
        affine = _affine(steps[spatial].T, header.get("space origin", np.zeros(3)))
        affine = np.diag([*np.multiply(signs or (-1, -1, 1), unit), 1]) @ affine
        image = _image(data if len(spatial) == 3 else np.expand_dims(data, 2), affine)
    oriented = signs is not None and "space directions" in header
    return Stored(image, name, "NRRD", None if detached else path, oriented)


def _nrrd_steps(header: dict[str, Any]) -> Array:
    """A row for each axis: its step in the world, or NaN if it is not an axis of space."""
    if "space directions" in header:
        return np.asarray(header["space directions"], float)
    return np.diag(header.get("spacings", np.ones(header["dimension"])))


def open_metaimage(path: Path, name: str) -> Stored:
    itk = require("SimpleITK", "formats", f"Reading {name}")
    reader = itk.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(path))
    with reading(name):
        try:
            reader.ReadImageInformation()
            check_shape((*reader.GetSize(), reader.GetNumberOfComponents()), name)
            found = reader.Execute()
        except RuntimeError as error:  # its text is mostly the C++ source's location
            raise InputError(
                f"{name} is damaged, or its data file is missing. Copy or export it again."
            ) from error
        axes = found.GetDimension()
        data = np.moveaxis(itk.GetArrayFromImage(found), range(axes), range(axes)[::-1])
        steps = np.reshape(found.GetDirection(), (axes, axes)) * found.GetSpacing()
        affine = LPS_TO_RAS @ _affine(steps, found.GetOrigin())
        image = _image(data if axes > 2 else np.expand_dims(data, 2), affine)
    whole = path.suffix.lower() == ".mha"
    return Stored(image, name, "MetaImage", path if whole else None, oriented=axes > 2)


def _affine(steps: Array, origin: Any) -> Array:
    """From two or more axes' steps, as columns. A lone slice is taken to be 1 mm thick."""
    steps = np.pad(steps, (0, 1))[:3, : min(steps.shape[1], 3)]
    if steps.shape[1] == 2:
        normal = np.cross(*steps.T)
        steps = np.column_stack([steps, normal / np.linalg.norm(normal)])
    return from_matvec(steps, np.pad(origin, (0, 1))[:3])


def _image(data: Array, affine: Array) -> nib.spatialimages.SpatialImage:
    data = data.astype(data.dtype.newbyteorder("="), copy=False)
    return nib.spatialimages.SpatialImage(data, affine)
