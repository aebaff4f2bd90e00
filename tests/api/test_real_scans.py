"""On the public reference scans."""

import nibabel as nib
import numpy as np
import pytest
from heads import dice, voxels

import grisea


def test_an_old_brain_against_manual_labels(data):
    case = data / "miccai2012" / "1128"
    result = grisea.segment_tissue(t1=case / "T1.nii.gz")
    labels, truth = voxels(result.labels), voxels(nib.load(case / "labels.nii.gz"))
    drawn = truth > 0
    assert dice(np.isin(labels[drawn], [2, 7]), truth[drawn] == 3) > 0.88
    assert np.mean(labels[truth == 3] == 1) < 0.1  # its lesions stay out of grey matter
    assert result.volumes["lesion"] > 10
    assert not result.warnings


def test_a_clinical_study_with_unaligned_sequences(data):
    case = data / "sessions" / "patient12_study1"
    result = grisea.segment_tissue(
        **{s.lower(): case / f"{s}.nii.gz" for s in ("T1", "T2", "FLAIR")}
    )
    assert 0.75 < result.volumes["brain_parenchymal_fraction"] < 0.9
    assert not result.warnings


def test_from_dicom_to_dicom_seg(data, tmp_path):
    import highdicom

    study = data / "formats" / "dicom_siemens_sag_head_t1" / "dicom"
    result = grisea.segment_tissue(study, dicom_seg=True)
    grisea.save(result, tmp_path)
    assert list(result.provenance["inputs"]) == ["t1"]
    assert not result.warnings
    seg = highdicom.seg.segread(tmp_path / "dseg.dcm").get_volume(combine_segments=True)
    ours = np.bincount(voxels(result.labels).ravel())[1:]
    np.testing.assert_array_equal(np.bincount(seg.array.ravel())[1:], ours)


def test_a_neck_is_no_head(data):
    with pytest.raises(grisea.InputError, match="brain"):
        grisea.segment_tissue(t2star=sorted(data.glob("cord_neck/*/T2star.nii.gz"))[0])


def test_the_eyes_stay_out_of_a_t2s_mask(data):
    result = grisea.segment_tissue(t2=data / "sessions" / "patient12_study2" / "T2.nii.gz")
    to_atlas = np.array(result.provenance["world_to_atlas"]) @ result.mask.affine
    x, y, z = nib.affines.apply_affine(to_atlas, np.argwhere(voxels(result.mask))).T
    assert np.linalg.norm([abs(x) - 33, y - 58, z + 36], axis=0).min() > 10
