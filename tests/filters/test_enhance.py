import numpy as np
import pytest

from grisea import InputError
from grisea.filters.enhance import automatic_window, clahe, equalize, stretch, window
from grisea.image import Image

every_method = pytest.mark.parametrize("enhance", [window, stretch, equalize, clahe])


def image_of(values):
    return Image(np.atleast_3d(np.float32(values)), np.eye(4))


def skewed(shape):
    return image_of(np.random.default_rng(0).gamma(3, 50, shape))


def test_a_given_window():
    result = window(image_of([10, 40, 50, 55, 90]), width=20, level=50)
    assert result.data.ravel().tolist() == [0, 0, 0.5, 0.75, 1]


def test_the_automatic_window_ignores_air_and_specks():
    values = np.r_[np.linspace(1, 5, 5000), np.linspace(100, 200, 1000), 9000]
    assert automatic_window(image_of(values)) == pytest.approx((100, 150), abs=1)
    assert window(image_of(values), level=100).data.ravel()[5000] == 0.5


def test_stretch_saturates_one_percent_at_each_end():
    result = stretch(skewed((100, 100))).data
    assert [np.mean(result == 0), np.mean(result == 1)] == pytest.approx([0.01, 0.01])


def test_equalize_gives_ranks():
    assert equalize(image_of([1, 9000, 2, 2])).data.ravel().tolist() == [0.25, 1, 0.75, 0.75]


def test_clahe_brings_out_faint_texture_in_dark_and_bright_parts():
    data = np.random.default_rng(0).normal(np.repeat([100, 900], 64), 20, (128, 128))
    local, overall = clahe(image_of(data), 0.05).data, stretch(image_of(data)).data
    for part in (np.s_[:, :40], np.s_[:, -40:]):
        assert local[part].std() > 2 * overall[part].std()


@every_method
@pytest.mark.parametrize("shape", [(24, 20, 16), (1, 40, 30), (40, 1, 30), (40, 30, 2)])
def test_results_span_zero_to_one_in_any_units(enhance, shape):
    image = skewed(shape)
    result = enhance(image).data
    assert (result.shape, result.dtype) == (shape, np.float32)
    assert (result.min(), result.max()) == pytest.approx((0, 1), abs=0.01)
    assert enhance(image_of(image.data / 1024)).data == pytest.approx(result, abs=1e-5)


@pytest.mark.parametrize("enhance", [window, stretch, equalize])
def test_a_masked_background_changes_nothing(enhance):
    data = skewed((12, 12, 12)).data - 100
    padded = enhance(image_of(np.pad(data, 6))).data
    assert np.array_equal(padded, np.pad(enhance(image_of(data)).data, 6))


@every_method
@pytest.mark.parametrize("value", [0, 7])
def test_a_flat_image_stays_flat(enhance, value):
    assert np.ptp(enhance(image_of(np.full((9, 9), value))).data) == 0


@pytest.mark.parametrize(("enhance", "setting"), [(window, 0), (stretch, 50), (clahe, 2)])
def test_bad_settings(enhance, setting):
    with pytest.raises(InputError):
        enhance(skewed((9, 9)), setting)
