"""Learning a template from a cohort by expectation-maximisation (Blaiotta and others, 2016).

Each iteration fits every scan to the template, and then the template to all the scans. The
template keeps one grid. A level sees it through a blur, so that early levels change only its broad
features. A template that is one voxel thick is a cross-section, which all slices share.
"""

import builtins
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from grisea.align.resample import sample
from grisea.errors import InputError
from grisea.filters.smooth import along_axes, blur
from grisea.image import Array, Image, all_indices, transform
from grisea.model.fit import Fit, Parameters, Problem, Stage, improve
from grisea.model.spread import spread
from grisea.model.template import Template
from grisea.model.warp import MIN_JACOBIAN, jacobians

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # results in order


@dataclass(frozen=True)
class Level:
    spacing_mm: float  # of the lattice on which the scans are sampled
    blur_mm: float  # the sigma of the blur; it should bridge the gaps between the samples
    iterations: int
    stage: Stage  # what each scan does in each iteration


class Subject(Protocol):
    """One scan, placed in the template's world. It is pickled if `map` leaves the process.

    Its lattices fill the same box at every spacing. So do all subjects', but for their number of
    slices under a cross-section. Either method may raise InputError, to be left out.
    """

    def problem(self, template: Template, spacing_mm: float) -> Problem: ...

    def start(self, problem: Problem) -> Parameters: ...


@dataclass(frozen=True, eq=False)
class Learning:
    """All that is needed to go on. Subjects are known by their place in the cohort."""

    template: Template  # its first maps, one for each class, are learned; the others only moved
    anchor: Array  # the maps that it started from, moved along with it
    parameters: dict[int, Parameters] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)  # with the cause
    history: tuple[float, ...] = ()  # the scans' mean log-likelihood per point, at each iteration

    @classmethod
    def start(cls, template: Template) -> "Learning":
        maps = template.maps.data.astype(np.float32)
        return cls(_with_maps(template, maps), maps)


def learn(
    subjects: Sequence[Subject],
    state: Learning,
    levels: Sequence[Level],
    anchor_weight: float,
    *,
    recenter: bool = True,
    map: Map = builtins.map,
) -> Iterator[Learning]:
    """Yield the state after each iteration. Given any of them, it goes on to the same end.

    The first template counts as `anchor_weight` scans (or slices, for a cross-section): a
    Dirichlet prior, which also keeps each class to its meaning. With `recenter`, each level but
    the first begins by moving the template to the cohort's average shape.
    """
    schedule = [(level, step) for level in levels for step in range(level.iterations)]
    for level, step in schedule[len(state.history) :]:
        if recenter and step == 0 and state.history:
            state = _recentered(state, subjects, schedule[len(state.history) - 1][0].spacing_mm)
        state = _iterate(subjects, state, level, anchor_weight, map)
        yield state


def fit_subject(
    subject: Subject, template: Template, level: Level, earlier: Parameters | None = None
) -> Fit:
    """One iteration's work on one scan, against a template as the level sees it."""
    problem = subject.problem(template, level.spacing_mm)
    return improve(Fit.resume(problem, earlier or subject.start(problem)), [level.stage])


def blurred(template: Template, sigma_mm: float) -> Template:
    return _with_maps(template, _blur(template.maps.data, sigma_mm / template.maps.voxel_mm))


