import nibabel as nib
import numpy as np
import pytest
from necks import CORD_MM2, RADII_MM, as_image, dice, neck, voxels
from scipy import ndimage

import grisea
from grisea.cord.course import best_path, local_lines

SCAN, GRAY, CORD = neck()
DATA, AFFINE = voxels(SCAN), SCAN.affine
GRAY_MM2 = GRAY[..., 0].sum() / 4


def segment(data, affine=AFFINE, **options):
    return grisea.segment_cord(as_image(data, affine), threads=1, **options)


def names(result):
    return [warning.name for warning in result.warnings]


def assert_true(labels, gray=GRAY, cord=CORD):
    assert dice(labels == 1, gray > 0.5) > 0.85
    assert dice(np.isin(labels, (1, 2)), cord > 0.5) > 0.96


@pytest.fixture(scope="module")
def plain():
    return segment(DATA)


def test_tissues_and_sizes_are_the_true_ones(plain):
    assert_true(voxels(plain.labels))
    assert dice(voxels(plain.labels) == 3, DATA > 520) > 0.8
    means = plain.means[0]
    assert means["cord_mm2"] == pytest.approx(CORD_MM2, rel=0.03)
    assert means["gm_mm2"] == pytest.approx(GRAY_MM2, rel=0.1)
    assert (means["lr_mm"], means["ap_mm"]) == pytest.approx(2 * np.array(RADII_MM), rel=0.03)
    assert not plain.warnings and {row["flag"] for row in plain.areas} == {"ok"}


def test_areas_are_the_sums_of_the_fractions(plain):
    shares = {name: voxels(image) for name, image in plain.fractions.items()}
    assert sum(shares.values()).max() < 1.001
    assert [row["gm_mm2"] for row in plain.areas] == pytest.approx(
        shares["GM"].sum((0, 1)) / 4, abs=0.02
    )


def test_the_warp_keeps_topology_and_takes_the_cord_to_the_middle(plain):
    warp = voxels(plain.warp)
    (xx, yx), (xy, yy) = (np.moveaxis(np.gradient(warp, axis=a), 3, 0) for a in (0, 1))
    assert (xx * yy - xy * yx).min() > 0
    center = nib.affines.apply_affine(AFFINE, ndimage.center_of_mass(CORD))
    voxel = np.rint(nib.affines.apply_affine(np.linalg.inv(plain.warp.affine), center))
    assert np.abs(warp[*voxel.astype(int)]).max() < 0.7


def test_threads_do_not_change_the_result(plain):
    assert grisea.segment_cord(SCAN, threads=3).areas == plain.areas


def test_a_tilted_cord_has_the_area_of_its_cross_section():
    scan, gray, cord = neck(tilt=25)
    result = grisea.segment_cord(scan)
    assert_true(voxels(result.labels), gray, cord)
    assert result.means[0]["angle_degrees"] == pytest.approx(25, abs=1.5)
    assert result.means[0]["cord_mm2"] == pytest.approx(CORD_MM2, rel=0.03)
    assert result.means[0]["ap_mm"] == pytest.approx(2 * RADII_MM[1], rel=0.03)


def test_a_loss_of_grey_matter_shows(plain):
    scan, gray, _ = neck(horns=0.8)
    lost = 1 - grisea.segment_cord(scan).means[0]["gm_mm2"] / plain.means[0]["gm_mm2"]
    assert 0.85 < lost / (1 - gray.sum() / GRAY.sum()) < 1.1


def test_a_faint_commissure_still_joins_the_two_sides():
    data = DATA * (CORD > 0.5)
    data[59:63] = np.minimum(data[59:63], 410)
    planes = np.moveaxis(voxels(segment(data).labels) == 1, 2, 0)
    assert [ndimage.label(plane, np.ones((3, 3)))[1] for plane in planes] == [1] * 6


