"""Partial volume: the share of each source in a voxel.

Here all sources have one covariance, and a border has one prior along its whole length. Priors
then decide which two sources meet in a voxel, but not where the boundary between them falls:
that is left to the intensities.
"""

from dataclasses import dataclass, replace

import numpy as np

from grisea.image import Array
from grisea.model.expectation import expect
from grisea.model.mixture import Design, Mixture


@dataclass(frozen=True, eq=False)
class Unmixer:
    mixture: Mixture
    kinds: Array  # kinds x sources, 1 where a source is of that kind
    affinities: Array  # how readily each border's two sources mix

    @classmethod
    def of(
        cls, means: Array, noise: Array, kinds: Array, borders: dict[tuple[int, int], float]
    ) -> "Unmixer":
        design = Design(tuple(range(len(means))), tuple(borders), borders_are_classes=True)
        affinities = np.array([*borders.values()], np.float32)[:, None]
        return cls(Mixture.pooled(design, means, noise), kinds.astype(np.float32), affinities)

    def tuned(self, values: Array, priors: Array, extra: Array, rounds: int = 3) -> "Unmixer":
        """With the noise that these points show, and the `extra` that is known to be there."""
        mixture, priors = self.mixture, self._with_borders(priors)
        for _ in range(rounds):
            noise = mixture.scatter(expect(mixture, values, priors).moments)
            mixture = Mixture.pooled(mixture.design, mixture.means, noise + extra)
        return replace(self, mixture=mixture)

    def shares(self, values: Array, priors: Array) -> Array:
        """Kinds x N. They fall short of 1 by the chance that no source explains the point."""
        readout = self.kinds @ self.mixture.design.shares.T
        return expect(self.mixture, values, self._with_borders(priors), readout).readouts

    def _with_borders(self, priors: Array) -> Array:
        """A border's prior is the geometric mean of its two kinds', split among their sources."""
        roots = priors / np.sqrt(self.kinds.T @ (self.kinds @ priors))
        first, second = np.transpose(self.mixture.design.borders)
        return np.concatenate([priors, self.affinities * roots[first] * roots[second]])
