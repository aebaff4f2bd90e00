"""The model on nested balls: nothing here is a brain."""

import numpy as np
import pytest

from grisea.filters.smooth import blur
from grisea.image import Image, translation
from grisea.model.fit import Fit, Problem, Stage, improve
from grisea.model.mixture import Design
from grisea.model.mrf import relax
from grisea.model.sample import Sample
from grisea.model.template import Template
from grisea.model.warp import jacobians

AFFINE = translation([-60] * 3) @ np.diag([3, 3, 3, 1])
WORLD = np.indices((41, 41, 41)) * 3.0 - 60
MEANS = np.array([0.5, 1.0, 0.2])
SHIFT_MM = np.array([5, 0, -3])


def shells(center):
    radius = np.linalg.norm(WORLD - np.reshape(center, (3, 1, 1, 1)), axis=0)
    return np.float32([radius < 22, (radius >= 22) & (radius < 45), radius >= 45])


@pytest.fixture(scope="module")
def fit():
    maps = np.moveaxis(blur(shells([0, 0, 0]), np.ones(3)), 0, 3) + 0.01
    template = Template(Image(np.ascontiguousarray(maps), AFFINE), np.eye(3, dtype=np.float32))
    data = np.tensordot(MEANS, shells(SHIFT_MM), 1) * np.exp(WORLD[1] / 300)
    data += np.random.default_rng(0).normal(0, 0.02, data.shape)
    sample = Sample.take(Image(np.ones(data.shape, bool), AFFINE), Image(data, AFFINE), np.eye(4))
    values = np.float32([data.ravel()[sample.voxels]])
    problem = Problem(sample, values, template, np.ones((3, 1), np.float32), np.ones(3))
    return improve(Fit.start(problem, Design((0, 1, 2))), [Stage(20, 1, 20, 500)])


def test_the_likelihood_rises_and_settles(fit):
    assert fit.history[-1] > fit.history[0] + 0.5
    assert fit.converged


def test_the_means_and_the_bias_are_recovered(fit):
    np.testing.assert_allclose(fit.mixture.means[:, 0], MEANS, rtol=0.03)
    gains = fit.at(np.array([[0.0, 0], [-35, 35], [0, 0]]))[1][0]
    assert gains[1] / gains[0] == pytest.approx(np.exp(70 / 300), rel=0.02)


def test_the_warp_undoes_the_shift_without_folding(fit):
    edge = SHIFT_MM[:, None] + 45 * np.eye(3)
    np.testing.assert_allclose(np.linalg.norm(fit.at(edge)[0], axis=0), 45, atol=1)
    assert jacobians(fit.warp.field.values / 3).min() > 0


def test_jacobians_of_a_linear_map():
    change = np.array([[0.2, 0.1, 0], [0, -0.3, 0.2], [0.4, 0, 0.1]])
    found = jacobians(np.tensordot(change, np.indices((3, 4, 5)), 1))
    np.testing.assert_allclose(found, np.linalg.det(np.eye(3) + change))


def test_a_single_slice_is_sampled_wherever_it_lies():
    lattice = Image(np.ones((41, 41, 41), bool), AFFINE)
    for height in (0, 1, 1.4):
        grid = Image(np.zeros((30, 30, 1)), translation([0, 0, height]))
        assert len(Sample.take(lattice, grid, np.eye(4)).voxels) == 100


@pytest.mark.parametrize(("slice_mm", "survives"), [(1, False), (8, True)])
def test_the_field_smooths_across_thin_slices_only(slice_mm, survives):
    evidence = np.ones((2, 5, 5, 5), np.float32)
    evidence[0] = 50
    evidence[:, :, :, 2] = np.reshape([1, 1.5], (2, 1, 1))
    belief = relax(evidence, 0.4 * (1 - np.eye(2)), np.array([1.0, 1, slice_mm]), 5)
    np.testing.assert_allclose(belief.sum(0), 1, rtol=1e-5)
    assert (belief[1, 2, 2, 2] > 0.5) == survives
