import shutil
import sys

import highdicom as hd
import nibabel as nib
import numpy as np
import pydicom
import pytest

from grisea import InputError
from grisea.io.dicom_seg import check_dicom_seg, write_dicom_seg
from grisea.io.scan import read_scan

NAMES = {1: "GM", 2: "WM", 3: "CSF", 7: "Lesion"}


def assert_round_trip(scan, path):
    numbers = np.random.default_rng(0).integers(0, 5, scan.image.shape)
    check_dicom_seg(scan)
    write_dicom_seg(np.array([0, *NAMES])[numbers], NAMES, scan, path)
    segmentation = hd.seg.segread(path)
    volume = segmentation.get_volume(combine_segments=True)
    found = nib.as_closest_canonical(nib.Nifti1Image(volume.array, volume.get_affine("RAH")))
    np.testing.assert_allclose(found.affine, scan.image.affine, atol=0.01)
    np.testing.assert_array_equal(found.dataobj, numbers)
    return segmentation


@pytest.mark.parametrize("orientation", [(0, 1, 0, 0, 0, -1), (0.8, 0.6, 0, -0.6, 0.8, 0)])
def test_it_lies_on_its_source_and_refers_to_it(dicom_series, tmp_path, orientation):
    folder = dicom_series(orientation=orientation, places=(9, 0, 6, 3))
    uids = {pydicom.dcmread(file).SOPInstanceUID for file in folder.iterdir()}
    dicom_series(number=4)
    segmentation = assert_round_trip(read_scan(folder, series="3"), tmp_path / "seg.dcm")
    assert {uid for *_, uid in segmentation.get_source_image_uids()} == uids
    assert (segmentation.PatientID, segmentation.FrameOfReferenceUID) == ("ID4711", "1.2.4")
    kinds = [one.SegmentedPropertyTypeCodeSequence[0] for one in segmentation.SegmentSequence]
    assert [kind.CodeValue for kind in kinds] == ["389081007", "389080008", "65216001", "52988006"]


def test_it_refers_to_the_echo_that_was_segmented(dicom_series, tmp_path):
    dicom_series(EchoNumbers=1)
    folder = dicom_series(EchoNumbers=2, EchoTime=100)
    uids = {pydicom.dcmread(file).SOPInstanceUID for file in sorted(folder.iterdir())[4:]}
    segmentation = assert_round_trip(read_scan(folder, series="3.2"), tmp_path / "seg.dcm")
    assert {uid for *_, uid in segmentation.get_source_image_uids()} == uids


def test_from_a_zip(dicom_series, tmp_path):
    archive = shutil.make_archive(tmp_path / "study", "zip", dicom_series())
    assert_round_trip(read_scan(archive), tmp_path / "seg.dcm")


@pytest.mark.parametrize(
    "case",
    [
        "enhanced_philips_sag",
        "enhanced_siemens_axial",
        "enhanced_hyperfine_axial",
        "ge_axial_oblique",
    ],
)
def test_real_sources(data, tmp_path, case):
    assert_round_trip(read_scan(data / f"formats/dicom_{case}/dicom"), tmp_path / "seg.dcm")


def test_a_mosaic_is_refused(data):
    with pytest.raises(InputError, match="mosaic"):
        check_dicom_seg(read_scan(data / "formats/dicom_siemens_mosaic_axial/dicom"))


def test_refusals(dicom_series, saved, monkeypatch):
    with pytest.raises(InputError, match="is not DICOM"):
        check_dicom_seg(read_scan(saved()))
    scan = read_scan(dicom_series(StudyInstanceUID=""))
    with pytest.raises(InputError, match="has no StudyInstanceUID"):
        check_dicom_seg(scan)
    monkeypatch.setitem(sys.modules, "highdicom", None)
    with pytest.raises(InputError, match=r"pip install 'grisea\[dicom-seg\]'"):
        check_dicom_seg(scan)
