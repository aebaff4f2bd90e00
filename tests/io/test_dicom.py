import os
import shutil
import zipfile

import nibabel as nib
import numpy as np
import pydicom.fileset
import pytest
from numpy.testing import assert_allclose

import grisea
from grisea import InputError
from grisea.io import limits
from grisea.io.scan import read_scan, read_volumes

ORIENTATIONS = {
    "axial": (1, 0, 0, 0, 1, 0),
    "sagittal": (0, 1, 0, 0, 0, -1),
    "coronal": (1, 0, 0, 0, 0, -1),
    "oblique": (0.8, 0.6, 0, -0.6, 0.8, 0),
}


@pytest.fixture
def check(ramp):
    def assert_right(scan, voxels=6 * 8 * 4, warnings=()):
        assert scan.image.data.size == voxels
        assert_allclose(scan.image.data, ramp(scan.image.shape, scan.image.affine), atol=0.6)
        assert [warning.name for warning in scan.warnings] == list(warnings)

    return assert_right


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_values_lie_at_their_place_whatever_the_thickness(dicom_series, check, orientation):
    scan = read_scan(dicom_series(orientation=ORIENTATIONS[orientation]))
    check(scan)
    assert_allclose(sorted(scan.image.voxel_mm), (1, 2, 3), rtol=1e-5)
    assert scan.name == "study (series 3)"


def test_nested_folders_with_stray_files(dicom_series, check, tmp_path, saved):
    folder = dicom_series("Müller & <Co> 100%/a/b/c/d/e/f/g")
    (folder / "notes.txt").write_text("not a scan" * 100)
    (folder / "empty").touch()
    (folder / ".DS_Store").write_bytes(bytes(1000))
    shutil.copy(saved(), folder)
    shutil.copy(folder / "IM0001", folder / "IM0001 copy")
    check(read_scan(tmp_path / "Müller & <Co> 100%"))


def test_dicomdir(dicom_series, check, tmp_path):
    disc = pydicom.fileset.FileSet()
    for file in dicom_series(StudyID="1").iterdir():
        disc.add(file)
    disc.write(tmp_path / "disc")
    check(read_scan(tmp_path / "disc" / "DICOMDIR"))
    check(read_scan(tmp_path / "disc"))


def test_one_file_stands_for_its_series(dicom_series, check):
    dicom_series(number=2, places=(0, 3))
    folder = dicom_series(number=3)
    check(read_scan(folder / "IM0004"))
    check(read_scan(folder / "IM0000"), voxels=6 * 8 * 2)


def test_one_file_stands_for_its_own_stack_of_a_shared_series(dicom_series, check):
    dicom_series(places=(0, 3), orientation=ORIENTATIONS["sagittal"])
    check(read_scan(dicom_series(AcquisitionNumber=2) / "IM0004"))


