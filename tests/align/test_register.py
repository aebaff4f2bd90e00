import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from heads import nifti, phantom, scan, voxels, warned
from scipy.spatial.transform import Rotation

import grisea
from grisea.align.linear import mutual_information, rotation
from grisea.image import transform, translation

FAR = translation([10, 30, -38]) @ rotation(np.radians([24, 0, 18]))


def error_mm(found, true):
    points = transform(scan().affine, np.argwhere(phantom().labels.data).T[:, ::50])
    return np.linalg.norm(transform(found, points) - transform(true, points), axis=0).mean()


def test_rotation_matches_scipy():
    vector = np.array([0.3, -1.1, 0.4])
    np.testing.assert_allclose(rotation(vector)[:3, :3], Rotation.from_rotvec(vector).as_matrix())


def test_information_of_equal_and_of_independent_bins():
    assert mutual_information(np.eye(4))[0] == pytest.approx(np.log(4), abs=0.01)
    assert mutual_information(np.ones((4, 4)))[0] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("dof", "motion"),
    [
        (6, FAR),
        (9, FAR @ np.diag([1.06, 0.95, 1.03, 1])),
        (12, FAR @ np.array([[1.05, 0.04, 0, 0], [0, 0.96, -0.05, 0], [0, 0, 1, 0], [0, 0, 0, 1]])),
    ],
)
def test_a_far_motion_is_found_across_contrasts(dof, motion):
    result = grisea.register(nifti(), nifti(scan("t2").data, motion @ scan().affine), dof=dof)
    assert error_mm(result.fixed_to_moving, motion) < 0.15
    assert not result.warnings


@pytest.mark.parametrize(("axis", "dof"), [(0, 6), (1, 12), (2, 6)])
def test_two_slices_are_aligned_within_their_plane(axis, dof):
    cut, normal = np.s_[:,] * axis + np.s_[26:27,], np.eye(3)[axis]
    tilt = rotation(np.array([0.1, 0.2, -0.1]))
    motion = translation(4 - 4 * normal + 2 * normal) @ rotation(0.15 * normal)
    first, second = scan().data[cut], scan("t2").data[cut]
    affine = scan().affine @ translation(26 * normal)
    fixed, moving = nifti(first, tilt @ affine), nifti(second, tilt @ motion @ affine)
    result = grisea.register(fixed, moving, dof=dof)
    assert np.corrcoef(voxels(result.moved).ravel(), second.ravel())[0, 1] > 0.99
    turn = (np.linalg.inv(tilt) @ result.fixed_to_moving @ tilt)[:3, :3]
    np.testing.assert_allclose(turn[axis], normal, atol=1e-5)


def test_simpleitk_makes_the_same_image_from_the_transform(tmp_path):
    fixed, moving, out = tmp_path / "fixed.nii", tmp_path / "moving.nii", tmp_path / "out"
    nib.save(nifti().as_reoriented([[1, -1], [0, 1], [2, 1]]), fixed)
    nib.save(nifti(scan("t2").data, FAR @ scan().affine), moving)
    grisea.save(grisea.register(fixed, moving), out)
    theirs = sitk.Resample(
        sitk.ReadImage(moving), sitk.ReadImage(fixed), sitk.ReadTransform(out / "xfm.txt")
    )
    ours = voxels(nib.load(out / "desc-moved_image.nii.gz"))
    np.testing.assert_allclose(ours, sitk.GetArrayFromImage(theirs).T, atol=0.1)


def test_unrelated_images_are_flagged():
    noise = np.random.default_rng(0).random(scan().shape)
    assert warned(grisea.register(nifti(), nifti(noise))) == {"poor-alignment"}


def test_other_degrees_of_freedom_are_refused():
    with pytest.raises(grisea.InputError, match="6, 9 or 12"):
        grisea.register(nifti(), nifti(), dof=7)
