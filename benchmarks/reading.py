"""Time reading and writing against the tools that do nothing else.

python benchmarks/reading.py DATA_FOLDER
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import dcm2niix
import nibabel as nib
import numpy as np
import pydicom

from grisea.io.scan import read_scan
from grisea.io.write import write_image

REPEATS = 15


def compare(task: str, ours: Callable[[], object], theirs: Callable[[], object], peer: str) -> None:
    """The best of alternating runs, which other work on the machine disturbs least."""
    own_s, peer_s = np.min([[seconds(ours), seconds(theirs)] for _ in range(REPEATS)], axis=0)
    print(f"{task:<34}{own_s:7.3f} s   {peer:<16}{peer_s:7.3f} s   ratio {own_s / peer_s:.2f}")


def seconds(task: Callable[[], object]) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def run_dcm2niix(folder: Path, compress: str) -> None:
    with TemporaryDirectory() as output:
        command = [dcm2niix.bin, "-z", compress, "-o", output, folder]
        subprocess.run(command, check=True, capture_output=True)


def compare_dicom(task: str, folder: Path) -> None:
    for compress in "ni":
        compare(
            task,
            lambda: read_scan(folder),
            lambda compress=compress: run_dcm2niix(folder, compress),
            f"dcm2niix -z {compress}",
        )


def lengthen(series: Path, folder: Path, slices: int) -> Path:
    """A sagittal series' files over and over, 1 mm apart: as many as a 3-D T1 has."""
    files = sorted(series.iterdir())
    for number in range(slices):
        header = pydicom.dcmread(files[number % len(files)])
        header.InstanceNumber = number + 1
        header.SOPInstanceUID = pydicom.uid.generate_uid()
        header.ImagePositionPatient[0] = number
        header.save_as(folder / f"{number}.dcm")
    return folder


def compare_nifti(path: Path, output: Path) -> None:
    def with_nibabel() -> np.ndarray:
        image = nib.as_closest_canonical(nib.load(path))
        return np.ascontiguousarray(image.get_fdata(dtype=np.float32))

    compare("read a 1 mm .nii.gz", lambda: read_scan(path), with_nibabel, "nibabel")
    scan = read_scan(path)
    result = scan.restore(scan.image.data)
    compare(
        "write a 1 mm float .nii.gz",
        lambda: write_image(result, output),
        lambda: nib.save(result, output),
        "nibabel",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of reference scans")
    data = parser.parse_args().data
    head = data / "formats/dicom_siemens_sag_head_t1/dicom"
    compare_dicom("read DICOM, 35 slices", head)
    compare_dicom("read JPEG 2000 DICOM, 4 slices", data / "formats/dicom_jpeg2000/dicom")
    with TemporaryDirectory() as scratch:
        compare_dicom("read DICOM, 176 slices", lengthen(head, Path(scratch), 176))
        compare_nifti(data / "miccai2012/1003/T1.nii.gz", Path(scratch) / "out.nii.gz")


if __name__ == "__main__":
    main()
