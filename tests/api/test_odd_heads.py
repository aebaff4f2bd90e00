"""Heads as users bring them give the clean head's result, a named warning, or a refusal."""

import nibabel as nib
import numpy as np
import pytest
from heads import clean_result, dice, nifti, phantom, scan, tissue_dice, voxels, warned
from PIL import Image as Picture
from PIL import ImageDraw
from scipy import ndimage

import grisea
from grisea.align.linear import rotation
from grisea.image import translation


def clean():
    return voxels(clean_result().labels)


def random():
    return np.random.default_rng(0)


def ball(center, radius):
    return radius > np.linalg.norm(np.indices(scan().shape).T - center, axis=-1).T


def assert_same(result, labels=None, least_dice=0.99, volume_error=0.003):
    labels = voxels(result.labels) if labels is None else labels
    assert tissue_dice(labels, clean()) >= least_dice
    for name in ("GM", "WM"):
        assert result.volumes[name] == pytest.approx(clean_result().volumes[name], rel=volume_error)


@pytest.mark.parametrize(
    "change",
    [lambda data: data * 1e-5, lambda data: data + 1000, lambda data: (data - 300) / 200],
    ids=["scaled", "offset", "z-scored"],
)
def test_any_intensity_scale(change):
    assert_same(grisea.segment_tissue(t1=nifti(change(scan().data))))


def test_few_gray_levels():
    result = grisea.segment_tissue(t1=nifti(np.round(scan().data / 50)))
    assert_same(result, least_dice=0.96, volume_error=0.02)


@pytest.mark.parametrize("fill", [0, np.nan])
def test_padding(fill):
    padded = np.pad(scan().data, ((3, 20), (8, 1), (11, 6)), constant_values=fill)
    result = grisea.segment_tissue(t1=nifti(padded, scan().affine @ translation([-3, -8, -11])))
    assert_same(result, voxels(result.labels)[3:-20, 8:-1, 11:-6])
    assert result.volumes["intracranial"]


@pytest.mark.parametrize("degrees", [(30, 0, 0), (-30, 0, 0), (0, 21, 21)])
def test_a_tilted_head_far_from_the_origin(degrees):
    pose = translation([500, -300, 900]) @ rotation(np.radians(degrees))
    result = grisea.segment_tissue(t1=nifti(affine=pose @ scan().affine))
    assert_same(result, least_dice=0.98, volume_error=0.015)


def test_a_childs_head():
    result = grisea.segment_tissue(t1=nifti(affine=np.diag([0.8] * 3 + [1]) @ scan().affine))
    assert tissue_dice(voxels(result.labels), clean()) > 0.97


def test_no_orientation():
    image = nib.Nifti1Image(scan().data.transpose(1, 2, 0)[:, ::-1], None)
    image.header.set_zooms(scan().voxel_mm)
    result = grisea.segment_tissue(t1=image)
    assert_same(result, voxels(result.labels)[:, ::-1].transpose(2, 0, 1), 0.98, 0.015)
    assert warned(result) == {"no-orientation"}
    assert "Left and right are unknown" in result.report()


def with_neck_and_shoulders(data):
    neck = np.repeat(data[..., :1], 40, 2)
    return np.concatenate(
        [np.repeat(ndimage.grey_dilation(neck[..., :1], 25), 30, 2), neck, data], 2
    )


def wrapped(data):
    return np.maximum(data, np.roll(data * (np.indices(data.shape)[1] > 96), 9, 1))


def with_bright_noise(data):
    return np.where(phantom().shares[5] > 0.5, random().uniform(0, 1000, data.shape), data)


def defaced(data):
    _, y, z = np.indices(data.shape)
    return data * ~((y > 80) & (z < 25) & ~ndimage.binary_dilation(clean() > 0, iterations=3))


def with_spikes(data):
    return np.where((clean() == 3) & (random().random(data.shape) < 0.03), 1e20, data)


def under_a_surface_coil(data):
    return data * np.linspace(2.2, 0.5, data.shape[1])[:, None]