def _iterate(
    subjects: Sequence[Subject], state: Learning, level: Level, anchor_weight: float, map: Map
) -> Learning:
    template, left_out = state.template, dict(state.left_out)
    active = [index for index in range(len(subjects)) if index not in left_out]
    jobs = [(subjects[index], state.parameters.get(index)) for index in active]
    visits = map(partial(_visit, blurred(template, level.blur_mm), level), jobs)
    classes = len(template.to_priors)
    parameters, scores, votes = {}, [], np.zeros((*template.maps.shape, classes), np.float32)
    for index, visit in zip(active, visits, strict=True):
        if isinstance(visit, str):
            left_out[index] = visit
        else:
            parameters[index] = visit[0]
            scores.append(visit[1])
            votes += visit[2]
    if not parameters:
        raise InputError(f"No scan fits the template. {left_out[active[0]]}")

    maps, anchor = template.maps.data.copy(), state.anchor[..., :classes]
    total = anchor.sum(3, keepdims=True)
    counts = maps[..., :classes] * _blur(votes, level.blur_mm / template.maps.voxel_mm)
    depths = [len(one.warp.bases[2]) if maps.shape[2] == 1 else 1 for one in parameters.values()]
    # A place that few of the scans show changes the less for it.
    seen = np.minimum(counts.sum(3, keepdims=True) / (0.5 * sum(depths)), 1)
    counts += anchor_weight * anchor / (total + 1e-20)
    estimate = total * counts / (counts.sum(3, keepdims=True) + 1e-20)
    maps[..., :classes] += seen * (estimate - maps[..., :classes])
    history = (*state.history, float(np.mean(scores)))
    return Learning(_with_maps(template, maps), state.anchor, parameters, left_out, history)


def _visit(
    template: Template, level: Level, job: tuple[Subject, Parameters | None]
) -> tuple[Parameters, float, Array] | str:
    """A scan's new parameters, its score, and the slope of its log-likelihood in each map."""
    try:
        fit = fit_subject(job[0], template, level, job[1])
    except InputError as error:
        return str(error)
    likelihoods = fit.expected.likelihoods * fit.problem.allowed
    evidence = np.einsum("cn,cn->n", fit.warp.priors, likelihoods)
    score = float(np.log(evidence).mean(dtype=float))
    if not np.isfinite(score):
        return "The fit broke down."
    grid = template.maps
    sizes = (fit.problem.sample.lattice.voxel_mm / grid.voxel_mm)[np.array(grid.shape) > 1]
    slopes = template.to_priors[:, : len(likelihoods)].T @ (likelihoods / evidence)
    return fit.parameters, score, spread(slopes, fit.warp.points, grid) * float(sizes.prod())


def _recentered(state: Learning, subjects: Sequence[Subject], spacing_mm: float) -> Learning:
    """Move the template by the mean warp, and take that from each scan's."""
    grid = state.template.maps
    warps = {index: one.warp for index, one in state.parameters.items()}
    first = next(iter(warps))
    lattice = subjects[first].problem(state.template, spacing_mm).sample.lattice
    fields = (replace(warp).values for warp in warps.values())
    if grid.shape[2] == 1:
        fields = (values.mean(3, keepdims=True) for values in fields)
    mean = np.asarray(sum(fields)) / len(warps)

    parameters = {}
    for index, warp in warps.items():
        shared = np.broadcast_to(mean, (*mean.shape[:3], len(warp.bases[2])))
        moved = warp.moved(-along_axes(shared, [basis.T for basis in warp.bases]))
        if jacobians(replace(moved).values / spacing_mm).min() <= MIN_JACOBIAN:
            moved = warp  # it catches up in its next steps
        parameters[index] = replace(state.parameters[index], warp=moved)
    points = transform(grid.affine, all_indices(grid.shape))
    nodes = transform(np.linalg.inv(lattice.affine), points)
    points[: len(mean)] += sample(np.moveaxis(mean, 0, 3), nodes)
    voxels = transform(np.linalg.inv(grid.affine), points)
    maps, anchor = (sample(m, voxels).T.reshape(m.shape) for m in (grid.data, state.anchor))
    template = _with_maps(state.template, maps)
    return replace(state, template=template, anchor=anchor, parameters=parameters)


def _blur(maps: Array, sigma_voxels: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(blur(np.moveaxis(maps, 3, 0), sigma_voxels), 0, 3))


def _with_maps(template: Template, maps: Array) -> Template:
    return replace(template, maps=Image(maps, template.maps.affine))
