from functools import cache

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from heads import clean_result, nifti, phantom, scan, tissue_dice, voxels, warned
from scipy import ndimage
from scipy.spatial.transform import Rotation

import grisea
from grisea.brain.atlas import FULL, Tissue, load_atlas
from grisea.brain.standard import SPACE
from grisea.image import transform


@cache
def warped():
    moved = nib.affines.from_matvec(Rotation.from_rotvec([0.2, 0, 0.1]).as_matrix(), [9, -20, 14])
    t1 = nifti(affine=moved @ scan().affine).as_reoriented([[1, -1], [0, 1], [2, 1]])
    return grisea.segment_tissue(t1=t1, mni=True)


def test_maps_in_standard_space_lie_on_the_atlas():
    white = warped().mni.fractions["WM"]
    assert white.shape == (197, 233, 189)
    places = np.random.default_rng(0).integers(0, white.shape, (20_000, 3)).T
    atlas = load_atlas().maps_at(transform(white.affine, places))
    expected = atlas[[Tissue.WM, Tissue.STEM, Tissue.LESION]].sum(0) / FULL
    assert np.corrcoef(voxels(white)[tuple(places)], expected)[0, 1] > 0.92


@pytest.mark.parametrize("name", ["GM", "WM", "CSF"])
def test_modulation_keeps_the_volume(name):
    ml = voxels(warped().mni.modulated[name]).sum(dtype=float) / 1000
    assert ml == pytest.approx(warped().volumes[name], rel=0.01)


def test_simpleitk_applies_both_warps(tmp_path):
    grisea.save(warped(), tmp_path)
    own, standard = (
        sitk.ReadImage(tmp_path / f"{space}label-GM_probseg.nii.gz")
        for space in ("", f"space-{SPACE}_")
    )
    ways = (own, standard, f"T1w_to-{SPACE}", 0.001), (standard, own, f"{SPACE}_to-T1w", 0.02)
    warps = []
    for source, target, way, tolerance in ways:
        path = tmp_path / f"from-{way}_mode-image_xfm.nii.gz"
        warp = sitk.DisplacementFieldTransform(sitk.ReadImage(path, sitk.sitkVectorFloat64))
        error = sitk.GetArrayFromImage(sitk.Resample(source, target, warp) - target)
        assert np.abs(error).mean() < tolerance  # the way back has been interpolated twice
        warps.append(warp)
    for point in np.random.default_rng(0).uniform(-45, 45, (50, 3)).tolist():
        there_and_back = warps[1].TransformPoint(warps[0].TransformPoint(point))
        np.testing.assert_allclose(there_and_back, point, atol=0.2)


def test_mni_and_atlas_are_refused_where_they_cannot_work(tmp_path):
    with pytest.raises(grisea.InputError, match="--mni does not apply"):
        grisea.segment_tissue(t1=nifti(), method="kmeans", mni=True)
    with pytest.raises(grisea.InputError, match="One slice"):
        grisea.segment_tissue(t1=nifti().slicer[:, :, 45:46], mni=True)
    with pytest.raises(grisea.InputError, match="no template"):
        grisea.segment_tissue(t1=nifti(), atlas=tmp_path)


@cache
def with_large_left_ventricle():
    x, y, z = transform(scan().affine, np.indices(scan().shape).reshape(3, -1)).reshape(
        3, *scan().shape
    )
    body = (
        (phantom().labels.data == 3) & (x < -4) & (x > -25) & (abs(y + 8) < 25) & (abs(z - 20) < 8)
    )
    added = ndimage.binary_dilation(body, iterations=2) & (phantom().labels.data == 2) & (x < -2)
    return nifti(scan().data * np.where(added, 0.22, 1)), added.sum() * scan().voxel_ml


def test_regions_add_up_and_tell_left_from_right():
    t1, added_ml = with_large_left_ventricle()
    before, after = clean_result().volumes, grisea.segment_tissue(t1=t1).volumes
    for name in ("GM", "WM", "CSF"):
        assert after[f"{name}_left"] + after[f"{name}_right"] == pytest.approx(after[name])
    left, right = (
        after[key] - before[key] for key in ("lateral_ventricle_left", "lateral_ventricle_right")
    )
    assert left == pytest.approx(added_ml, rel=0.3)
    assert abs(right) < 0.1 * added_ml
    assert 0.1 < after["cerebellum_brainstem"] / after["brain"] < 0.15


def test_learning_passes_on_what_reading_noticed():
    image = nifti()
    image.set_qform(np.diag([1.0, 1, 1, 1]), "scanner", update_affine=False)
    assert [notice.name for notice in grisea.learn_atlas(image).warnings] == ["qform-sform-differ"]


def test_a_learned_atlas_takes_on_the_cohort_and_segments(tmp_path, command):
    for name, image in (("a", with_large_left_ventricle()[0]), ("blank", nifti(0 * scan().data))):
        nib.save(image, tmp_path / f"{name}.nii")
    status, _, errors = command(
        "atlas", "learn", *sorted(tmp_path.iterdir()), "-o", tmp_path / "atlas"
    )
    assert status == 0 and "left-out: blank" in errors
    maps = nib.load(tmp_path / "atlas" / "template_probseg.nii.gz").get_fdata()
    np.testing.assert_allclose(maps[..., : len(Tissue)].sum(3), 1, atol=0.03)
    gain = maps[..., Tissue.VENTRICLE] - load_atlas().maps.data[..., Tissue.VENTRICLE] / FULL
    left, right = np.array_split(gain, 2)
    assert left.sum() > right.sum() + 10
    result = grisea.segment_tissue(t1=nifti(), atlas=tmp_path / "atlas")
    assert 0.95 < tissue_dice(voxels(result.labels), voxels(clean_result().labels)) < 1
    assert not warned(result)


def test_huge_ventricles_are_fluid_and_are_measured_whole():
    x, y, z = transform(scan().affine, np.indices(scan().shape).reshape(3, -1))
    huge = (np.hypot((abs(x) - 21) / 19, np.hypot((y + 18) / 52, (z - 22) / 24)) < 1).reshape(
        scan().shape
    )
    noise = np.random.default_rng(0).normal(0, 15, huge.shape)
    scans = {key: nifti(np.where(huge, 150 + noise, scan(key).data)) for key in ("t1", "flair")}
    result = grisea.segment_tissue(**scans)
    assert np.mean(voxels(result.labels)[huge] == 3) > 0.95
    assert result.volumes["lateral_ventricles"] == pytest.approx(
        huge.sum() * scan().voxel_ml, rel=0.15
    )


def test_another_command_s_result_is_not_replaced(tmp_path, command):
    grisea.save(clean_result(), tmp_path)
    before = sorted(tmp_path.iterdir())
    with pytest.raises(grisea.InputError, match="holds the result of `grisea tissue`"):
        grisea.save(grisea.enhance(nifti()), tmp_path)
    status, _, errors = command("enhance", "not-even-read.nii", "-o", tmp_path)
    assert status == 2 and "holds the result of `grisea tissue`" in errors
    assert sorted(tmp_path.iterdir()) == before
