import gliomas
import numpy as np
import pytest
from gliomas import LEFT, RIGHT, truth, volumes
from heads import dice, nifti, phantom, tissue_dice, voxels, warned
from scipy import ndimage

import grisea
from grisea.brain.phantom import SIGNAL
from grisea.image import all_indices, transform

ALL = ("t1", "t1c", "t2", "flair")


def places_mm():
    shape = phantom().labels.shape
    return transform(phantom().affine, all_indices(shape)).reshape(3, *shape)


def stripped(data, sequence):
    return nifti(gliomas.noisy(data, sequence) * ndimage.binary_fill_holes(gliomas.brain()))


def whole_dice(result, centers=(RIGHT,)):
    return dice(voxels(result.labels) > 0, truth(centers) > 0)


@pytest.mark.parametrize("skull", [False, True])
def test_a_ring_enhancing_tumor_is_divided_and_the_rest_is_labelled(skull):
    result = grisea.segment_tumor(**volumes(*ALL, stripped=not skull))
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


def test_a_tumor_that_does_not_enhance_has_no_enhancing_part_even_if_the_t1s_differ_in_shading():
    patch = np.exp(-0.5 * (np.linalg.norm(places_mm().T - RIGHT, axis=3).T / 18) ** 2)
    t1c = stripped(gliomas.signal("t1") * (1 + 0.25 * patch), "t1c")
    result = grisea.segment_tumor(**volumes("t1", "flair"), t1c=t1c)
    assert whole_dice(result) > 0.88
    assert result.volumes["enhancing"] < 0.1 < result.volumes["non_enhancing"]


def test_a_small_enhancing_nodule_is_a_tumor_and_a_thick_vessel_is_not():
    x, _, z = places_mm()
    nodule = np.linalg.norm(places_mm().T - RIGHT, axis=3).T < 5
    vessel = np.hypot(x - LEFT[0], z - LEFT[2]) < 3.5
    t1c = stripped(np.where(nodule | vessel, 1.7, gliomas.signal("t1c", ())), "t1c")
    result = grisea.segment_tumor(t1c=t1c, **volumes("flair", centers=()))
    assert dice(voxels(result.labels) == 3, nodule) > 0.8
    assert len(result.foci) == 1


def test_a_swapped_flair_and_contrast_t1_are_read_as_they_look():
    scans = volumes("t1c", "flair")
    result = grisea.segment_tumor(t1c=scans["flair"], flair=scans["t1c"])
    assert whole_dice(result) > 0.88
    assert dice(voxels(result.labels) == 3, truth() == 3) > 0.7
    assert "unexpected-contrast" in warned(result)


@pytest.mark.parametrize("size", [1.25, 1.5])  # the larger take white matter's source at first
def test_huge_ventricles_are_fluid_and_no_tumor(size):
    x, y, z = places_mm()
    huge = np.hypot((abs(x) - 21) / 19, np.hypot((y + 18) / 52, (z - 22) / 24)) < size
    scans = {n: np.where(huge, SIGNAL[n][0], gliomas.signal(n, ())) for n in ("t1", "flair")}
    result = grisea.segment_tumor(**{n: stripped(data, n) for n, data in scans.items()})
    assert not result.found
    assert np.mean(voxels(result.tissue)[huge] == 3) > 0.95
    assert "unexpected-contrast" not in warned(result)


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
