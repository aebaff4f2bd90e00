"""The straightened cord as a mixture: its sources and borders, and the schedule that fits them."""

from dataclasses import dataclass, replace

import numpy as np

from grisea.cord import shape
from grisea.cord.shape import CSF, GM, WM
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
REACH_MM = 2.0
WIDE_MM = 0.8  # lattices as coarse as this see the whole field; finer ones only what is in reach
AGAINST_MASK = 0.01  # the factor on a class that a given mask contradicts
CORD_SD = 0.06  # grey and white matter's first spread
DARK = CSF + 1  # the darkest class around the cord: bone and dura
# The textbook counts as this many slices, so that it holds the faint tips of the horns.
ANCHOR_SLICES = 60.0
STIFF, EARLY, BS, BL, ROUNDS, ITS, GAUGE = 1.5, 10, 2, 0.4, 2, (1, 1, 2, 2, 1), (0, 1)


def _level(spacing_mm: float, iterations: int) -> Level:
    """Finer lattices hold more points for the same information, and start from a better fit."""
    coarseness = (spacing_mm - shape.FINEST_MM) / (1 - shape.FINEST_MM)
    stiffness = STIFF * EARLY**coarseness * (0.5 / spacing_mm) ** 2
    return Level(
        spacing_mm,
        BL * spacing_mm,
        iterations,
        Stage(ROUNDS, 1, BS * (1 + 1.5 * coarseness), stiffness),
    )


LEVELS = tuple(map(_level, (1.0, 0.8, 0.5, 0.4, 0.25), ITS))


@dataclass(frozen=True, eq=False)
class Stack:
    """A straightened scan, as a subject of the learner."""

    image: Image
    masked: bool  # to the cord, so that what is missing is not cord

    def problem(self, template: Template, spacing_mm: float, wide: bool = False) -> Problem:
        image = self.image
        grid = shape.lattice(spacing_mm, image.shape[2], image.voxel_mm[2])
        near = np.repeat(shape.beyond_cord_mm(shape.places(spacing_mm)) < REACH_MM, grid.shape[2])
        nodes = np.flatnonzero(near | wide | (spacing_mm >= WIDE_MM))
        usable = np.isfinite(image.data)
        layers = np.array([np.where(usable, image.data, 0), usable, image.missing], np.float32)
        rows = list(map(_averaging, grid.shape, image.shape))
        total, share, missing = along_axes(layers, rows).reshape(3, -1)[:, nodes]
        values = np.where(share > 0.5, total / np.maximum(share, 0.5), np.nan)[None]
        allowed = np.ones((len(template.to_priors), len(nodes)), np.float32)
        if self.masked:
            allowed[:CSF], allowed[CSF:] = 1 - missing + AGAINST_MASK, missing + AGAINST_MASK
            allowed[:, usable.sum((0, 1))[nodes % grid.shape[2]] == 0] = 1
        sample = Sample(grid, nodes, nodes, transform(grid.affine, indices(nodes, grid.shape)))
        gauges = np.isin(_design(len(allowed)).owners, GAUGE).astype(float)
        return Problem(sample, values, template, allowed, gauges, near[nodes])

    def start(self, problem: Problem) -> Parameters:
        """On the whole field, where the classes around the cord start from dark to bright."""
        lattice, values = problem.sample.lattice, problem.values
        priors = problem.template.priors_at(problem.sample.points) * problem.allowed
        design = _design(len(priors))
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


def fit_stack(stack: Stack, template: Template) -> Fit:
    """To a template that stays as it is."""
    parameters = None
    for level in LEVELS:
        view = blurred(template, level.blur_mm)
        for _ in range(level.iterations):
            fit = fit_subject(stack, view, level, parameters)
            parameters = fit.parameters
    return fit


def _design(classes: int) -> Design:
    """CSF has a second source, since flow dims it in places.

    What surrounds it keeps its first intensities: close to the cord, it would turn into more CSF.
    """
    return Design(
        (*range(classes), CSF),
        ((GM, WM), (WM, CSF), (WM, DARK), (CSF, DARK)),
        alike=((GM, WM),),
        held=tuple(range(DARK, classes)),
    )


def _averaging(cells: int, length: int) -> Array:
    """Cells x length: the mean over each of equal cells."""
    edges = np.linspace(0, length, cells + 1)[:, None] - np.arange(length)
    return (np.diff(np.clip(edges, 0, 1), axis=0) * cells / length).astype(np.float32)
