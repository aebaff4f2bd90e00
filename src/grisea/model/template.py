"""A template: maps in a space of their own, and the priors that they give each class."""

from dataclasses import dataclass

import numpy as np

from grisea.align.resample import sample, sample_with_gradient
from grisea.image import Array, Image, transform


@dataclass(frozen=True, eq=False)
class Template:
    """Points are 3 x N, in mm in the template's world."""

    maps: Image  # x, y, z, map
    to_priors: Array  # classes x maps; it scales the maps, and floors each class

    def maps_at(self, points: Array) -> Array:
        return sample(self.maps.data, transform(np.linalg.inv(self.maps.affine), points))

    def priors_at(self, points: Array) -> Array:
        return self.to_priors @ self.maps_at(points)

    def pull(self, points: Array, likelihoods: Array) -> Array:
        """The gradient of each point's log-likelihood, given that of each class (classes x N)."""
        to_voxels = np.linalg.inv(self.maps.affine).astype(np.float32)
        weights = (likelihoods.T @ self.to_priors).T
        total, slope = sample_with_gradient(self.maps.data, transform(to_voxels, points), weights)
        return to_voxels[:3, :3].T @ (slope / total)

    def classes_first(self, spacing_mm: float) -> Image:
        """The priors as classes x X x Y x Z, at the voxels about `spacing_mm` apart."""
        x, y, z = np.maximum(np.rint(spacing_mm / self.maps.voxel_mm), 1).astype(int)
        priors = np.tensordot(self.to_priors, self.maps.data[::x, ::y, ::z], (1, 3))
        return Image(priors, self.maps.affine @ np.diag([x, y, z, 1]))
