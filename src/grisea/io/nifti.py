"""NIfTI, and the other containers that nibabel reads: Analyze, MGH and MINC."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import prod
from pathlib import Path

import nibabel as nib
from isal import igzip
from nibabel.arrayproxy import ArrayProxy
from nibabel.filebasedimages import FileBasedImage
from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError
from grisea.io.extras import require
from grisea.io.limits import check_shape
from grisea.io.stored import Stored, reading

SUFFIXES = (".nii", ".hdr", ".img", ".mgh", ".mgz", ".mnc")
FORMATS = {
    nib.Nifti2Pair: "NIfTI-2",
    nib.Nifti2Image: "NIfTI-2",
    nib.Nifti1Pair: "NIfTI-1",
    nib.AnalyzeImage: "Analyze",
    nib.MGHImage: "MGH",
    nib.Minc2Image: "MINC2",
    nib.Minc1Image: "MINC1",
}
MOST_EXPANSION = {".gz": 1032, ".mgz": 1032, ".nii": 1, ".img": 1, ".mgh": 1}  # deflate's ceiling


@contextmanager
def open_nibabel(path: Path, name: str) -> Iterator[Stored]:
    with ExitStack() as stack:
        with reading(name):
            image = _load(path, name)
            if not isinstance(image, SpatialImage):
                raise InputError(f"{name} holds no voxel grid. Give an anatomical scan.")
            check_shape(image.shape, name)
            _check_length(image, name)
            stream = None
            if path.name.lower().endswith(".nii.gz"):
                stream = stack.enter_context(igzip.open(path))
                image = type(image).from_stream(stream)  # type: ignore[attr-defined]
        yield from_nibabel(image, name, path if len(image.file_map) == 1 else None)
        if stream:
            with reading(name):
                stream.read(1)  # gzip verifies its checksum on reaching the end


def _load(path: Path, name: str) -> FileBasedImage:
    try:
        return nib.load(path)
    except ModuleNotFoundError:  # MINC2 is HDF5
        require("h5py", "formats", f"Reading {name}")
        raise


def from_nibabel(image: SpatialImage, name: str, file: Path | None = None) -> Stored:
    format = next((text for kind, text in FORMATS.items() if isinstance(image, kind)), "image")
    return Stored(image, name, format, file, oriented=_is_oriented(image))


def _is_oriented(image: SpatialImage) -> bool:
    if isinstance(image, nib.Nifti1Pair):
        return bool(image.header["qform_code"] or image.header["sform_code"])
    if isinstance(image, nib.AnalyzeImage):
        matrix = image.file_map.get("mat")  # SPM keeps the orientation in a file of its own
        return bool(matrix and matrix.filename and Path(matrix.filename).exists())
    return image.affine is not None


def _check_length(image: SpatialImage, name: str) -> None:
    """Refuse a file too short for its header before memory is set aside for its voxels."""
    if isinstance(image.dataobj, ArrayProxy):
        file = Path(str(image.file_map["image"].filename))
        needed = image.dataobj.offset + prod(map(int, image.shape)) * image.dataobj.dtype.itemsize
        if file.stat().st_size * MOST_EXPANSION.get(file.suffix.lower(), needed) < needed:
            raise InputError(
                f"{name} is truncated: its header calls for {needed:,} bytes. "
                "Copy or export it again."
            )
