"""fcm-rules and kmeans, on simulated tumours."""

from functools import cache

import nibabel as nib
import numpy as np
import pytest
from gliomas import LEFT, LEVEL, RIGHT, as_shown, picture, slices, truth, volumes
from heads import dice, nifti, phantom, voxels, warned

import grisea
from grisea.cluster.valleys import even_histogram, peak_numbers

IN_SLICE = truth()[..., LEVEL : LEVEL + 1]


def whole_dice(result, labels=None):
    return dice(voxels(result.mask) > 0, (truth() if labels is None else labels) > 0)


@cache
def by_kmeans():
    return grisea.segment_tumor(**volumes("flair"), method="kmeans")


@pytest.mark.parametrize(
    ("second", "options"), [("pd", {}), ("pd", {"per_slice": True}), ("flair", {})]
)
def test_the_rules_divide_a_glioma(second, options):
    result = grisea.segment_tumor(**volumes("t1c", "t2", second), method="fcm-rules", **options)
    assert min(dice(voxels(result.labels) == code, truth() == code) for code in (1, 2, 3)) > 0.8
    assert [len(clusters) for clusters in result.provenance["rounds"].values()] == [10, 7, 5]
    assert result.provenance["features"] == {"T1": "t1c", "PD": second, "T2": "t2"}
    assert not result.warnings


def test_the_rules_on_the_papers_own_input_a_slice_with_its_skull():
    result = grisea.segment_tumor(**slices("t1c", "t2", "pd"), method="fcm-rules")
    assert whole_dice(result, IN_SLICE) > 0.9
    assert dice(voxels(result.labels) == 3, IN_SLICE == 3) > 0.8
    assert {"air", "extracranial", "WM"} < {
        c["class"] for c in result.provenance["rounds"]["first"]
    }
    assert result.unit == "mm2"
    assert result.volumes["whole"] == pytest.approx(np.pi * 22**2, rel=0.15)
    assert "highest T1" in result.report()


def test_the_rules_keep_two_foci_in_a_whole_head():
    head = volumes("t1c", "flair", centers=(RIGHT, LEFT), stripped=False)
    result = grisea.segment_tumor(**head, method="fcm-rules")
    assert whole_dice(result, truth((RIGHT, LEFT))) > 0.85
    assert sorted(focus["side"] for focus in result.foci) == ["left", "right"]


def test_without_contrast_agent_the_rules_leave_the_tumor_undivided():
    result = grisea.segment_tumor(**slices("t1", "flair"), method="fcm-rules")
    assert whole_dice(result, IN_SLICE) > 0.9
    assert np.unique(voxels(result.labels)).tolist() == [0, 2]
    assert result.volumes["enhancing"] is None
    assert warned(result) == {"stand-in-sequences"}


def test_where_a_sequence_is_missing_the_others_decide():
    head = volumes("t1c", "t2", "flair")
    head["t2"].dataobj[:, :, LEVEL:] = np.nan
    assert whole_dice(grisea.segment_tumor(**head, method="fcm-rules")) > 0.85


@pytest.mark.parametrize(
    ("method", "sequences"),
    [("fcm-rules", ("t1c", "t2", "pd")), ("kmeans", ("flair",)), ("kmeans", ("t2",))],
)
def test_a_healthy_head_has_no_tumor(method, sequences):
    result = grisea.segment_tumor(**volumes(*sequences, centers=()), method=method)
    assert not result.found and not voxels(result.labels).any() and result.foci == []
    assert "No tumour found." in result.report()


def test_kmeans_measures_a_ball_and_maps_the_healthy_rest():
    result = by_kmeans()
    (focus,) = result.foci
    assert result.volumes["whole"] == pytest.approx(4 / 3 * np.pi * 2.2**3, rel=0.1)
    assert [focus[f"centroid_{axis}_mm"] for axis in "xyz"] == pytest.approx(RIGHT, abs=1)
    assert (focus["diameter_mm"], focus["perpendicular_mm"]) == pytest.approx((44, 44), abs=3)
    assert (focus["side"], result.partial) == ("right", False)
    tissue = voxels(result.tissue)
    assert not tissue[voxels(result.mask) > 0].any()
    assert dice(tissue == 2, (phantom().labels.data == 2) & (truth() == 0)) > 0.75


@pytest.mark.parametrize(
    ("part", "side"),
    [(np.s_[:, :, 48:58], "right"), (np.s_[:, 45:46], "right"), (np.s_[58:59], None)],
    ids=["slab", "coronal", "sagittal"],
)
def test_part_of_a_head_has_partial_sizes(part, side):
    scan = volumes("flair", stripped=False)["flair"].slicer[part]
    result = grisea.segment_tumor(flair=scan, method="kmeans")
    assert whole_dice(result, truth()[part]) > 0.9
    assert (result.partial, result.foci[0]["side"]) == (True, side)


def test_any_axis_order_scale_and_thread_count_give_the_same():
    turn = np.array([[2, -1], [0, 1], [1, -1]])
    scan = nifti(voxels(volumes("flair")["flair"]) / 128 - 3).as_reoriented(turn)
    seed = np.rint(nib.affines.apply_affine(np.linalg.inv(scan.affine), RIGHT)).astype(int)
    result = grisea.segment_tumor(flair=scan, method="kmeans", seed=seed, threads=1)
    assert result.foci == by_kmeans().foci
    assert np.array_equal(result.labels.affine, scan.affine)
    assert np.array_equal(voxels(result.labels), voxels(by_kmeans().labels.as_reoriented(turn)))


@pytest.mark.parametrize("enhance", ["stretch", "equalize", "clahe"])
def test_kmeans_shows_its_stages_under_each_enhancement(enhance):
    result = grisea.segment_tumor(**slices("flair"), method="kmeans", enhance=enhance)
    enhanced, clusters, selected, kept = map(voxels, result.stages.values())
    assert whole_dice(result, IN_SLICE) > 0.85
    assert (enhanced.min(), enhanced.max()) == (0, pytest.approx(1, abs=0.05))
    assert np.array_equal(selected, clusters == 3) and (kept <= selected).all()


def test_a_seed_or_a_number_chooses_the_cluster(tmp_path):
    path = picture(tmp_path / "slice.png", "t1c")
    core = as_shown(truth()) == 1
    row, column = np.argwhere(core).mean(0).astype(int)
    options = {"t1c": path, "method": "kmeans", "clusters": 4}
    automatic = grisea.segment_tumor(**options)
    assert grisea.segment_tumor(**options, cluster=4).foci == automatic.foci
    assert automatic.volumes["whole"] == pytest.approx(np.pi * 14**2, rel=0.15)
    (focus,) = grisea.segment_tumor(**options, seed=(column, row)).foci
    assert core.sum() / 3 < focus["whole_pixels"] < core.sum()  # its rim is mixed with the ring
    assert (focus["centroid_column"], focus["centroid_row"]) == pytest.approx((column, row), abs=2)


def test_a_histogram_is_cut_at_its_valley_and_not_between_gray_levels():
    random = np.random.default_rng(0)
    one = np.rint(random.normal(100, 12, 20_000))
    assert not peak_numbers(even_histogram(one)[0]).any()
    counts, edges = even_histogram(np.append(one, np.rint(random.normal(180, 10, 5000))))
    peaks = peak_numbers(counts)
    assert peaks.max() == 1 and 130 < edges[peaks.argmax()] < 160
