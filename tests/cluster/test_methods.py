"""Each method against a peer, brute force or a known answer."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm

from grisea import cluster

MEANS = np.array([[0.0, 0, 1], [3, 1, 0], [5, 4, 2]])


def blobs(columns, count=3000):
    random = np.random.default_rng(1)
    which = random.choice(3, count, p=[0.2, 0.3, 0.5])
    noise = random.normal(size=(count, 3)) @ [[0.8, 0.3, 0], [0, 0.7, 0.2], [0, 0, 0.6]]
    points = np.float32(MEANS[which] + noise)[:, :columns]
    return np.float64((points - points.mean(0)) / points.std(0))


def starts_for(points):
    return np.percentile(points, [10, 40, 90], axis=0)


@pytest.mark.parametrize("columns", [1, 3])
def test_kmeans_matches_scikit_learn(columns):
    from sklearn.cluster import KMeans

    points = blobs(columns)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(points))
    ours = cluster.kmeans(points, 3, weights=weights, starts=starts_for(points), tolerance=0)
    theirs = KMeans(3, init=starts_for(points), tol=0).fit(points, sample_weight=weights)
    assert ours.converged
    assert np.array_equal(ours.labels, theirs.labels_)
    assert ours.centers == pytest.approx(theirs.cluster_centers_, abs=1e-5)
    assert ours.objective == pytest.approx(theirs.inertia_ / weights.sum(), rel=1e-5)


def test_kmeans_restarts_escape_poor_starts():
    corners = 10.0 * np.array(list(itertools.product(range(3), repeat=2)))
    points = np.repeat(corners, 50, axis=0) + np.random.default_rng(0).normal(size=(450, 2))
    assert np.bincount(cluster.kmeans(points, 9).labels).tolist() == [50] * 9


def test_a_start_that_wins_no_point_stays_put():
    result = cluster.kmeans([0, 1, 10, 11], 3, starts=[10, 500, 0])
    assert result.centers.ravel().tolist() == [10.5, 500, 0.5]


@pytest.mark.filterwarnings("ignore:Best performing")
@pytest.mark.parametrize("columns", [1, 3])
def test_gmm_matches_scikit_learn(columns):
    from sklearn.mixture import GaussianMixture

    points, ridge = blobs(columns), cluster.gaussian.RIDGE
    starts = starts_for(points)
    offsets = points - starts[np.linalg.norm(points[:, None] - starts, axis=2).argmin(1)]
    precision = np.linalg.inv(offsets.T @ offsets / len(points) + ridge * np.eye(columns))
    theirs = GaussianMixture(
        3,
        tol=0,
        max_iter=10,
        reg_covar=ridge,
        means_init=starts,
        weights_init=[1 / 3] * 3,
        precisions_init=[precision] * 3,
    ).fit(points)
    ours = cluster.gmm(points, 3, starts=starts, tolerance=0, max_iterations=10)
    assert (ours.iterations, ours.converged) == (10, False)
    assert ours.centers == pytest.approx(theirs.means_, abs=1e-4)
    assert ours.covariances == pytest.approx(theirs.covariances_, abs=1e-4)
    assert ours.proportions == pytest.approx(theirs.weights_, abs=1e-4)
    assert ours.memberships == pytest.approx(theirs.predict_proba(points), abs=1e-3)
    assert ours.objective == pytest.approx(-theirs.score(points), abs=1e-4)


def test_gmm_survives_a_spike_a_constant_column_and_a_lost_start():
    values = np.r_[np.zeros(500), np.random.default_rng(0).normal(100, 5, 500)]
    points = np.c_[values, values, np.full(1000, 7)]
    result = cluster.gmm(points, 3, starts=[[0, 0, 7], [90, 90, 7], [1e4, 0, 7]])
    assert result.proportions == pytest.approx([0.5, 0.5, 0])
    assert np.isfinite(result.objective)


@pytest.mark.parametrize(("columns", "fuzziness"), [(1, 2), (3, 2), (3, 1.5), (3, 3)])
def test_fcm_matches_scikit_fuzzy(columns, fuzziness):
    from skfuzzy.cluster import cmeans

    points = blobs(columns)
    pull = np.linalg.norm(points - starts_for(points)[:, None], axis=2) ** (-2 / (fuzziness - 1))
    centers, shares, _, _, history, *_ = cmeans(points.T, 3, fuzziness, 1e-7, 500, init=pull)
    ours = cluster.fcm(points, 3, starts=starts_for(points), fuzziness=fuzziness, tolerance=0)
    assert ours.centers == pytest.approx(centers, abs=2e-3)
    assert ours.memberships == pytest.approx(shares.T, abs=5e-3)
    assert ours.objective == pytest.approx(history[-1] / len(points), rel=1e-5)


def squares(points, weights):
    return weights @ np.sum((points - np.average(points, 0, weights)) ** 2, axis=1)


def best_next_cut(points, weights, labels):
    """The least sum of squares over every cut of every box."""
    totals = []
    for box, axis in itertools.product(np.unique(labels), range(points.shape[1])):
        for level in np.unique(points[labels == box, axis])[:-1]:
            cut = np.where((labels == box) & (points[:, axis] > level), -1, labels)
            totals.append(sum(squares(points[cut == c], weights[cut == c]) for c in set(cut)))
    return min(totals)


@given(
    arrays(
        int,
        st.tuples(st.just(9), st.integers(1, 5)),
        elements=st.integers(-6, 6),
        fill=st.nothing(),
    )
)
def test_each_mvq_cut_is_the_best_by_brute_force(points):
    weights = np.arange(1.0, 10)
    for k in range(1, min(len(np.unique(points, axis=0)), 5)):
        before, after = (cluster.mvq(points, n, weights=weights) for n in (k, k + 1))
        best = best_next_cut(points, weights, before.labels)
        assert after.objective * weights.sum() == pytest.approx(best, rel=1e-5, abs=1e-6)


def test_mvq_cuts_between_neighboring_floats():
    low = np.nextafter(np.float32(1), np.float32(2))
    assert cluster.mvq([low, np.nextafter(low, np.float32(2))], 2).labels.tolist() == [0, 1]


def test_meanshift_finds_the_peaks_and_valley_of_the_density():
    random = np.random.default_rng(0)
    values = np.r_[random.normal(0, 2, 4000), random.normal(6, 0.4, 1000)]
    grid = np.linspace(-2, 8, 501)
    density = norm.pdf(grid[:, None], values, 0.6).sum(axis=1)
    turns = grid[1:-1][np.diff(np.sign(np.diff(density))) != 0]
    result = cluster.meanshift(values, bandwidth=0.6)
    assert result.converged
    assert result.centers.ravel() == pytest.approx(turns[::2], abs=0.05)
    assert turns[1] > 4  # far from midway: the nearest peak is not the answer
    assert result.predict([turns[1] - 0.1, turns[1] + 0.1]).tolist() == [0, 1]


@pytest.mark.parametrize("columns", [1, 3])
def test_meanshift_searches_until_three_modes_remain(columns):
    which = np.repeat([0, 1, 2], 1000)
    points = MEANS[which, :columns] + np.random.default_rng(0).normal(0, 0.3, (3000, columns))
    result = cluster.meanshift(points)
    assert np.mean(result.labels == which) > 0.99
    again = cluster.meanshift(points, bandwidth=result.bandwidth)
    assert np.array_equal(again.labels, result.labels)


@pytest.mark.parametrize("shape", [(300, 1), (5000, 1), (300, 2), (5000, 2), (2000, 4)])
@pytest.mark.parametrize("law", ["normal", "uniform"])
def test_meanshift_invents_no_split(law, shape):
    points = getattr(np.random.default_rng(0), law)(size=shape)
    assert len(cluster.meanshift(points).centers) == 1


def test_meanshift_keeps_a_small_cluster_only_if_asked():
    values = np.random.default_rng(0).normal(np.repeat([0, 20], [9950, 50]))
    assert len(cluster.meanshift(values, bandwidth=1).centers) == 1
    assert np.bincount(cluster.meanshift(values, bandwidth=1, min_share=0).labels)[1] == 50
