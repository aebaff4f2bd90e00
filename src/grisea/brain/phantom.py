"""A simulated head made from the bundled atlas, with its true labels."""

from dataclasses import dataclass

import numpy as np

from grisea.brain.atlas import AROUND, Tissue, load_atlas
from grisea.brain.classify import KINDS
from grisea.filters.smooth import blur
from grisea.image import Array, Image, all_indices, transform, translation

# The brightness of CSF, grey matter, white matter, skull, scalp and air.
SIGNAL = {
    "t1": (0.22, 0.64, 1.0, 0.08, 0.9, 0),
    "t2": (1.0, 0.48, 0.33, 0.05, 0.35, 0),
    "pd": (1.0, 0.88, 0.72, 0.08, 0.7, 0),
    "flair": (0.15, 1.0, 0.76, 0.06, 0.6, 0),
}
FROM_MM, SIZE_MM = np.array([-88, -120, -76]), np.array([176, 208, 172])
# How much smaller than the atlas the head is, and how far it is bent.
ZOOM, BEND_MM = 1.06, 2.5


@dataclass(frozen=True, eq=False)
class Phantom:
    shares: Array  # the six tissues of SIGNAL x X x Y x Z
    affine: Array

    @property
    def labels(self) -> Image:
        """BIDS codes."""
        return Image(np.array([3, 1, 2, 0, 0, 0], np.uint8)[self.shares.argmax(0)], self.affine)

    def scan(self, sequence: str, noise: float = 0.025, bias: float = 0.2) -> Image:
        """With Rician noise, and a gain that changes by about `bias` across the brain."""
        x, y, z = np.ix_(*(np.linspace(-1, 1, n, dtype=np.float32) for n in self.shares.shape[1:]))
        signal = np.tensordot(np.array(SIGNAL[sequence], np.float32), self.shares, 1)
        signal *= np.exp(bias * 0.4 * (x - y * y + z))
        random = np.random.default_rng(list(SIGNAL).index(sequence))
        real, imaginary = noise * random.standard_normal((2, *signal.shape), np.float32)
        return Image(np.rint(800 * np.hypot(signal + real, imaginary)), self.affine)


def simulate(voxel_mm: float = 1.0) -> Phantom:
    shape = tuple((SIZE_MM / voxel_mm).astype(int))
    affine = translation(FROM_MM) @ np.diag([voxel_mm] * 3 + [1])
    tissues = np.vstack([KINDS[:3], np.eye(len(Tissue))[AROUND]]).astype(np.float32)
    tissues[3, Tissue.ORBIT] = 1  # empty, and so as dark as bone
    tissues[0] *= 1.5  # averaging has thinned the atlas's sulci
    winners = np.empty(shape, np.uint8)
    plane = all_indices((1, *shape[1:]))
    for x in range(shape[0]):
        points = transform(affine @ translation([x, 0, 0]), plane)
        points = ZOOM * points + BEND_MM * np.sin(points[[1, 2, 0]] / 20)
        winners[x].flat = (tissues @ load_atlas().priors_at(points)).argmax(0)
    sigma = np.full(3, 0.5)
    return Phantom(np.array([blur(winners == k, sigma) for k in range(len(tissues))]), affine)