@pytest.mark.parametrize("kind", ["whole", "masked", "with no butterfly"])
def test_a_focal_compression_is_in_the_means(kind, tmp_path):
    scan, gray, cord = neck(pressed={2: 0.55, 3: 0.7})
    data = voxels(scan) * (cord > 0.5 if kind == "masked" else 1)
    if kind == "with no butterfly":
        data[..., 2:4] -= 80 * gray[..., 2:4]
    result = segment(data)
    assert [row["flag"] for row in result.areas] == ["ok", "ok", "narrow", "narrow", "ok", "ok"]
    assert result.means[0]["cord_mm2"] == pytest.approx(cord.sum() / 4 / 6, rel=0.04)
    assert names(result) == ["narrowing"]
    grisea.save(result, tmp_path)
    saved = grisea.open_result(tmp_path)
    uncorrected = grisea.Correction(saved).sizes(saved.labels)
    assert uncorrected["cord_mm2"] == pytest.approx(result.means[0]["cord_mm2"], abs=0.01)


def test_a_smaller_cord_measures_smaller(plain):
    small = segment(DATA, AFFINE @ np.diag([0.8, 0.8, 1, 1])).means[0]
    assert small["cord_mm2"] == pytest.approx(0.64 * plain.means[0]["cord_mm2"], rel=0.02)


def test_storage_order_changes_only_the_slices_numbers(plain):
    turn = [[2, -1], [0, 1], [1, -1]]
    result = grisea.segment_cord(SCAN.as_reoriented(turn))
    assert np.array_equal(voxels(result.labels), voxels(plain.labels.as_reoriented(turn)))
    assert [r["gm_mm2"] for r in result.areas] == [r["gm_mm2"] for r in plain.areas[::-1]]


