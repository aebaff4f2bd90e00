"""The two signs of a tumour, in standard deviations of healthy brain: water, and enhancement.

Each is a matched filter: the sum of the sequences that best shows a known change against the
ways in which healthy brain departs from the atlas. So CSF cancels where the sequences allow.
"""

from dataclasses import dataclass, replace

import numpy as np

from grisea.brain.atlas import Tissue
from grisea.brain.classify import CSF, GM, OUT, WM, ramp
from grisea.brain.contrast import T1S, as_they_look, expected_kinds
from grisea.brain.fluid import PUREST, csf_mean
from grisea.image import Array
from grisea.model.fit import Fit

T = Tissue
# For each sequence, as shares of bright tissue: how tumour and oedema typically change it, and how
# far it strays for other reasons, such as flow, fat and contrast agent.
WATER = {"t1": -0.2, "t1c": -0.1, "t2": 0.6, "t2star": 0.3, "pd": 0.25, "flair": 0.6}
STRAY = {"t1": 0.3, "t1c": 0.5, "t2": 0.22, "t2star": 0.3, "pd": 0.05, "flair": 0.0}
BEST_FIRST = ("flair", "t2", "pd", "t2star", "t1", "t1c")
UNUSED = 1e3  # a variance that takes a channel out of a filter
WORTH_SERVING = 0.02  # of the brain; in a smaller gap of the better sequences there is no sign
# No scan counts as more even than this, or the faintest unevenness of a clean one would be a sign.
MIN_SPREAD = 0.05
# Nor is water's spread under this share of the tissues' contrast, or misplaced cortex would be one.
GRAY_IN_WHITE = 0.45
# Without a FLAIR, water fades out over this part of the way from grey matter to pure CSF, unless
# it lies aside by this share of that way.
LIKE_FLUID, OFF_THE_WAY = (0.85, 1.05), (0.35, 0.2)
# On T1 alone a tumour differs little from grey matter, so its water counts for this much more.
T1_GAIN = 1.6


@dataclass(frozen=True, eq=False)
class Filter:
    """The weighted sum of the channels that best shows `change`, on the scale of that change."""

    change: Array
    covariance: Array
    center: float = 0.0
    spread: float = 1.0

    def __call__(self, residuals: Array) -> Array:
        """It is 0 where none of the channels that change was measured."""
        score = np.zeros(residuals.shape[1], np.float32)
        codes = np.zeros(len(score), np.uint8)
        for channel, row in enumerate(residuals):
            codes |= (~np.isnan(row)).view(np.uint8) << channel
        for code in np.flatnonzero(np.bincount(codes)):
            seen = np.flatnonzero(code >> np.arange(len(residuals)) & 1)
            if self.change[seen].any():
                weights = np.linalg.solve(self.covariance[np.ix_(seen, seen)], self.change[seen])
                weights = (weights / np.abs(weights).sum()).astype(np.float32)
                at = codes == code
                score[at] = (weights @ residuals[seen][:, at] - self.center) / self.spread
        return score

    def scaled_to(self, healthy: Array) -> "Filter":
        """CSF widens one side of the healthy scores, so the narrower side gives their spread."""
        seen = ~np.isnan(healthy[self.change != 0]).all(0)
        if not seen.any():
            return self
        low, center, high = np.percentile(self(healthy[:, seen]), [16, 50, 84]).tolist()
        return replace(
            self, center=center, spread=max(min(center - low, high - center), MIN_SPREAD)
        )


