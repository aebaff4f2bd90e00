import numpy as np
import pytest
from scipy.stats import multivariate_normal

from grisea.model.expectation import OUTLIER_DENSITY, OUTLIER_SHARE, expect
from grisea.model.mixture import MIN_SD, Design, Mixture
from grisea.model.unmix import Unmixer

MEANS = np.array([[0.9, 0.3], [0.4, 0.8]])
COVARIANCE = np.array([[0.004, 0.002], [0.002, 0.003]])
TWO = Design((0, 1))


def points(count=4000):
    random = np.random.default_rng(0)
    classes = random.integers(2, size=count)
    values = MEANS[classes] + random.multivariate_normal([0, 0], COVARIANCE, count)
    return values.T.astype(np.float32), np.float32([0.7 - 0.4 * classes, 0.3 + 0.4 * classes])


def fitted(values, priors, rounds=15):
    mixture, history = Mixture.start(TWO, values, priors), []
    for _ in range(rounds):
        expected = expect(mixture, values, priors)
        history.append(np.log((priors * expected.likelihoods).sum(0)).mean())
        mixture = mixture.updated(expected.moments)
    return mixture, history


def test_likelihoods_match_scipy_and_marginalize_a_missing_channel():
    values, priors = points(700)
    values[1, ::3] = np.nan
    found = expect(Mixture.pooled(TWO, MEANS, COVARIANCE), values, priors).likelihoods
    for likelihood, mean in zip(found, MEANS, strict=True):
        both = multivariate_normal(mean, COVARIANCE).pdf(np.nan_to_num(values.T))
        first = multivariate_normal(mean[0], COVARIANCE[0, 0]).pdf(values[0])
        outlier = OUTLIER_SHARE * OUTLIER_DENSITY ** np.isfinite(values).sum(0)
        expected = np.where(np.isnan(values[1]), first, both) + outlier
        np.testing.assert_allclose(likelihood, expected, rtol=2e-3)


@pytest.mark.parametrize("missing", [0, 2000])
def test_em_rises_and_names_classes_by_their_priors(missing):
    values, priors = points()
    values[0, :missing] = np.nan
    mixture, history = fitted(values, priors)
    assert np.diff(history).min() > -1e-4
    np.testing.assert_allclose(mixture.means, MEANS, atol=0.006)
    np.testing.assert_allclose(mixture.covariances[0], COVARIANCE, atol=6e-4)


def test_bright_outliers_take_no_class():
    values, priors = points()
    values[:, :200] = 3
    np.testing.assert_allclose(fitted(values, priors, 30)[0].means, MEANS, atol=0.01)


def test_no_class_collapses_onto_a_gray_level():
    values, priors = points()
    mixture = fitted(np.round(values * 1.5), priors)[0]
    assert np.linalg.eigvalsh(mixture.covariances).min() > 0.99 * MIN_SD**2


def test_gain_slopes_are_the_log_likelihoods_derivative():
    values, priors = points(50)
    mixture = Mixture.pooled(TWO, MEANS, COVARIANCE)

    def score(log_gain):
        scaled = values * np.exp([[-log_gain], [0]])
        return np.log((priors * expect(mixture, scaled, priors).likelihoods).sum(0)) - log_gain

    slopes = expect(mixture, values, priors, gauges=np.ones(2)).gain_slopes[0]
    np.testing.assert_allclose(slopes, (score(0.003) - score(-0.003)) / 0.006, atol=0.1)


def test_mixed_voxels_do_not_drag_the_means():
    random = np.random.default_rng(0)
    share = random.uniform(-0.6, 1.6, 20_000).clip(0, 1)
    values = np.float32([0.3 + 0.6 * share + random.normal(0, 0.02, share.shape)])
    priors = np.float32([0.9 - 0.8 * share, 0.1 + 0.8 * share])
    pure = fitted(values, priors, 3)[0]
    mixture = pure.with_design(Design((0, 1), ((0, 1),)))
    for _ in range(40):
        mixture = mixture.updated(expect(mixture, values, priors).moments)
    assert pure.means[0, 0] > 0.35
    np.testing.assert_allclose(mixture.means[:, 0], [0.3, 0.9], atol=0.01)


@pytest.mark.parametrize("prior", [0.2, 0.5, 0.9])
def test_shares_follow_the_intensities_whatever_the_prior(prior):
    unmixer = Unmixer.of(np.array([[0.3], [0.9]]), np.array([[4e-4]]), np.eye(2), {(0, 1): 1})
    values = np.array([[0.3, 0.525, 0.6, 0.9]])
    shares = unmixer.shares(values, np.repeat([[prior], [1 - prior]], 4, 1))
    np.testing.assert_allclose(shares[1], [0, 0.375, 0.5, 1], atol=0.02)
