"""What holds for every method."""

import pickle
from functools import partial

import numpy as np
import pytest

import grisea
from grisea import cluster
from grisea.parallel import using_threads

METHODS = {name: partial(getattr(cluster, name), k=3) for name in ("kmeans", "gmm", "mvq", "fcm")}
METHODS["meanshift"] = cluster.meanshift
every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def tissues(count):
    random = np.random.default_rng(0)
    means = np.array([[30, 200], [100, 120], [160, 70]])
    return np.float32(random.normal(means[np.arange(count) % 3], 7))


@every_method
def test_weights_are_counts(method):
    points = tissues(600).round()
    counts = np.random.default_rng(0).integers(0, 5, 600)
    weighted, repeated = method(points, weights=counts), method(points.repeat(counts, axis=0))
    assert weighted.centers == pytest.approx(repeated.centers)
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-5)
    assert np.array_equal(weighted.labels.repeat(counts), repeated.labels)


@every_method
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, -1e5)])
def test_units_do_not_matter(method, scale, shift):
    assert np.array_equal(method(tissues(900) * scale + shift).labels, np.arange(900) % 3)


@every_method
def test_threads_do_not_matter(method):
    results = []
    for threads in (1, 3):
        with using_threads(threads):
            results.append(method(tissues(200_000), sample_size=2000))
    assert results[0].objective == results[1].objective
    assert np.array_equal(results[0].centers, results[1].centers)


@pytest.mark.parametrize("name", ["kmeans", "gmm", "mvq", "fcm"])
def test_a_sample_comes_close_to_all_points(name):
    points = tissues(200_000)
    fit = partial(METHODS[name], points, weights=np.linspace(0, 1, len(points)) ** 2)
    assert fit().objective == pytest.approx(fit(sample_size=len(points)).objective, rel=1e-3)


@every_method
def test_a_stored_result_labels_new_points(method):
    points = tissues(900)
    result = pickle.loads(pickle.dumps(method(points)))
    assert np.array_equal(result.predict(points[::-1]), result.labels[::-1])
    assert result.predict([[0, 230], [200, 40]]).tolist() == [0, 2]
    if result.memberships is not None:
        assert result.memberships.sum(axis=1) == pytest.approx(1, abs=1e-5)
        assert np.array_equal(result.memberships.argmax(axis=1), result.labels)
    with pytest.raises(grisea.InputError, match="2 column"):
        result.predict([1, 2, 3])


@every_method
def test_as_many_values_as_clusters(method):
    result = method(np.repeat(np.uint8([0, 9, 20]), 40))
    assert result.centers.ravel() == pytest.approx([0, 9, 20], abs=0.1)


def test_one_value_is_one_mode():
    assert cluster.meanshift(np.full(10, 3)).centers.tolist() == [[3]]


@every_method
@pytest.mark.parametrize(
    ("points", "weights", "message"),
    [
        ([], None, "empty"),
        ([1, np.nan, 3], None, "NaN"),
        ([1, 1e300, 3], None, "rescale"),
        (["a", "b"], None, "real numbers"),
        ([[1, 2], [3]], None, "one length"),
        (np.zeros((4, 4, 4)), None, "N x D"),
        ([1, 2, 3], [1, 1], "one per point"),
        ([1, 2, 3], [1, -1, 1], "negative"),
        ([1, 2, 3], [0, 0, 0], "positive"),
    ],
)
def test_bad_arrays(method, points, weights, message):
    with pytest.raises(grisea.InputError, match=message):
        method(points, weights=weights)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("kmeans", {"k": 0}, "whole number"),
        ("kmeans", {"k": 2.5}, "whole number"),
        ("mvq", {"k": 4}, "3 distinct"),
        ("kmeans", {"starts": [1, 1, 2]}, "3 different rows"),
        ("gmm", {"starts": [[1, 2]] * 3}, "1 column"),
        ("kmeans", {"restarts": 0}, "restarts"),
        ("gmm", {"max_iterations": 0}, "max_iterations"),
        ("fcm", {"fuzziness": 1}, "above 1"),
        ("meanshift", {"bandwidth": 0}, "positive"),
        ("meanshift", {"modes": (4, 3)}, "most modes"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(grisea.InputError, match=message):
        METHODS[name]([0.0, -0.0, 2, 3], **options)
