import nibabel as nib
import numpy as np
import SimpleITK as sitk
from numpy.testing import assert_allclose

from grisea.image import translation
from grisea.io.scan import read_scan
from grisea.io.transform import flirt_text, itk_text


def flirt(matrix, voxels, fixed_affine, moving_affine):
    scans = (read_scan(nib.Nifti1Image(voxels, one)) for one in (fixed_affine, moving_affine))
    return np.loadtxt(flirt_text(matrix, *scans).splitlines())


def test_itk_maps_the_same_points_in_lps(tmp_path):
    matrix = np.array([[0, -1, 0.1, 5], [1, 0, 0, 6], [0.2, 0, 2, 7], [0, 0, 0, 1]])
    (tmp_path / "xfm.txt").write_text(itk_text(matrix))
    # In RAS, (1, 2, 3) goes to (3.3, 7, 13.2).
    moved = sitk.ReadTransform(tmp_path / "xfm.txt").TransformPoint((-1, -2, 3))
    assert_allclose(moved, (-3.3, -7, 13.2))


def test_flirt_runs_from_moving_to_fixed_with_x_to_the_left(voxels):
    for x in (2, -2):
        affine = np.diag([x, 3, 4, 1])
        assert_allclose(
            flirt(translation((1, 2, 3)), voxels, affine, affine), translation((1, -2, -3))
        )


def test_flirt_ignores_a_flip_of_x_in_storage(voxels):
    flipped = translation((6, 0, 0)) @ np.diag([-2, 3, 4, 1])
    assert_allclose(flirt(np.eye(4), voxels, np.diag([2, 3, 4, 1]), flipped), np.eye(4))


def test_flirt_uses_each_files_own_axes(voxels, affine):
    # `affine` is right-handed, so its first axis is reversed: scaled (a, b, c) is at voxel
    # (3 - a/2, b/3, c/4), which is (10 - c, 14 + a, 30 + b) in the world.
    expected = [[0, 0, 1, -10], [1, 0, 0, 14], [0, 1, 0, 30], [0, 0, 0, 1]]
    assert_allclose(flirt(np.eye(4), voxels, np.diag([-1, 1, 1, 1]), affine), expected, atol=1e-9)
