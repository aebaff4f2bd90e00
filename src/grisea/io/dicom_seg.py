"""A label map as a DICOM Segmentation that lies frame for frame on its source series."""

from collections.abc import Iterator
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grisea.errors import InputError
from grisea.image import Array, transform
from grisea.io.dicom.files import locate
from grisea.io.extras import require
from grisea.io.lps import LPS_TO_RAS
from grisea.io.scan import Scan
from grisea.io.stored import DicomOrigin, reading

# SNOMED category and type of the BIDS tissue codes and the tumor codes, by their names in pydicom.
CONCEPTS = {
    1: ("Tissue", "GrayMatter"),
    2: ("Tissue", "WhiteMatter"),
    3: ("BodySubstance", "CerebrospinalFluid"),
    7: ("MorphologicallyAbnormalStructure", "Lesion"),
    101: ("MorphologicallyAbnormalStructure", "Neoplasm"),
    102: ("MorphologicallyAbnormalStructure", "Lesion"),  # edema, or a tumor undivided
    103: ("MorphologicallyAbnormalStructure", "Neoplasm"),
}
# The standard wants these present, if empty; anonymizers often remove them.
MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime"),
)
NEEDED = ("StudyInstanceUID", "SOPInstanceUID", "SOPClassUID")
SERIES_NUMBER_OFFSET = 9000  # so that viewers list it after the acquired series


def check_dicom_seg(scan: Scan) -> None:
    """Before computing: raise InputError unless a result on `scan` can be written as a SEG."""
    _sources(scan)


def write_dicom_seg(
    labels: Array, names: dict[int, str], scan: Scan, path: str | PathLike[str]
) -> None:
    """Write one segment for each of `names`, numbered from 1 in the order of their codes.

    `labels` is on `scan.image`'s grid. Codes 1 GM, 2 WM, 3 CSF and 7 lesion get their SNOMED
    terms, and any other is plain tissue. Like its source, the file names the patient.
    """
    sources = _sources(scan)
    import highdicom as hd

    codes = sorted(set(names) - {0})
    numbers = np.zeros(labels.shape, np.uint8)
    for number, code in enumerate(codes, 1):
        numbers[labels == code] = number
    frames = [_sample(numbers, plane, one) for one in sources for plane in _planes(one, scan)]
    segmentation = hd.seg.Segmentation(
        sources,
        np.stack(frames),
        hd.seg.SegmentationTypeValues.BINARY,
        [_segment(number, code, names[code]) for number, code in enumerate(codes, 1)],
        series_instance_uid=hd.UID(),
        series_number=SERIES_NUMBER_OFFSET + int(sources[0].get("SeriesNumber") or 0),
        sop_instance_uid=hd.UID(),
        instance_number=1,
        manufacturer="grisea",
        manufacturer_model_name="grisea",
        software_versions=version("grisea"),
        device_serial_number="0",
        series_description="grisea segmentation (research use)",
        omit_empty_frames=any(frame.any() for frame in frames),
    )
    segmentation.save_as(Path(path))


def _segment(number: int, code: int, name: str) -> Any:
    import highdicom as hd
    from pydicom.sr.codedict import codes

    category, kind = (getattr(codes.SCT, term) for term in CONCEPTS.get(code, ("Tissue", "Tissue")))
    algorithm = hd.AlgorithmIdentificationSequence(
        "grisea", codes.cid7162.ClusterAnalysis, version("grisea")
    )
    return hd.seg.SegmentDescription(number, name, category, kind, "AUTOMATIC", algorithm)


def _sources(scan: Scan) -> list[Any]:
    """The headers of the series' images that lie on the scan's grid, one for each place."""
    if scan.dicom is None:
        raise InputError(
            f"{scan.name} is not DICOM, and a DICOM SEG refers to its source series. "
            "Give the DICOM files, or leave out --dicom-seg."
        )
    require("highdicom", "dicom-seg", "Writing a DICOM SEG")
    sources = []
    places: set[tuple[float, ...] | None] = set()
    with reading(scan.name):
        for header in _headers(scan.dicom):
            _complete(header, scan.name)
            own = {_place(plane, header, scan) for plane in _planes(header, scan)}
            if len(own) == _frame_count(header) and None not in own and not own & places:
                sources.append(header)
                places |= own
    if not sources or (len(sources) > 1 and len(places) > len(sources)):
        raise InputError(
            f"The frames of {scan.name} are not one slice each of one volume, as in a mosaic or a "
            "file of several echoes, so a DICOM SEG cannot refer to them. Leave out --dicom-seg."
        )
    for header in sources[1:]:  # they differ by rounding, and highdicom wants them equal
        header.ImageOrientationPatient = sources[0].ImageOrientationPatient
    return sources


