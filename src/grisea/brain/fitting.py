"""The head as a mixture: its sources and borders, and the schedule that fits them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grisea.brain.atlas import AROUND, INSIDE, Tissue, intracranial, near_skull
from grisea.brain.background import measured
from grisea.brain.fluid import Fluid
from grisea.brain.head import Head
from grisea.errors import InputError
from grisea.filters.denoise import denoise, noise_level
from grisea.image import Array, Image
from grisea.model.fit import Fit, Problem, Stage, improve
from grisea.model.mixture import Design
from grisea.model.sample import Sample
from grisea.model.template import Template

T = Tissue
# One source for each class in the skull, numbered as the class is; then several for each outside.
SOURCES = (*tuple(T)[INSIDE], *[T.SKULL] * 3, *[T.SCALP] * 3, *[T.AIR] * 2, *[T.ORBIT] * 3)
# The tissues that share voxels, and how readily. White matter's borders with CSF are favoured,
# because such a voxel looks like grey matter and would otherwise line the ventricles with it.
BORDERS: dict[tuple[int, int], float] = {
    (T.CSF, T.GM): 1,
    (T.GM, T.WM): 1,
    (T.VENTRICLE, T.WM): 2,
    (T.VENTRICLE, T.GM): 1,
    (T.NUCLEI, T.WM): 1,
    (T.CSF, T.NUCLEI): 1,
    (T.CSF, T.STEM): 2,
    (T.GM, T.STEM): 1,
}
PURE = Design(SOURCES)
# CSF also meets the skull's two darker sources: bone, and dura.
MIXED = Design(SOURCES, (*BORDERS, (T.CSF, T.SKULL), (T.CSF, T.SKULL + 1)))
# The bias and the warp are stiff at first, then looser.
ROUGH = (Stage(3, 1, 36, 2500), Stage(2, 2, 22, 500))
FINE = (Stage(2, 2, 22, 125), Stage(3, 2, 22, 50))
# Cortex and white matter are uniform enough to tell the bias.
GAUGES = np.isin(SOURCES, (T.GM, T.WM)).astype(float)
# Factors on the priors beyond a mask that came with the scan. There is no tissue there, and the
# mask may be tight, so it is likelier to have cut off the outer CSF than to follow the skull.
BEYOND_MASK = np.ones((len(T), 1), np.float32)
BEYOND_MASK[INSIDE], BEYOND_MASK[T.CSF] = 0.01, 2
# The fit sees this far outside the skull, enough to hold bone and scalp.
SAMPLE_REACH_MM = 12.0
# Lesions start this much wider than the rest, so that they, not CSF, take a tumour or an infarct.
LESION_SPREAD = 3
# CSF counts as bright above this multiple of grey matter.
BRIGHT_FLUID = 1.1
# White matter has been captured if it lies within this share of the way from fluid to grey matter.
CAPTURED = 0.35
MIN_POINTS = 300


@dataclass(frozen=True, eq=False)
class HeadFit:
    head: Head
    values: Array  # channels x all the grid's voxels: denoised, over `scales`, NaN where missing
    scales: Array
    noise: Array  # each channel's, before denoising, over `scales`
    fit: Fit

    @property
    def contrast_to_noise(self) -> float:
        """Between grey and white matter, over all sequences, against white matter's spread."""
        means, covariances = self.fit.mixture.means, self.fit.mixture.covariances
        step = means[T.WM] - means[T.GM]
        return float(np.sqrt(step @ np.linalg.solve(covariances[T.WM], step)))


def fit_head(head: Head) -> HeadFit:
    started = start_head(head)
    return replace(started, fit=improve(with_borders(first_fit(started.fit, ROUGH)), FINE))


def first_fit(start: Fit, stages: Sequence[Stage]) -> Fit:
    """Begun again, with what looks like them as fluid, if huge ventricles capture white matter."""
    fit = improve(start, stages)
    problem = _without_fluid_in_tissue(fit)
    return fit if problem is None else improve(start_fit(problem), stages)


def _without_fluid_in_tissue(fit: Fit) -> Problem | None:
    white, gray, fluid, outer = fit.mixture.means[[T.WM, T.GM, T.VENTRICLE, T.CSF]]
    reach = CAPTURED * np.linalg.norm(gray - fluid)
    # With slit ventricles the capture is the other way round, and white matter is unlike outer CSF.
    like_outer = np.linalg.norm(white - outer) < np.linalg.norm(gray - outer)
    if np.linalg.norm(white - fluid) > reach or not like_outer:
        return None
    like_fluid = np.linalg.norm(fit.corrected - fluid[:, None], axis=0) < reach
    allowed = fit.problem.allowed.copy()
    allowed[np.ix_([T.GM, T.WM, T.NUCLEI, T.PALE, T.STEM, T.LESION], like_fluid)] *= 1e-3
    return replace(fit.problem, allowed=allowed)


def start_head(head: Head) -> HeadFit:
    values, scales, noise = _intensities(head)
    sample = Sample.take(near_skull(SAMPLE_REACH_MM), head.grid, head.world_to_atlas)
    unmasked = None if head.given_mask is None else head.given_mask.ravel()[sample.voxels]
    problem = problem_of(sample, values[:, sample.voxels], head.atlas, unmasked)
    problem = replace(problem, gauges=GAUGES * (not head.unbiased))
    return HeadFit(head, values, scales, noise, start_fit(problem))


def problem_of(sample: Sample, values: Array, atlas: Template, unmasked: Array | None) -> Problem:
    allowed = np.ones((len(T), len(sample.nodes)), np.float32)
    if unmasked is not None:
        allowed = np.where(unmasked, np.float32(1), BEYOND_MASK)
    return Problem(sample, values, atlas, allowed, GAUGES)


def start_fit(problem: Problem) -> Fit:
    start = Fit.start(problem, PURE)
    start.mixture.covariances[T.LESION] *= LESION_SPREAD**2
    return start


def with_borders(rough: Fit) -> Fit:
    """Where CSF is brighter than tissue, no mixture with bone looks like it: so it is CSF."""
    fluid, allowed = Fluid.of(rough), rough.problem.allowed.copy()
    if (fluid.mean > BRIGHT_FLUID * rough.mixture.means[T.GM]).any():
        allowed[AROUND] /= 1 + fluid.odds(rough.corrected)
    problem = replace(rough.problem, allowed=allowed)
    return replace(rough, problem=problem, mixture=rough.mixture.with_design(MIXED))


def _intensities(head: Head) -> tuple[Array, Array, Array]:
    inside = Image(intracranial().data > 0.5, intracranial().affine)
    core = Sample.take(inside, head.grid, head.world_to_atlas).voxels
    values = np.empty((len(head.sequences), head.grid.data.size), np.float32)
    scales, noise = np.empty((2, len(values)), np.float32)
    for channel, (name, image) in enumerate(head.sequences.items()):
        usable = measured(image)
        if head.given_mask is not None:
            usable &= head.given_mask
        if head.excluded is not None:
            usable &= ~head.excluded
        seen = core[usable.ravel()[core]]
        if len(seen) < MIN_POINTS or not (scale := np.percentile(image.data.ravel()[seen], 90)):
            raise InputError(
                f"Too little of the brain is in the {name} scan, or inside the mask. "
                "Check that they show the same head, or leave one out."
            )
        level = noise_level(image, seen)
        np.divide(denoise(image, level).data.ravel(), scale, out=values[channel])
        values[channel, ~usable.ravel()] = np.nan
        scales[channel], noise[channel] = scale, level / scale
    return values, scales, noise
