"""The straightened cord as a mixture: its sources and borders, and the schedule that fits them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grisea.cord import shape
from grisea.cord.course import STEADY_MM, nearby
from grisea.cord.locate import Located
from grisea.cord.masked import evened
from grisea.cord.planes import blur_slices
from grisea.cord.shape import CSF, GM, WM
from grisea.cord.straighten import straightened
from grisea.filters.smooth import along_axes
from grisea.image import Array, Image, indices, transform
from grisea.model.expectation import expect
from grisea.model.field import SmoothField
from grisea.model.fit import Fit, Parameters, Problem, Stage
from grisea.model.learning import Level, blurred, fit_subject
from grisea.model.mixture import Design, Mixture
from grisea.model.sample import Sample
from grisea.model.template import Template

# The shortest wave in a slice, and the length of cord over which the waves stay alike.
WARP_MM, BIAS_MM = (4.0, 15.0), (14.0, 5.0)
# Only the cord and this much around it move the warp, for the canal's shape is not the cord's.
REACH_MM = 2.5
WIDE_MM = 0.8  # lattices as coarse as this see the whole field; finer ones only what is in reach
# What is within this share of the cord's intensity looks like cord. With no brighter CSF nearby,
# it would draw the outline outwards without end, so from this far out it is unlikely to be cord.
LIKE_CORD, TRUSTED_MM, AGAINST_LOOKALIKE = 0.12, 0.3, 0.1
AGAINST_MASK = 0.01  # the factor on a class that a given mask contradicts
CORD_SD = 0.06  # grey and white matter's first spread
DARK = CSF + 1  # the darkest class around the cord: bone and dura
BORDERS = ((GM, WM), (WM, CSF), (WM, DARK), (CSF, DARK))
# The textbook counts as this many slices, so that it holds the faint tips of the horns.
ANCHOR_SLICES = 60.0
# The paper's five resolutions. The bias and the warp are stiff at first, then looser.
LEVELS = (
    Level(1.0, 0.44, 1, Stage(2, 1, 5.0, 4.0)),
    Level(0.8, 0.34, 1, Stage(2, 1, 4.0, 2.5)),
    Level(0.5, 0.19, 2, Stage(2, 1, 3.0, 1.5)),
    Level(0.4, 0.12, 2, Stage(2, 1, 2.5, 1.5)),
    Level(0.25, 0.06, 1, Stage(2, 1, 2.0, 2.0)),
)


@dataclass(frozen=True, eq=False)
class Stack:
    """A straightened scan, as a subject of the learner."""

    image: Image
    values: Array  # what the mixture sees; NaN where that is nothing
    lookalike: Array | None  # see `_lookalike`; None if the scan is masked to the cord

    @classmethod
    def of(cls, located: Located) -> "Stack":
        image = straightened(located.image, located.course)
        if located.course.masked and image.missing is not None:
            return cls(image, evened(image, ~image.missing, np.isfinite(image.data)), None)
        return cls(image, image.data, _lookalike(image))

    def problem(self, template: Template, spacing_mm: float, wide: bool = False) -> Problem:
        image, slices = self.image, self.image.shape[2]
        grid = shape.lattice(spacing_mm, slices, image.voxel_mm[2])
        near = np.repeat(shape.beyond_cord_mm(shape.places(spacing_mm)) < REACH_MM, slices)
        nodes = np.flatnonzero(near | wide | (spacing_mm >= WIDE_MM))
        rows = list(map(_averaging, grid.shape, image.shape))

        def at_nodes(layer: Any) -> Array:
            return along_axes(np.asarray(layer, np.float32), rows).take(nodes)

        usable = np.isfinite(self.values)
        total, share = at_nodes(np.where(usable, self.values, 0)), at_nodes(usable)
        values = np.where(share > 0.5, total / np.maximum(share, 0.5), np.nan)[None]
        allowed = np.ones((len(template.to_priors), len(nodes)), np.float32)
        if self.lookalike is None:
            outside = at_nodes(image.missing)
            allowed[:CSF], allowed[CSF:] = 1 - outside + AGAINST_MASK, outside + AGAINST_MASK
            allowed[:, usable.sum((0, 1))[nodes % slices] == 0] = 1
        else:
            allowed[:CSF] = AGAINST_LOOKALIKE ** at_nodes(self.lookalike)
        sample = Sample(grid, nodes, nodes, transform(grid.affine, indices(nodes, grid.shape)))
        gauges = (np.arange(len(allowed)) < CSF).astype(float)
        return Problem(sample, values, template, allowed, gauges, near[nodes])

    def start(self, problem: Problem) -> Parameters:
        """On the whole field, where the classes around the cord start from dark to bright."""
        lattice, values = problem.sample.lattice, problem.values
        priors = problem.template.priors_at(problem.sample.points) * problem.allowed
        # They then stay as they are: seen only close to the cord, they would turn into more CSF.
        owners = tuple(range(len(priors)))
        design = Design(owners, BORDERS, alike=((GM, WM),), held=owners[DARK:])
        merged = np.vstack([priors[:DARK], priors[DARK:].sum(0)])
        mixture = Mixture.start(Design(tuple(np.minimum(design.owners, DARK))), values, merged)
        mixture.covariances[:CSF] = CORD_SD**2
        mixture = mixture.with_design(replace(design, held=(GM, WM)))
        mixture = mixture.updated(expect(mixture, values, priors).moments)
        return Parameters(
            replace(mixture, design=design),
            SmoothField.in_slices(1, lattice, *BIAS_MM),
            SmoothField.in_slices(2, lattice, *WARP_MM),
        )


def settled(located: Located) -> Located:
    """With the centre, size and turn that a short fit finds, which the warp is then spared.

    The search knows only a few sizes, and where a fit starts has some say in its areas.
    """
    course = located.course
    if course.masked:
        return located
    fit = fit_stack(Stack.of(located), shape.textbook(), LEVELS[:3])
    slices = len(course.merit)
    places, warped = (
        p[:2].reshape(2, -1, slices).T for p in (fit.problem.sample.points, fit.warp.points)
    )
    on_outline = np.exp(-(shape.beyond_cord_mm(warped.T).T ** 2))[..., None]
    warped = np.pad(warped, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    affines = (np.linalg.pinv(on_outline * warped) @ (on_outline * places)).swapaxes(1, 2)
    moved = course.axes @ affines
    near = nearby(course.trust, STEADY_MM / 2 / located.image.voxel_mm[2])
    axes = np.tensordot(near, moved[..., :2], 1)
    return replace(
        located, course=replace(course, centers=course.centers + moved[..., 2], axes=axes)
    )


def fit_stack(stack: Stack, template: Template, levels: Sequence[Level] = LEVELS) -> Fit:
    """To a template that stays as it is."""
    parameters = None
    for level in levels:
        view = blurred(template, level.blur_mm)
        for _ in range(level.iterations):
            fit = fit_subject(stack, view, level, parameters)
            parameters = fit.parameters
    return fit


def _lookalike(image: Image) -> Array:
    """True outside the cord, where it looks like cord with no edge between."""
    beyond = shape.beyond_cord_mm(shape.places(shape.FINEST_MM)).reshape(*image.shape[:2], 1)
    excess = blur_slices(np.nan_to_num(image.data - 1), 0.4, image.voxel_mm)
    near_fluid = blur_slices((excess > LIKE_CORD) & (beyond > 0), 1, image.voxel_mm) > 0.1
    return (beyond > TRUSTED_MM) & (np.abs(excess) < LIKE_CORD) & ~near_fluid


def _averaging(cells: int, length: int) -> Array:
    """Cells x length: the mean over each of equal cells."""
    edges = np.linspace(0, length, cells + 1)[:, None] - np.arange(length)
    return (np.diff(np.clip(edges, 0, 1), axis=0) * cells / length).astype(np.float32)