def _headers(origin: DicomOrigin) -> Iterator[Any]:
    import pydicom

    with locate(origin.path) as files:
        for file in sorted(files.folder.glob("**/*" if files.depth else "*")):
            if file.is_file() and pydicom.misc.is_dicom(file):
                header = pydicom.dcmread(file, stop_before_pixels=True)
                if _belongs(header, origin):
                    yield header


def _belongs(header: Any, origin: DicomOrigin) -> bool:
    echo = header.get("EchoNumbers")
    same_echo = not echo or not origin.echo or echo == origin.echo
    return header.get("SeriesInstanceUID") == origin.series_uid and "Rows" in header and same_echo


def _complete(header: Any, name: str) -> None:
    from pydicom.uid import generate_uid

    if absent := [keyword for keyword in NEEDED if not header.get(keyword)]:
        raise InputError(
            f"{name} has no {absent[0]}, which a DICOM SEG refers to. "
            "Export it again with its UIDs, or leave out --dicom-seg."
        )
    for keyword in MAY_BE_EMPTY:
        header.setdefault(keyword, None)
    if not header.get("FrameOfReferenceUID"):  # the series is then a frame of reference of its own
        header.FrameOfReferenceUID = generate_uid(entropy_srcs=[header.SeriesInstanceUID])
    if "PerFrameFunctionalGroupsSequence" in header:
        _share_geometry(header)


def _share_geometry(header: Any) -> None:
    """Scanners may repeat pixel size and orientation for each frame; highdicom wants them once."""
    from pydicom import Dataset

    header.SharedFunctionalGroupsSequence = header.get("SharedFunctionalGroupsSequence") or [
        Dataset()
    ]
    first = header.PerFrameFunctionalGroupsSequence[0]
    for keyword in ("PixelMeasuresSequence", "PlaneOrientationSequence"):
        if keyword in first:
            header.SharedFunctionalGroupsSequence[0].add(first[keyword])


def _frame_count(header: Any) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _planes(header: Any, scan: Scan) -> Iterator[Array]:
    """For each frame, the matrix from its (column, row, 0) to the scan's voxel indices."""
    from highdicom.spatial import PixelToReferenceTransformer

    lps_to_voxel = np.linalg.inv(scan.image.affine) @ LPS_TO_RAS
    enhanced = "PerFrameFunctionalGroupsSequence" in header
    for frame in range(1, _frame_count(header) + 1):
        to_lps = PixelToReferenceTransformer.for_image(header, frame if enhanced else None)
        yield lps_to_voxel @ to_lps.affine


def _place(plane: Array, header: Any, scan: Scan) -> tuple[float, ...] | None:
    """A frame's first voxel, if it is a whole slice of the scan."""
    ends = transform(plane, np.array([[0.0, header.Columns - 1], [0, header.Rows - 1], [0, 0]]))
    voxels, shape = np.rint(ends), np.array(scan.image.shape)
    sides = abs(voxels[:, 1] - voxels[:, 0]) + 1
    inside = (voxels >= 0).all() and (voxels < shape[:, None]).all()
    if inside and (sides == shape).sum() >= 2 and (sides == 1).any():
        return tuple(ends[:, 0].round(2))
    return None


def _sample(numbers: Array, plane: Array, header: Any) -> Array:
    rows, columns = np.indices((header.Rows, header.Columns), float).reshape(2, -1)
    voxels = np.rint(transform(plane, np.stack([columns, rows, 0 * rows]))).astype(int)
    return numbers[tuple(voxels)].reshape(header.Rows, header.Columns)
