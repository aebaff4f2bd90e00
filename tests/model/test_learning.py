import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

from grisea.align.resample import sample
from grisea.errors import InputError
from grisea.image import Image, all_indices, transform
from grisea.io.checkpoint import read_checkpoint, write_checkpoint
from grisea.model.field import SmoothField
from grisea.model.fit import Parameters, Problem, Stage
from grisea.model.learning import Learning, Level, learn
from grisea.model.mixture import Design, Mixture
from grisea.model.sample import Sample
from grisea.model.spread import spread
from grisea.model.storing import from_arrays, to_arrays
from grisea.model.template import Template
from grisea.model.warp import jacobians

BOX_MM = 48
LEVELS = (Level(3, 2, 3, Stage(2, 1, 200, 300)), Level(2, 0.8, 6, Stage(2, 1, 200, 300)))


def lattice(spacing_mm):
    affine = np.diag([spacing_mm] * 3 + [1.0])
    affine[:3, 3] = (spacing_mm - BOX_MM) / 2
    return Image(np.ones((round(BOX_MM / spacing_mm),) * 3, bool), affine)


def points_of(grid):
    return transform(grid.affine, all_indices(grid.shape))


def truth(points):
    """A ball, with a cross inside it."""
    arms = (np.sort(np.abs(points), 0)[1] < 4) & (np.abs(points).max(0) < 12)
    return (np.linalg.norm(points, axis=0) < 18).astype(int) + arms


def displacement(points, amplitudes):
    return amplitudes @ np.sin(np.pi / BOX_MM * points)


@dataclass
class Ball:
    amplitudes: np.ndarray
    seed: int

    def problem(self, template, spacing_mm):
        if self.seed < 0:
            raise InputError("No ball.")
        grid = lattice(spacing_mm)
        points, nodes = points_of(grid), np.arange(grid.data.size)
        random = np.random.default_rng(self.seed)
        means = np.array([0.3, 0.7, 1.1]) * random.uniform(0.8, 1.2)
        values = means[truth(points + displacement(points, self.amplitudes))]
        values = (values + random.normal(0, 0.06, len(nodes))).astype(np.float32)[None]
        allowed = np.ones((3, len(nodes)), np.float32)
        return Problem(Sample(grid, nodes, nodes, points), values, template, allowed, np.ones(3))

    def start(self, problem):
        priors, grid = problem.template.priors_at(problem.sample.points), problem.sample.lattice
        mixture = Mixture.start(Design((0, 1, 2)), problem.values, priors)
        return Parameters(mixture, SmoothField.zero(1, grid, 90), SmoothField.zero(3, grid, 30))


def vague():
    """Nested blobs, of the wrong size and with no cross."""
    grid = lattice(2)
    radius = np.linalg.norm(points_of(grid), axis=0)
    ball, core = (1 / (1 + np.exp((radius - size) / 2)) for size in (16.5, 8))
    maps = np.stack([1 - ball, ball - core, core], 1).reshape(*grid.shape, 3)
    return Template(Image(maps, grid.affine), np.eye(3, dtype=np.float32) + 1e-4)


@pytest.fixture(scope="module")
def cohort():
    amplitudes = np.random.default_rng(0).normal(0, 1.2, (4, 3, 3))
    return [Ball(a, seed) for seed, a in enumerate([*amplitudes, *-amplitudes])]


@pytest.fixture(scope="module")
def states(cohort):
    return list(learn(cohort, Learning.start(vague()), LEVELS, 0.3))


def overlap(template, label):
    ours, true = (
        template.maps.data.argmax(3).ravel() == label,
        truth(points_of(lattice(2))) == label,
    )
    return 2 * (ours & true).sum() / (ours.sum() + true.sum())


def test_the_true_template_is_recovered(states):
    assert overlap(vague(), 2) < 0.8
    assert min(overlap(states[-1].template, label) for label in range(3)) > 0.95
    assert np.allclose(states[-1].template.maps.data.sum(3), 1, atol=1e-4)


def test_the_true_warps_are_recovered_and_none_folds(cohort, states):
    points = points_of(lattice(2))
    inside = truth(points) > 0
    errors, sizes = [], []
    for index, ball in enumerate(cohort):
        found = states[-1].parameters[index].warp.values
        assert jacobians(found / 2).min() > 0
        true = displacement(points, ball.amplitudes)[:, inside]
        errors.append(np.std(found.reshape(3, -1)[:, inside] - true))
        sizes.append(np.std(true))
    assert np.mean(errors) < 0.6 * np.mean(sizes)


def test_the_likelihood_rises_within_each_level(states):
    history = states[-1].history
    assert len(history) == 9
    assert (np.diff(history[:3]) > 0).all() and (np.diff(history[3:]) > 0).all()


def test_learning_goes_on_from_a_checkpoint_and_through_pickles(cohort, states, tmp_path):
    def far_away(function, jobs):
        return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(j))) for j in jobs]

    write_checkpoint(tmp_path, "this", to_arrays(states[2]))
    assert read_checkpoint(tmp_path, "other") is None
    stored = from_arrays(read_checkpoint(tmp_path, "this"), vague())
    resumed = next(learn(cohort, stored, LEVELS, 0.3, map=far_away))
    assert np.array_equal(resumed.template.maps.data, states[3].template.maps.data)


def test_a_subject_that_fails_is_left_out(cohort):
    bad = replace(cohort[0], seed=-1)
    state = next(learn([bad, cohort[1]], Learning.start(vague()), LEVELS, 0.3))
    assert state.left_out == {0: "No ball."} and list(state.parameters) == [1]
    with pytest.raises(InputError, match="No ball"):
        next(learn([bad], Learning.start(vague()), LEVELS, 0.3))


def test_spreading_is_the_transpose_of_sampling():
    random = np.random.default_rng(0)
    volume, values = random.random((4, 5, 1, 2)), random.random((2, 50))
    points = random.uniform(-1, 6, (3, 50))
    sums = spread(values, points, Image(volume, np.eye(4)))
    assert np.sum(sums * volume) == pytest.approx(np.sum(values * sample(volume, points)), 1e-5)


def test_a_field_keeps_its_values_on_a_finer_lattice():
    field = SmoothField.zero(1, lattice(6), 30)
    field = field.moved(np.random.default_rng(0).normal(size=field.coefficients.shape))
    assert np.allclose(field.on((24, 24, 24)).values[:, 1::3, 1::3, 1::3], field.values, atol=1e-5)
