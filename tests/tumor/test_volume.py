import gliomas
import numpy as np
import pytest
from gliomas import LEFT, RIGHT, truth, volumes
from heads import dice, nifti, phantom, tissue_dice, voxels, warned
from scipy import ndimage

import grisea

ALL = ("t1", "t1c", "t2", "flair")


def whole_dice(result, centers=(RIGHT,)):
    return dice(voxels(result.labels) > 0, truth(centers) > 0)


@pytest.mark.parametrize("stripped", [True, False])
def test_a_ring_enhancing_tumor_is_divided_and_the_rest_is_labelled(stripped):
    result = grisea.segment_tumor(**volumes(*ALL, stripped=stripped))
    labels = voxels(result.labels)
    assert whole_dice(result) > 0.88
    assert dice(np.isin(labels, [1, 3]), np.isin(truth(), [1, 3])) > 0.8
    assert dice(labels == 3, truth() == 3) > 0.7
    assert tissue_dice(voxels(result.tissue), phantom().labels.data * (labels == 0)) > 0.9
    assert [focus["side"] for focus in result.foci] == ["right"]


@pytest.mark.parametrize("sequences", [("flair",), ("t1", "t2"), ("t2", "pd"), ("t1c",)])
def test_any_subset_of_the_sequences_serves(sequences):
    result = grisea.segment_tumor(**volumes(*sequences, stripped=False))
    assert whole_dice(result) > 0.75
    assert ("t1-only" in warned(result)) == (sequences == ("t1c",))


@pytest.mark.parametrize("centers", [(RIGHT, LEFT), ((0, 20, 20),)], ids=["two", "midline"])
def test_several_foci_and_a_symmetric_one_are_found(centers):
    result = grisea.segment_tumor(**volumes("t1", "flair", centers=centers))
    assert whole_dice(result, centers) > 0.85
    assert len(result.foci) == len(centers)


def test_a_tumor_that_does_not_enhance_has_no_enhancing_part():
    plain = gliomas.noisy(gliomas.signal("t1"), "t1c") * ndimage.binary_fill_holes(gliomas.brain())
    result = grisea.segment_tumor(**volumes("t1", "flair"), t1c=nifti(plain))
    assert whole_dice(result) > 0.88
    assert result.volumes["enhancing"] < 0.1 < result.volumes["non_enhancing"]


def test_a_healthy_head_has_no_tumor_even_under_a_strong_bias():
    scans = {key: nifti(phantom().scan(key, bias=0.8).data) for key in ("t1", "flair")}
    result = grisea.segment_tumor(**scans)
    assert not result.found
    assert not voxels(result.mask).any()


def test_symmetric_white_matter_disease_is_no_tumor():
    deep = ndimage.distance_transform_edt(phantom().labels.data == 2) > 3
    flair = phantom().scan("flair").data * np.where(deep, 1.8, 1)
    assert deep.sum() * phantom().labels.voxel_ml > 25
    assert not grisea.segment_tumor(flair=nifti(flair)).found


def test_the_thread_count_changes_nothing():
    one, two = (grisea.segment_tumor(**volumes("flair"), threads=n) for n in (1, 2))
    np.testing.assert_array_equal(voxels(one.labels), voxels(two.labels))


def test_a_t2_given_as_flair_is_read_as_a_t2():
    t2 = volumes("t2")["t2"]
    named, misnamed = grisea.segment_tumor(t2=t2), grisea.segment_tumor(flair=t2)
    assert dice(voxels(named.mask) > 0, voxels(misnamed.mask) > 0) > 0.95
    assert "unexpected-contrast" in warned(misnamed)


def test_other_sequences_decide_where_one_is_missing():
    scans = volumes("t2", "flair", "t1c")
    lower_half = {key: scans[key].slicer[:, :, :38] for key in ("flair", "t1c")}
    result = grisea.segment_tumor(t1=volumes("t1")["t1"], t2=scans["t2"], **lower_half)
    assert whole_dice(result) > 0.8
    assert len(result.foci) == 1
    assert result.volumes["enhancing"] is None
    assert "sequence-cut" in warned(result)