def test_zip_paths_lead_nowhere(dicom_series, check, tmp_path):
    names = ["a/IM", "b/IM", "../escaped", f"{tmp_path}/escaped"]
    with zipfile.ZipFile(tmp_path / "Scan.ZIP", "w") as archive:
        for name, file in zip(names, dicom_series().iterdir(), strict=True):
            archive.writestr(name, file.read_bytes())
        archive.writestr("__MACOSX/._IM", bytes(200))
    check(read_scan(tmp_path / "Scan.ZIP"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Scan.ZIP", "study"]


@pytest.mark.parametrize("size", [2**29, 2**34])
def test_zip_that_claims_too_much(tmp_path, size):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        archive.writestr("IM", b"x")
        archive.filelist[0].file_size = size
    with pytest.raises(InputError, match=f"bomb.zip claims {size:,} bytes"):
        read_scan(tmp_path / "bomb.zip")


def test_zip_with_too_many_files(dicom_series, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_FILES", 3)
    with pytest.raises(InputError, match="in 4 files"):
        read_scan(shutil.make_archive(tmp_path / "many", "zip", dicom_series()))


def test_truncated_zip(dicom_series, tmp_path):
    path = shutil.make_archive(tmp_path / "cut", "zip", dicom_series())
    os.truncate(path, 900)
    with pytest.raises(InputError, match=r"cut\.zip is damaged"):
        read_scan(path)


def test_several_series_are_listed_and_one_is_picked(dicom_series, check):
    dicom_series(number=2, places=(0, 3), SeriesDescription="Scout")
    folder = dicom_series(number=12, SeriesDescription="T1 axial")
    with pytest.raises(InputError, match=r"(?s)2 series.*--series.*2 +localizer.*12 +t1.*T1 axial"):
        read_scan(folder)
    for series in ("12", "t1 AXIAL", "axial"):
        check(read_scan(folder, series=series))
    with pytest.raises(InputError, match="has no series '7'"):
        read_scan(folder, series="7")


def test_echoes_are_volumes_and_each_is_a_series(dicom_series, check):
    dicom_series(EchoNumbers=1, EchoTime=5)
    folder = dicom_series(EchoNumbers=2, EchoTime=15, RescaleSlope=0.5, RescaleIntercept=0)
    first, second = read_volumes(folder)
    check(first)
    assert_allclose(second.image.data, first.image.data / 2)
    assert read_scan(folder, series="3.2").sha256 == second.sha256
    with pytest.raises(InputError, match="holds 2 volumes"):
        read_scan(folder)


@pytest.mark.parametrize("orientation", ORIENTATIONS)
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("acquisition", ["2D", "3D"])
@pytest.mark.parametrize("places", [(0, 6, 9, 12, 15, 18), (0, 3, 6, 15, 18)])
def test_missing_slices_are_filled(dicom_series, check, orientation, order, acquisition, places):
    folder = dicom_series(
        places=places[::order], orientation=ORIENTATIONS[orientation], MRAcquisitionType=acquisition
    )
    check(read_scan(folder), voxels=6 * 8 * 7, warnings=["missing-slices"])


def test_a_gap_is_named_in_its_own_series(dicom_series, check):
    dicom_series(number=2)
    dicom_series(number=4)
    folder = dicom_series(places=(0, 3, 6, 12, 15, 18))
    check(read_scan(folder, series="2"))
    check(read_scan(folder, series="4"))
    (warning,) = read_scan(folder, series="3").warnings
    assert "6 slices are 3 mm apart, but 6 mm after slice 3" in warning.message


def test_a_gap_in_a_real_head_leaves_the_other_slices_as_they_were(data, tmp_path):
    """dcm2niix flips this stack, which it does to none of the made-up ones."""
    folder = data / "formats/dicom_siemens_sag_head_t1/dicom"
    files = sorted(folder.iterdir())
    for file in files[:1] + files[2:9] + files[11:]:
        shutil.copy(file, tmp_path)
    whole, gappy = read_scan(folder).image, read_scan(tmp_path).image
    assert_allclose(gappy.affine, whole.affine, atol=0.01)
    assert (gappy.data != whole.data).any(axis=(1, 2)).sum() == 3


def test_a_series_that_is_mostly_gap(dicom_series):
    folder = dicom_series(places=(0, 3, 6, 30, 33, 36))
    with pytest.raises(InputError, match=r"24 mm after slice 3.*too much"):
        read_scan(folder)
    assert grisea.info(folder)[0].warnings[0].name == "unusable-series"


def test_each_slice_has_its_own_scale(dicom_series, check):
    def rescale(header):
        header.RescaleSlope, header.RescaleIntercept = 1, 100 * header.InstanceNumber
        header.PixelData = (header.pixel_array - 100 * int(header.InstanceNumber)).tobytes()

    check(read_scan(dicom_series(edit=rescale)))


def test_no_orientation(dicom_series):
    scan = read_scan(dicom_series(edit=lambda header: header.pop("ImageOrientationPatient")))
    assert not scan.oriented
    assert "no-orientation" in [warning.name for warning in scan.warnings]


def test_a_truncated_file_is_never_passed_over(dicom_series, check):
    folder = dicom_series()
    os.truncate(folder / "IM0003", (folder / "IM0003").stat().st_size - 50)
    with pytest.raises(InputError, match="truncated"):
        read_scan(folder)
    dicom_series(number=5)
    with pytest.raises(InputError, match="damaged"):
        read_scan(folder)
    check(read_scan(folder, series="5"), warnings=["damaged-dicom"])


def test_a_header_that_claims_too_much(dicom_series):
    with pytest.raises(InputError, match="study holds DICOM that is truncated"):
        read_scan(dicom_series(Rows=30000, Columns=30000))


def test_no_dicom(tmp_path):
    (tmp_path / "notes.txt").write_text("not a scan\n" * 100)
    for path in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(InputError, match="holds no DICOM images"):
            read_scan(path)


def test_nothing_of_the_patient_gets_out(dicom_series, command, tmp_path):
    folder = dicom_series(ImageComments="Doe")
    command("convert", folder, "-o", tmp_path / "scan.nii")
    dicom_series(number=4, PatientID="ID4712")
    seen = (tmp_path / "scan.nii").read_bytes().decode("latin-1")
    seen += str(command("info", folder)) + str(command("convert", folder, "-o", tmp_path / "b.nii"))
    for secret in ("Doe", "ID471", "1970", "2020", "101112"):
        assert secret not in seen


def test_every_reference_case_converts(data, tmp_path):
    for expected in data.glob("formats/*/expected*.nii.gz"):
        source = next(
            path
            for path in expected.parent.iterdir()
            if not path.name.startswith("expected") and path.suffix != ".raw"
        )
        series = expected.name.removesuffix(".nii.gz").partition("_")[2] or None
        warnings = grisea.convert(source, tmp_path / "a.nii", series=series, overwrite=True)
        ours, theirs = (
            nib.as_closest_canonical(nib.squeeze_image(nib.load(path, mmap=False)))
            for path in (tmp_path / "a.nii", expected)
        )
        assert not warnings, source
        assert np.allclose(ours.affine, theirs.affine, atol=1e-2), source
        assert np.allclose(ours.get_fdata(), theirs.get_fdata(), rtol=1e-3, atol=1e-3), source
