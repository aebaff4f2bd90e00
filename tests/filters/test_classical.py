import numpy as np
import pytest

from grisea import InputError
from grisea.filters.classical import gaussian, wavelet, wavelet_then_gaussian
from grisea.image import Image
from grisea.measure import mse

every_filter = pytest.mark.parametrize("denoise", [wavelet, gaussian, wavelet_then_gaussian])


def ball(shape):
    radius = np.linalg.norm(np.indices(shape).T - (np.array(shape) - 1) / 2, axis=-1).T
    clean = 50 + 100 / (1 + np.exp(radius - max(shape) / 3))
    noisy = np.random.default_rng(0).normal(clean, 10)
    return clean, Image(np.ascontiguousarray(noisy, np.float32), np.eye(4))


@every_filter
@pytest.mark.parametrize("shape", [(33, 32, 31), (1, 63, 64), (64, 1, 63), (64, 64, 3)])
def test_noise_falls_in_volumes_slices_and_slabs(denoise, shape):
    clean, noisy = ball(shape)
    result = denoise(noisy).data
    assert result.dtype == np.float32
    assert mse(clean, result) < 0.4 * mse(clean, noisy.data)


@every_filter
@pytest.mark.parametrize("scale", [1e-6, -1e4])
def test_units_do_not_matter(denoise, scale):
    _, noisy = ball((64, 64, 1))
    scaled = denoise(Image(noisy.data * scale, noisy.affine))
    assert scaled.data / scale == pytest.approx(denoise(noisy).data, abs=0.2)


@every_filter
def test_a_flat_image_is_unchanged(denoise):
    assert denoise(Image(np.full((9, 9, 9), 5, np.float32), np.eye(4))).data == pytest.approx(5)


@every_filter
def test_missing_voxels_stay_zero_and_hide_no_noise(denoise):
    clean, noisy = ball((64, 64, 1))
    data = np.pad(noisy.data, ((64, 64), (0, 0), (0, 0)))
    result = denoise(Image(data, np.eye(4), missing=data == 0)).data
    assert not result[:64].any()
    assert mse(clean[8:-8], result[72:-72]) < 40


def test_the_gaussian_is_in_millimeters():
    impulse = np.pad(np.ones((1, 1, 1), np.float32), 20)
    spread = gaussian(Image(impulse, np.diag([0.5, 1, 2, 1])), sigma_mm=2).data
    variances = [np.sum(spread * (index - 20) ** 2) for index in np.indices(spread.shape)]
    assert variances == pytest.approx([16, 4, 1], rel=0.01)


@pytest.mark.parametrize("denoise", [wavelet, gaussian])
def test_a_negative_strength_is_refused(denoise):
    with pytest.raises(InputError):
        denoise(ball((8, 8, 8))[1], -1)