@pytest.mark.parametrize(
    "damage",
    [
        with_neck_and_shoulders,
        wrapped,
        with_bright_noise,
        defaced,
        with_spikes,
        under_a_surface_coil,
    ],
)
def test_surroundings_and_artifacts_leave_the_brain_alone(damage):
    result = grisea.segment_tissue(t1=nifti(damage(scan().data)))
    labels = voxels(result.labels)[..., -scan().shape[2] :]
    assert dice(labels > 0, clean() > 0) > 0.98
    assert_same(result, labels, 0.95, 0.03)


@pytest.mark.parametrize("margin", [0, 3], ids=["tight", "loose"])
def test_a_stripped_scan_is_not_stripped_again(margin):
    kept = ndimage.binary_fill_holes(np.isin(clean(), (1, 2)))
    kept = ndimage.binary_fill_holes(ndimage.binary_closing(np.pad(kept, 4), iterations=3))
    kept = kept[4:-4, 4:-4, 4:-4]
    kept = ndimage.binary_dilation(kept, iterations=margin) if margin else kept
    result = grisea.segment_tissue(t1=nifti((scan().data + 1) * kept))
    assert dice(voxels(result.mask) > 0, kept) > 0.998
    assert_same(result, least_dice=0.96, volume_error=0.05)
    assert result.volumes["intracranial"] is None
    assert result.volumes["brain_parenchymal_fraction"] is None


@pytest.mark.parametrize(("center", "radius"), [((44, 54, 48), 15), ((60, 50, 56), 9)])
def test_huge_ventricles_and_cavities_are_csf(center, radius):
    hole = ball(center, radius)
    data = np.where(hole, random().normal(176, 20, hole.shape), scan().data)
    labels = voxels(grisea.segment_tissue(t1=nifti(data)).labels)
    assert np.mean(labels[hole] == 3) > 0.97


def test_a_lesion_in_deep_white_matter_is_not_gray_matter():
    depth = ndimage.distance_transform_edt(phantom().labels.data == 2)
    lesion = ball(np.unravel_index(depth.argmax(), depth.shape), 2.5)
    labels = voxels(grisea.segment_tissue(t1=nifti(scan().data * (1 - 0.35 * lesion))).labels)
    assert np.mean(labels[lesion] == 7) > 0.9


def test_other_sequences_decide_where_one_is_missing():
    t1, t2, hole = scan().data.copy(), scan("t2").data.copy(), ball((60, 50, 56), 10)
    t1[hole], t2[..., :35] = np.nan, 0
    result = grisea.segment_tissue(t1=nifti(t1), t2=nifti(t2))
    labels, truth = voxels(result.labels), phantom().labels.data
    assert tissue_dice(labels, truth) > 0.94
    assert tissue_dice(labels[hole], truth[hole]) > 0.88
    assert not result.partial


def test_thick_slices():
    thick = ndimage.uniform_filter1d(scan().data, 3, 2)[..., 1::3]
    affine = scan().affine @ translation([0, 0, 1]) @ np.diag([1, 1, 3, 1])
    result = grisea.segment_tissue(t1=nifti(thick, affine))
    assert result.volumes["brain"] == pytest.approx(clean_result().volumes["brain"], rel=0.05)
    assert not result.partial


@pytest.mark.parametrize(
    "cut",
    [np.s_[:, :, 0:52], np.s_[:, :, 40:52], np.s_[:, :, 50:51], np.s_[30:31, :, :]],
    ids=["no top", "slab", "axial slice", "sagittal slice"],
)
def test_part_of_a_head_is_marked_partial(cut):
    result = grisea.segment_tissue(t1=nifti().slicer[cut])
    assert tissue_dice(voxels(result.labels), clean()[cut]) > 0.9
    assert result.partial
    assert warned(result) == {"brain-cut"}
    assert "of the part that was scanned" in result.report()


