import numpy as np
import pytest
from scipy import ndimage

from grisea.align.resample import resample, sample, sample_with_gradient
from grisea.image import Image, translation

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_sampling_matches_scipy_inside_and_beyond_the_edges(dtype):
    volume = RANDOM.integers(0, 255, (5, 6, 7, 3)).astype(dtype)
    points = RANDOM.uniform(-2, 8, (3, 500))
    expected = [
        ndimage.map_coordinates(channel.astype(float), points, order=1, mode="nearest")
        for channel in np.moveaxis(volume, 3, 0)
    ]
    np.testing.assert_allclose(sample(volume, points), expected, atol=1e-3)


def test_points_that_are_no_numbers_stay_in_bounds():
    points = np.array([[np.nan, np.inf, -np.inf]] * 3)
    assert sample(np.arange(8.0).reshape(2, 2, 2), points).tolist() == [0, 7, 0]


def test_gradient_of_weighted_ramps():
    x, y, z = np.indices((4, 5, 6))
    volume = np.stack([2 * x + y, 3 * z], -1)
    points = np.array([[1.5, -3], [2.25, 2.25], [0.5, 0.5]])
    value, gradient = sample_with_gradient(volume, points, np.array([[1.0, 1], [2, 2]]))
    np.testing.assert_allclose(value, [8.25, 5.25])
    np.testing.assert_allclose(gradient.T, [[2, 1, 6], [0, 1, 6]])


def test_resampling_onto_a_flipped_anisotropic_grid():
    image = Image(np.indices((8, 4, 4))[0].astype(np.float32), np.eye(4))
    grid = Image(np.zeros((5, 2, 1)), translation([8.5, 0, 1]) @ np.diag([-2, 3, 5, 1]))
    result = resample(image, grid)
    np.testing.assert_allclose(result.data[:, 1, 0], [0, 6.5, 4.5, 2.5, 0.5])
    assert result.missing[:, 1, 0].tolist() == [True, False, False, False, False]


def test_missing_voxels_are_not_blended_in():
    missing = np.zeros((6, 2, 2), bool)
    missing[3] = True
    image = Image(np.float32(~missing), np.eye(4), missing)
    result = resample(image, Image(np.zeros((5, 2, 2)), translation([0.5, 0, 0])))
    assert result.data[:, 0, 0].tolist() == [1, 1, 0, 0, 1]
    assert result.missing[:, 0, 0].tolist() == [False, False, True, True, False]
