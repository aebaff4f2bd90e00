import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from grisea.filters.regions import Regions, fill_holes, holding, largest_region, main_regions


@st.composite
def masks(draw, shortest=1):
    shape = draw(st.lists(st.integers(shortest, 14), min_size=2, max_size=3))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    return random.random(shape) < draw(st.sampled_from([0, 0.15, 0.35, 0.6, 0.85, 1]))


@given(masks(), st.booleans())
def test_regions_are_numbered_as_scipy_does(mask, corners):
    expected = ndimage.label(mask, np.ones((3,) * mask.ndim) if corners else None)[0]
    regions = Regions.of(mask, corners)
    found = regions.at(np.indices(mask.shape).reshape(mask.ndim, -1))
    np.testing.assert_array_equal(found, expected.ravel())
    np.testing.assert_array_equal(regions.sizes[1:], np.bincount(expected.ravel())[1:])
    assert largest_region(mask).sum() == Regions.of(mask).sizes.max()


@given(masks(shortest=2))
def test_filling_and_growing_agree_with_scipy(mask):
    np.testing.assert_array_equal(fill_holes(mask), ndimage.binary_fill_holes(mask))
    seeds = np.random.default_rng(0).random(mask.shape) < 0.02
    grown = ndimage.binary_propagation(seeds & mask, mask=mask)
    np.testing.assert_array_equal(holding(mask, seeds), grown)


def test_a_ring_in_one_slice_has_a_hole():
    ring = np.pad(np.pad(np.zeros((2, 2), bool), 1, constant_values=True), 1)
    for axis in range(3):
        assert fill_holes(np.expand_dims(ring, axis)).sum() == 16


def test_main_regions_go_by_size_or_by_weight():
    mask = np.array([[1, 1, 1, 1, 0, 1, 1, 0, 1]], bool)
    weights = np.array([[0, 0, 0, 0, 9, 1, 0, 9, 5]])
    assert main_regions(mask, 0.4).tolist() == [[1, 1, 1, 1, 0, 1, 1, 0, 0]]
    assert main_regions(mask, 0.4, weights).tolist() == [[0, 0, 0, 0, 0, 0, 0, 0, 1]]
    assert not main_regions(mask & False, 0.4, weights).any()