@dataclass(frozen=True, eq=False)
class Water:
    """As some of the sequences show it."""

    key: int  # the channel that shows it best, without which this is no use
    filter: Filter
    fluid: Filter | None  # 0 for grey matter and 1 for CSF, if no FLAIR tells CSF from tumour
    sure: bool  # it shows plainly, which it does not on T1

    @classmethod
    def of(cls, fit: Fit, names: list[str], key: int, healthy: Array, covariance: Array) -> "Water":
        """`healthy` has the residuals of healthy points. Better channels than `key` go unused."""
        tissues = fit.mixture.means[[T.GM, T.WM]].T
        rank = [BEST_FIRST.index(name) for name in names]
        unused = np.less(rank, rank[key])
        stray = covariance + np.diag([STRAY[name] ** 2 for name in names] + UNUSED * unused)
        water = Filter(np.array([WATER[name] for name in names]), stray)
        water = water.scaled_to(healthy[:, ~np.isnan(healthy[key])])
        sure = not only_t1([names[key]])
        spread = water.spread * max(1, GRAY_IN_WHITE * float(np.ptp(water(tissues))))
        water = replace(water, spread=spread if sure else water.spread / T1_GAIN)
        if names[key] == "flair":
            return cls(key, water, None, sure)
        fluid = Filter((csf_mean(fit, PUREST) - tissues[:, 0]) * ~unused, stray)
        fluid = replace(fluid, spread=float(fluid(fluid.change[:, None])[0]) + 1e-6)
        return cls(key, water, fluid, sure)

    def __call__(self, residuals: Array, from_gray: Array, kinds: Array) -> Array:
        water = self.filter(residuals)
        if self.fluid is None:
            return water
        way, along = self.fluid.change.astype(np.float32), self.fluid(from_gray)
        aside = np.sqrt(np.nansum((from_gray - np.outer(way, along)) ** 2, 0) / (way @ way))
        return water * (1 - ramp(along, *LIKE_FLUID) * ramp(aside, *OFF_THE_WAY)) * (1 - kinds[CSF])


@dataclass(frozen=True, eq=False)
class Signs:
    names: list[str]  # of the sequences, as they look
    tissues: Array  # channels x (GM, WM)
    waters: list[Water]  # the best first; each of the others serves where those before are missing
    enhancement: Filter

    @classmethod
    def of(cls, fit: Fit, names: list[str]) -> "Signs":
        """From the points that the fit has taken for healthy."""
        tissues = fit.mixture.means[[T.GM, T.WM]].T.astype(np.float32)
        names, kinds = as_they_look(fit, names), expected_kinds(fit)
        healthy = _residuals(fit.corrected, tissues, kinds)[:, kinds[OUT] < 0.3]
        healthy = healthy[:, ~np.isnan(healthy).all(0)]
        limit = np.nanpercentile(np.abs(healthy), 98, axis=1, keepdims=True)
        clipped = np.nan_to_num(healthy.clip(-limit, limit))
        covariance = np.cov(clipped) + 1e-4 * np.eye(len(names))
        waters, unserved = [], np.ones(healthy.shape[1], bool)
        for key in sorted(range(len(names)), key=lambda c: BEST_FIRST.index(names[c])):
            if np.mean(unserved & ~np.isnan(healthy[key])) > WORTH_SERVING:
                waters.append(Water.of(fit, names, key, healthy, covariance))
                unserved &= np.isnan(healthy[key])
        # Only the plain T1 may cancel what the contrast scan shows.
        others = np.diag([name not in T1S for name in names]) * UNUSED
        enhancement = Filter(np.equal(names, "t1c").astype(float), covariance + others)
        return cls(names, tissues, waters, enhancement.scaled_to(healthy))

    def at(self, values: Array, kinds: Array) -> tuple[Array, Array, Array]:
        """Water, whether it shows plainly, and enhancement, where the atlas has these kinds."""
        residuals, from_gray = _residuals(values, self.tissues, kinds), values - self.tissues[:, :1]
        water, sure = np.zeros(values.shape[1], np.float32), np.zeros(values.shape[1], bool)
        for one in reversed(self.waters):
            seen = ~np.isnan(values[one.key])
            water = np.where(seen, one(residuals, from_gray, kinds), water)
            sure[seen] = one.sure
        return water, sure, self.enhancement(residuals)


def only_t1(names: list[str]) -> bool:
    return set(names) <= set(T1S)


def _residuals(values: Array, tissues: Array, kinds: Array) -> Array:
    """From the mix of grey and white matter that the atlas expects."""
    white = (kinds[WM] + 0.01) / (kinds[GM] + kinds[WM] + 0.02)
    return values - tissues[:, :1] - (tissues[:, 1:] - tissues[:, :1]) * white
