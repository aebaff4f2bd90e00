import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grisea.brain.tumor.foci import find_foci
from grisea.measure.diameters import largest_diameters


@given(st.floats(0, np.pi), st.sampled_from([(1, 1), (0.5, 1), (0.8, 0.4)]))
def test_an_ellipse_has_its_axes_for_diameters(angle, pixel_mm):
    x, y = (np.indices((161, 161)) - 80) * np.reshape(pixel_mm, (2, 1, 1))
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    ellipse = np.hypot(along / 30, across / 15) <= 1
    found = largest_diameters(ellipse[None], np.array(pixel_mm))
    assert found.lengths == pytest.approx((60, 30), abs=1.5)
    first, second = np.diff(found.ends * pixel_mm, axis=1)[:, 0]
    assert first @ second == pytest.approx(0, abs=1e-6)


def test_diameters_run_from_edge_to_edge_in_the_slice_with_the_longest():
    planes = np.zeros((3, 12, 12), bool)
    planes[0, :4, :4] = planes[2, 1:11, 5] = True
    found = largest_diameters(planes, np.array([2.0, 1.0]))
    assert (found.plane, found.lengths) == (2, pytest.approx((20, 1)))


def test_foci_come_largest_first_with_their_parts_and_sides():
    labels = np.zeros((20, 10, 30), np.uint8)
    labels[1, 1, 1] = labels[2, 2, 2] = 2  # they meet at a corner
    labels[14:17, 2:5, 3:23] = 2
    labels[15, 3, 5:8] = 3, 1, 3
    labels[8:12, 8, 25] = 2
    foci = find_foci(labels, np.ones(3), np.array([1, 0, 0, -9.5]))
    assert [focus.side for focus in foci] == ["right", "both", "left"]
    assert foci[0].counts == {"whole": 180, "non_enhancing": 1, "edema": 177, "enhancing": 2}
    assert foci[0].centroid.tolist() == [15, 3, 12.5]
    assert foci[0].diameters[0] < 4  # its length is not axial


def test_a_coronal_slice_is_measured_in_its_own_plane():
    labels = np.zeros((9, 1, 30), np.uint8)
    labels[4, 0, 5:25] = 2
    (focus,) = find_foci(labels, np.array([1, 5, 0.5]), None)
    assert (focus.diameters, focus.side) == (pytest.approx((10, 1)), None)
