"""What pure CSF looks like. Most of it is mixed with something, which drags its class's mean."""

from dataclasses import dataclass

import numpy as np

from grisea.brain.atlas import Tissue
from grisea.image import Array
from grisea.model.fit import Fit

T = Tissue
PUREST = (0.8, 0.98)
# The classes outside the brain can mimic CSF. So the odds of being inside rise by this much for a
# voxel that looks like pure CSF: within a share of its gap to bone or to grey matter.
ODDS, WIDTH = 15, 0.27
MIN_POINTS = 20


@dataclass(frozen=True, eq=False)
class Fluid:
    mean: Array
    width: float

    @classmethod
    def of(cls, fit: Fit) -> "Fluid":
        mean = csf_mean(fit, PUREST).astype(np.float32)
        gaps = np.linalg.norm(fit.mixture.means[[T.SKULL, T.GM]] - mean, axis=1)
        return cls(mean, WIDTH * float(gaps.min()) + 1e-3)

    def odds(self, values: Array) -> Array:
        """What each of channels x N points adds to the odds of being inside the skull."""
        distance = np.nansum((values - self.mean[:, None]) ** 2, 0)
        return ODDS * np.exp(distance * (-0.5 / self.width**2)) * ~np.isnan(values).all(0)


def csf_mean(fit: Fit, quantiles: tuple[float, float]) -> Array:
    """The mean of the CSF between these quantiles, counted away from grey matter."""
    means, covariances = fit.mixture.means, fit.mixture.covariances
    fluid = fit.corrected[:, fit.posteriors[T.CSF] + fit.posteriors[T.VENTRICLE] > 0.5]
    fluid = fluid[:, ~np.isnan(fluid).all(0)]
    if fluid.shape[1] < MIN_POINTS:
        return means[T.CSF]
    fluid = np.where(np.isnan(fluid), means[T.CSF, :, None], fluid)
    away = np.linalg.solve(covariances[T.GM], fluid.mean(1) - means[T.GM])
    reach = away @ fluid
    low, high = np.quantile(reach, quantiles, method="nearest")
    mean = fluid[:, (reach >= low) & (reach <= high)].mean(1)
    # In some PD scans the fluid is as bright as grey matter, and what differs is dura and bone.
    uniform = covariances[T.VENTRICLE].trace() < covariances[T.CSF].trace() / 4
    to_fluid, to_white = np.linalg.norm(means[[T.VENTRICLE, T.WM]] - means[T.GM], axis=1)
    like_pd = (means[T.GM] > means[T.WM]).all() and to_fluid < to_white / 2
    return means[T.VENTRICLE] if uniform and like_pd else mean
