"""The head as a mixture: its sources and borders, and the schedule that fits them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grisea.brain.atlas import INSIDE, OUTSIDE, Tissue, intracranial, load_atlas, near_skull
from grisea.brain.background import measured
from grisea.brain.head import Head
from grisea.errors import InputError
from grisea.filters.denoise import denoise, noise_level
from grisea.image import Array
from grisea.model.expectation import Expectation, expect
from grisea.model.fit import Fit, Stage, fit
from grisea.model.mixture import Design
from grisea.model.sample import Sample

T = Tissue
# One source for each class in the skull, numbered as the class is; then several for each outside.
SOURCES = (*tuple(T)[INSIDE], *[T.SKULL] * 3, *[T.SCALP] * 3, *[T.AIR] * 2)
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
MIXED = Design(SOURCES, (*BORDERS, (T.CSF, T.SKULL)))
# Rounds, design, and the stiffness of the bias and of the warp: stiff at first, then looser.
STAGES = (
    Stage(3, PURE, 1e8, 5000),
    Stage(3, PURE, 1e7, 1000),
    Stage(5, MIXED, 1e7, 250),
    Stage(5, MIXED, 1e7, 100),
)
GAUGES = np.isin(SOURCES, (T.GM, T.WM)).astype(float)
# Factors on the priors, where a mask came with the scan. A tight one leaves out the outer CSF.
WITHIN_MASK, BEYOND_MASK = np.ones((2, len(T), 1), np.float32)
WITHIN_MASK[OUTSIDE], BEYOND_MASK[INSIDE], BEYOND_MASK[T.CSF] = 0.02, 0.01, 0.3
SAMPLE_REACH_MM = 12.0
MIN_POINTS = 300


@dataclass(frozen=True, eq=False)
class HeadFit:
    head: Head
    values: Array  # channels x all the grid's voxels: denoised, over `scales`, NaN where missing
    scales: Array
    noise: Array  # each channel's, before denoising, over `scales`
    sample: Sample
    fit: Fit

    @cached_property
    def on_sample(self) -> tuple[Array, Expectation, Array]:
        """The sample's corrected values, their E-step, and the posterior of each class."""
        fit = self.fit
        values = self.values[:, self.sample.voxels] * np.exp(-fit.bias.at(self.sample.nodes))
        expected = expect(fit.mixture, values, fit.priors)
        joint = fit.priors * expected.likelihoods
        return values, expected, joint / joint.sum(0)

    def pure_csf(self, quantiles: tuple[float, float]) -> Array:
        """The mean of the CSF between these quantiles, counted away from grey matter."""
        values, _, belief = self.on_sample
        mixture = self.fit.mixture
        fluid = values[:, belief[T.CSF] + belief[T.VENTRICLE] > 0.5]
        fluid = fluid[:, ~np.isnan(fluid).all(0)]
        if fluid.shape[1] < 20:
            return mixture.means[T.CSF]
        fluid = np.where(np.isnan(fluid), mixture.means[T.CSF, :, None], fluid)
        step = fluid.mean(1) - mixture.means[T.GM]
        away = np.linalg.solve(mixture.covariances[T.GM], step) @ fluid
        low, high = np.quantile(away, quantiles, method="nearest")
        return fluid[:, (away >= low) & (away <= high)].mean(1)


def fit_head(head: Head) -> HeadFit:
    values, scales, noise = _intensities(head)
    sample = head.sample(near_skull(SAMPLE_REACH_MM))
    known = np.ones_like(WITHIN_MASK)
    if head.given_mask is not None:
        known = np.where(head.given_mask.ravel()[sample.voxels], WITHIN_MASK, BEYOND_MASK)
    result = fit(sample, values[:, sample.voxels], known, load_atlas(), STAGES, GAUGES)
    return HeadFit(head, values, scales, noise, sample, result)


def _intensities(head: Head) -> tuple[Array, Array, Array]:
    core = head.sample(intracranial()).voxels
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
