from functools import cache

import numpy as np
import pytest
from heads import VOXEL_MM, clean_result, dice, nifti, phantom, scan, voxels
from scipy import ndimage

import grisea
from grisea.io.table import read_table

SIGNAL = {"t1": 0.68, "t2": 2.0, "pd": 1.45, "flair": 1.8}  # over that of white matter


def ball(center, radius):
    return radius >= np.linalg.norm(np.indices(scan().shape).T - center, axis=-1).T


@cache
def lesions():
    """A deep one on the left, and a larger one against the right ventricle."""
    labels = phantom().labels.data
    depth = ndimage.distance_transform_edt(labels == 2)
    from_fluid = ndimage.distance_transform_edt(labels != 3)
    left = np.indices(labels.shape)[0] < labels.shape[0] / 2 - 5
    deep = np.unravel_index((depth * left * (from_fluid > 7)).argmax(), depth.shape)
    cap = np.linalg.solve(scan().affine, [21, 24, 12, 1])[:3]
    return ball(deep, 2.5), ball(cap, 3.5) & (labels == 2)


@cache
def result(*sequences):
    spots = np.any(lesions(), 0)
    scans = {key: nifti(scan(key).data * np.where(spots, SIGNAL[key], 1)) for key in sequences}
    return grisea.segment_tissue(**scans)


@pytest.mark.parametrize("sequences", [("t1", "flair"), ("flair",), ("t2", "pd"), ("t1",)])
def test_lesions_are_found_and_are_neither_gray_matter_nor_fluid(sequences):
    found = result(*sequences)
    marked = voxels(found.labels) == 7
    assert dice(marked, np.any(lesions(), 0)) > (0.85 if "flair" in sequences else 0.7)
    assert not voxels(found.fractions["GM"])[marked].any()
    assert not voxels(found.fractions["CSF"])[marked].any()
    total = sum(map(voxels, found.fractions.values()))
    np.testing.assert_allclose(total, voxels(found.mask), atol=1e-4)


def test_each_lesion_has_its_size_place_and_side():
    found = result("t1", "flair")
    assert found.volumes["lesion_count"] == 2
    for row, truth, place, side in zip(
        found.lesions, lesions()[::-1], ("periventricular", "deep"), ("right", "left"), strict=True
    ):
        assert (row["place"], row["side"]) == (place, side)
        assert row["size_ml"] == pytest.approx(truth.sum() * VOXEL_MM**3 / 1000, rel=0.15)
        assert row["size_ml"] == pytest.approx(found.volumes[f"lesion_{place}"], abs=1e-3)
        center = scan().affine @ [*ndimage.center_of_mass(truth), 1]
        np.testing.assert_allclose([row["x_mm"], row["y_mm"], row["z_mm"]], center[:3], atol=1)


def test_the_white_matter_volume_includes_its_lesions():
    found = result("t1", "flair")
    white, lesion = (voxels(found.fractions[key]).sum() * VOXEL_MM**3 / 1000 for key in ("WM", "L"))
    assert found.volumes["lesion"] == pytest.approx(lesion, rel=1e-3)
    assert found.volumes["WM"] == pytest.approx(white + lesion, rel=1e-4)


def test_a_healthy_head_has_none_and_an_empty_table(tmp_path):
    assert grisea.segment_tissue(t1=nifti(), flair=nifti(scan("flair").data)).lesions == ()
    grisea.save(clean_result(), tmp_path)
    assert clean_result().volumes["lesion"] == 0
    assert read_table(tmp_path / "lesions.tsv", ["size_ml"]) == []


def test_bright_fluid_in_a_t2_given_as_flair_is_no_lesion():
    assert grisea.segment_tissue(t1=nifti(), flair=nifti(scan("t2").data)).volumes["lesion"] < 0.1