def test_a_picture_with_burnt_in_text(tmp_path):
    gray = np.pad(np.uint8(np.clip(scan().data[:, ::-1, 50].T / 4, 0, 255)), 12)
    picture = Picture.fromarray(gray)
    ImageDraw.Draw(picture).text((2, 0), "Se 4 Im 50", fill=255)
    picture.save(tmp_path / "slice.PNG")
    result = grisea.segment_tissue(t1=tmp_path / "slice.PNG")
    grisea.save(result, tmp_path / "out")
    labels = np.array(Picture.open(tmp_path / "out" / "dseg.png"))
    assert not labels[:12].any()
    assert tissue_dice(labels[12:-12, 12:-12], clean()[:, ::-1, 50].T) > 0.9
    assert result.unit == "pixels"
    assert result.volumes["WM"] == pytest.approx(np.sum(labels == 2), rel=0.1)


def test_a_mask_on_another_grid():
    coarse = nifti(255 * (clean() > 0)).slicer[::2, ::2, ::2]
    result = grisea.segment_tissue(t1=nifti(), mask=coarse)
    assert dice(voxels(result.mask) > 0, clean() > 0) > 0.97
    assert_same(result, least_dice=0.97, volume_error=0.03)


def test_excluded_voxels_are_in_no_tissue():
    hole = ball((60, 50, 56), 7)
    result = grisea.segment_tissue(t1=nifti(scan().data * (1 + hole)), exclude=nifti(hole))
    assert not voxels(result.labels)[hole].any()
    assert result.volumes["excluded"] == pytest.approx(hole.sum() * scan().voxel_ml)
    whole = clean_result().volumes["intracranial"]
    assert result.volumes["intracranial"] == pytest.approx(whole, rel=0.005)


def test_a_t2_given_as_t1_is_named_by_anatomy():
    result = grisea.segment_tissue(t1=nifti(scan("t2").data))
    assert tissue_dice(voxels(result.labels), phantom().labels.data) > 0.85
    assert warned(result) == {"unexpected-contrast"}


def test_another_persons_scan_is_flagged():
    bends = ndimage.gaussian_filter(random().normal(0, 110, (3, *scan().shape)), (0, 4, 4, 4))
    other = ndimage.map_coordinates(scan("t2").data, np.indices(scan().shape) + bends, order=1)
    assert "poor-alignment" in warned(grisea.segment_tissue(t1=nifti(), t2=nifti(other)))


def test_weak_contrast_is_flagged():
    flat = scan().data + 800 * 0.34 * phantom().shares[1]
    assert "weak-contrast" in warned(grisea.segment_tissue(t1=nifti(flat)))


def test_an_implausible_size_is_flagged():
    result = grisea.segment_tissue(t1=nifti(affine=np.diag([0.72] * 3 + [1]) @ scan().affine))
    assert warned(result) == {"implausible-volumes"}


def test_one_scan_given_twice_is_refused():
    with pytest.raises(grisea.InputError, match="same scan"):
        grisea.segment_tissue(t1=nifti(), flair=nifti())


def test_an_empty_mask_is_refused():
    with pytest.raises(grisea.InputError, match="inside the mask"):
        grisea.segment_tissue(t1=nifti(), mask=nifti(np.zeros(scan().shape)))


@pytest.mark.parametrize("call", [lambda image: grisea.segment_tissue(t1=image), grisea.strip])
@pytest.mark.parametrize(
    "make",
    [
        lambda: random().random(scan().shape),
        lambda: ndimage.gaussian_filter(random().random(scan().shape), 3),
        lambda: 100 * ball((44, 52, 43), 38) + random().random(scan().shape),
        lambda: random().random((4, 4, 4)),
        lambda: random().random((60, 1, 1)),
        lambda: ball((44, 52, 43), 0.5),
    ],
    ids=["noise", "clouds", "ball", "tiny", "line", "dot"],
)
def test_what_is_no_head_is_refused(call, make):
    with pytest.raises(grisea.InputError, match="brain"):
        call(nifti(make()))