CHANGES = {
    "z-scored": lambda data: (data - data.mean()) / data.std(),
    "few levels": lambda data: np.rint(data / 20),
    "biased": lambda data: data * np.exp(np.linspace(-1, 1, 112)[:, None] + np.arange(6) / 5),
    "holes": lambda data: np.where(
        np.random.default_rng(0).random(data.shape) < 0.01, np.nan, data
    ),
    "echoes": lambda data: np.stack([data, 0.6 * voxels(neck(seed=1)[0])], 3),
    "masked to the canal": lambda data: data * ndimage.binary_dilation(CORD > 0.5, iterations=4),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_users_do_to_intensities_does_not_matter(change):
    labels = segment(CHANGES[change](DATA)).labels
    assert labels.shape == DATA.shape
    assert_true(voxels(labels))


@pytest.mark.parametrize("box", [np.s_[44:78, 40:68], np.s_[:, :, 2:3]])
def test_a_tight_crop_or_one_slice_will_do(box):
    assert_true(voxels(segment(DATA[box]).labels), GRAY[box], CORD[box])


def test_thin_slices_will_do():
    data, gray, cord = (np.concatenate([array, array[..., :1]], 2) for array in (DATA, GRAY, CORD))
    assert_true(voxels(segment(data, np.diag([0.5, 0.5, 1, 1])).labels), gray, cord)


def test_a_mask_of_the_cord_is_kept_as_its_outline():
    mask = CORD > 0.5
    mask[..., 2] = False
    result = segment(DATA * mask)
    assert np.array_equal(voxels(result.labels) > 0, mask)
    assert_true(voxels(result.labels), GRAY * mask, mask)
    assert [row["flag"] for row in result.areas].count("ok") == 5


@pytest.mark.parametrize("mask", [True, CORD > 0.5], ids=["whole", "masked"])
def test_a_patch_that_was_not_measured_is_still_cord(mask):
    data = DATA * mask
    data[60:66, 51:57] = np.nan
    result = segment(data)
    assert_true(voxels(result.labels))
    assert result.means[0]["cord_mm2"] == pytest.approx(CORD_MM2, rel=0.03)


def test_csf_that_looks_like_cord_does_not_swell_it():
    result = grisea.segment_cord(neck(fluid=1.0)[0])
    assert names(result) == ["faint-outline"]
    assert result.means[0]["cord_mm2"] == pytest.approx(CORD_MM2, rel=0.15)


def test_slices_without_a_cord_have_no_areas():
    data = DATA.copy()
    data[..., 0], data[..., 3] = 0, np.random.default_rng(0).rayleigh(100, data.shape[:2])
    result = segment(data)
    assert [row["slice"] for row in result.areas if row["cord_mm2"] is None] == [0, 3]
    assert not voxels(result.labels)[..., [0, 3]].any()
    assert result.means[0]["cord_mm2"] == pytest.approx(CORD_MM2, rel=0.03)


@pytest.mark.parametrize("mask", [True, CORD > 0.5], ids=["whole", "masked"])
def test_a_header_that_is_back_to_front_is_noticed(mask):
    result = segment((DATA * mask)[:, ::-1])
    assert names(result) == ["back-to-front"]
    assert_true(voxels(result.labels)[:, ::-1])


def test_without_an_orientation_the_front_is_found():
    result = grisea.segment_cord(nib.AnalyzeImage(np.rot90(DATA), AFFINE))
    assert_true(np.rot90(voxels(result.labels), -1))


@pytest.mark.parametrize(("axis", "gap_mm", "options"), [(0, 4, {}), (1, 0.5, {"slices": (1, 4)})])
def test_without_an_orientation_any_axis_may_run_along_the_cord(axis, gap_mm, options):
    affine = np.diag([*np.insert([0.5, 0.5], axis, gap_mm), 1])
    result = grisea.segment_cord(nib.AnalyzeImage(np.moveaxis(DATA, 2, axis), affine), **options)
    assert_true(np.moveaxis(voxels(result.labels), axis, 2))
    assert [row["slice"] for row in result.areas] == [*range(6)]


def test_center_chooses_between_two_cords():
    scan = as_image(np.concatenate([DATA, DATA]), AFFINE @ np.diag([-1, 1, 1, 1]))
    labels = voxels(grisea.segment_cord(scan, center=(112 + 60, 54, 1)).labels)
    assert not labels[:112].any()
    assert_true(labels[112:])


CENTER = {"center": (59, 54, 2)}
NOISE = np.random.default_rng(0).rayleigh(100, DATA.shape)


@pytest.mark.parametrize(
    ("data", "zoom", "options", "cause"),
    [
        (NOISE, 1, {}, "No spinal cord"),
        (ndimage.gaussian_filter(NOISE, (2, 2, 0)), 1, {}, "No spinal cord"),
        (np.where(CORD > 0, 640, DATA), 1, {}, "No spinal cord"),
        (CORD > 0.5, 1, {}, "not a mask"),
        (np.where(np.arange(112)[:, None, None] > 62, np.nan, DATA), 1, CENTER, "whole cord"),
        (NOISE.max() == NOISE, 1, CENTER, "no signal"),
        (DATA, 4, {}, "too coarse"),
        (DATA, 0.01, {}, "check its header"),
        (DATA, 1, {"center": (60, 54, 6)}, "0,0,0 to 111,111,5"),
        (DATA, 1, {"slices": (4, 2)}, "Choose from 0:5"),
    ],
)
def test_what_cannot_be_segmented_is_refused(data, zoom, options, cause):
    with pytest.raises(grisea.InputError, match=cause):
        segment(data, AFFINE * [zoom, zoom, 1, 1], **options)


def test_a_center_on_nothing_is_doubted():
    assert "doubtful-cord" in names(segment(NOISE, center=(50, 50, 2)))


def test_the_path_ignores_a_brighter_point_that_is_far_off():
    scores = np.zeros((3, 9, 9), np.float32)
    scores[[0, 1, 2], [1, 2, 3], 4], scores[1, 8, 8] = 1, 1.5
    assert best_path(scores, 3, 0.1).tolist() == [[1, 4], [2, 4], [3, 4]]


def test_local_lines_are_exact_on_a_line_up_to_its_ends():
    line = 2 * np.arange(5.0)[:, None] + 1
    values, slopes = local_lines(line, np.ones(5), 2)
    assert np.allclose(values, line, atol=0.01) and np.allclose(slopes, 2, atol=0.01)


@pytest.mark.parametrize(("case", "gray", "cord"), [("9604", 0.86, 0.95), ("9669", 0.87, 0.87)])
def test_real_necks(data, case, gray, cord):
    folder = data / "cord_neck" / f"sub-{case}"
    masks = [folder / "gm.nii.gz", folder / "cord.nii.gz"]
    rows = grisea.segment_cord(folder / "T2star.nii.gz", reference=masks).agreement
    assert rows[0]["dice"] > gray and rows[1]["dice"] > cord


def test_a_real_head_is_refused(data):
    with pytest.raises(grisea.InputError, match="No spinal cord"):
        grisea.segment_cord(data / "brainweb_5mm" / "ms_mild" / "T2.nii.gz")
