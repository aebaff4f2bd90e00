import os
import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from PIL import Image

import grisea


def test_info_on_a_file(command, saved, voxels):
    status, output, _ = command("info", saved(np.stack([voxels] * 2, axis=3)))
    assert status == 0
    assert output.splitlines() == [
        "name         scan.nii.gz",
        "format       NIfTI-1",
        "type         int16",
        "shape        4 x 5 x 6 x 2",
        "voxel (mm)   2 x 3 x 4",
        "orientation  PSL",
    ]


def test_info_reads_no_voxels(saved):
    path = saved(np.random.default_rng(0).random((50, 50, 50)))
    os.truncate(path, path.stat().st_size - 100)
    assert grisea.info(path)[0].shape == (50, 50, 50)


def test_info_on_a_study(command, dicom_series):
    dicom_series(SeriesDescription="[b]Ax T1")
    _, output, _ = command("info", dicom_series(number=4, EchoTime=100, RepetitionTime=4000))
    assert output.splitlines() == [
        "series  seems to be  shape      voxel (mm)  orientation  person  description",
        "3       t1           8 x 6 x 4  1 x 2 x 3   LAS          1       [b]Ax T1",
        "4       t2           8 x 6 x 4  1 x 2 x 3   LAS          1",
    ]


@pytest.mark.parametrize("dtype", [np.uint8, np.complex64, [(color, "u1") for color in "RGB"]])
def test_convert_takes_what_is_no_scan(saved, affine, tmp_path, dtype):
    data = np.ones((2, 3, 4, 5), dtype)
    grisea.convert(saved(data), tmp_path / "new" / "b.nii")
    image = nib.load(tmp_path / "new" / "b.nii")
    np.testing.assert_array_equal(image.dataobj, data)
    np.testing.assert_array_equal(image.affine, affine)


def test_convert_picks_a_volume(command, saved, voxels, tmp_path):
    path = saved(np.stack([voxels, -voxels], axis=3))
    assert command("convert", path, "--volume", 1, "-o", tmp_path / "b.nii")[0] == 0
    np.testing.assert_array_equal(nib.load(tmp_path / "b.nii").dataobj, -voxels)


def test_a_picture_to_nifti_and_back(voxels, tmp_path):
    Image.fromarray(voxels[1].astype(np.uint8)).save(tmp_path / "a.png")
    grisea.convert(tmp_path / "a.png", tmp_path / "b.nii.gz", pixel_mm=0.5)
    grisea.convert(tmp_path / "b.nii.gz", tmp_path / "c.png")
    assert grisea.info(tmp_path / "b.nii.gz")[0].voxel_mm[:2] == (0.5, 0.5)
    np.testing.assert_array_equal(Image.open(tmp_path / "c.png"), voxels[1])


def test_convert_replaces_a_different_file_only_when_told(command, saved, tmp_path):
    arguments = "convert", saved(), "-o", tmp_path / "b.nii"
    (tmp_path / "b.nii").write_text("mine")
    status, _, error = command(*arguments)
    assert status == 2 and "--overwrite" in error
    assert (tmp_path / "b.nii").read_text() == "mine"
    assert command(*arguments, "--overwrite")[0] == command(*arguments)[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.nii", "scan.nii.gz"]


def test_bad_input_leaves_nothing(command, saved, tmp_path):
    path = saved(np.random.default_rng(0).random((50, 50, 50)))
    os.truncate(path, path.stat().st_size - 100)
    status, _, error = command("convert", path, "-o", tmp_path / "new" / "b.nii")
    assert status == 2 and error.startswith("grisea: scan.nii.gz is damaged")
    assert list(tmp_path.iterdir()) == [path]


def test_warnings_are_shown(command, dicom_series, tmp_path):
    folder = dicom_series(places=(0, 3, 6, 12, 15))
    assert "warning: missing-slices" in command("convert", folder, "-o", tmp_path / "a.nii")[2]


def test_reading_a_nifti_imports_nothing_heavy(saved):
    program = (
        "import sys, grisea.cli, grisea.startup; grisea.startup.tune_process();"
        "from grisea.io.scan import read_scan;"
        "read_scan(sys.argv[1]); print(*sys.modules); import pydicom"
    )
    modules = subprocess.check_output([sys.executable, "-c", program, saved()], text=True).split()
    heavy = {"pydicom", "SimpleITK", "h5py", "highdicom", "PIL", "nrrd", "scipy.io", "numba"}
    assert not heavy & set(modules)


def test_register_picks_a_series_for_each_scan(command, dicom_series):
    dicom_series(number=3)
    study = dicom_series(number=4)
    _, _, error = command("register", study, study, "--series", "3,9", "-o", study / "out")
    assert "9" in error.splitlines()[0].replace(str(study), "")
    inputs = grisea.register(study, study, series="4,3").provenance["inputs"]
    assert [scan["name"][-2] for scan in inputs.values()] == ["4", "3"]
