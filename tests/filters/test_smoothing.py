import numpy as np
import pytest
from scipy import ndimage

from grisea.filters.denoise import denoise, noise_level
from grisea.filters.fastmath import exp
from grisea.filters.regions import fill_holes, largest_region
from grisea.filters.smooth import blur, shrink
from grisea.image import Image, transform


def test_exp():
    xs = np.linspace(-15, 15, 61)
    np.testing.assert_allclose([exp(x) for x in xs], np.exp(xs), rtol=1e-4)
    assert 0 < exp(-np.inf) < 1e-17


@pytest.mark.parametrize("shape", [(30, 31, 32), (110, 100, 101)])
def test_blur_matches_scipy_away_from_the_edges(shape):
    volume = np.random.default_rng(0).random(shape, np.float32)
    sigma, inner = np.array([1, 2, 0.6]), (slice(9, -9),) * 3
    expected = ndimage.gaussian_filter(volume, sigma)
    np.testing.assert_allclose(blur(volume, sigma)[inner], expected[inner], atol=1e-3)


def test_shrinking_keeps_things_in_place():
    affine = np.diag([1.0, 0.5, 6, 1])
    small = shrink(Image(np.float32(np.indices((40, 80, 9))[1]), affine), 4)
    assert small.shape == (10, 10, 9)
    world = transform(small.affine, np.array([[5.0], [4], [4]]))
    assert small.data[5, 4, 4] == pytest.approx(world[1, 0] / 0.5, abs=0.01)


@pytest.mark.parametrize(("shape", "slice_mm"), [((40, 40, 40), 1), ((160, 160, 4), 5)])
def test_denoising_halves_the_noise_and_keeps_an_edge(shape, slice_mm):
    clean = np.zeros(shape, np.float32)
    clean[shape[0] // 2 :] = 100
    noisy = clean + 5 * np.random.default_rng(0).standard_normal(shape, np.float32)
    image = Image(noisy, np.diag([1, 1, slice_mm, 1]))
    level = noise_level(image, np.arange(0, clean.size // 2, 2))
    assert level == pytest.approx(5, rel=0.05)
    error = denoise(image, level).data - clean
    assert error.std() < 2.5
    assert abs(error[shape[0] // 2].mean()) < 0.5


def test_holes_and_islands_in_one_slice():
    mask = np.zeros((9, 9, 1), bool)
    mask[1:6, 1:6] = True
    solid = mask.copy()
    mask[3, 3], mask[8, 8] = False, True
    np.testing.assert_array_equal(fill_holes(largest_region(mask)), solid)
