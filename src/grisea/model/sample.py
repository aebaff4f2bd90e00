"""The voxels that a fit looks at."""

from dataclasses import dataclass

import numpy as np

from grisea.align.resample import within
from grisea.image import Array, Image, indices, transform


@dataclass(frozen=True, eq=False)
class Sample:
    """The voxels nearest to a lattice that is fixed in the template's world.

    So the sample does not depend on how the scan's own grid is turned, padded or spaced.
    """

    lattice: Image  # True at the nodes that are wanted; cubic voxels
    nodes: Array  # flat indices into the lattice
    voxels: Array  # flat indices into the scan
    points: Array  # 3 x N, the voxels' centres in the template's world

    @classmethod
    def take(cls, lattice: Image, grid: Image, world_to_template: Array) -> "Sample":
        voxel_to_template = world_to_template @ grid.affine
        nodes = np.flatnonzero(lattice.data)
        to_voxels = np.linalg.inv(voxel_to_template) @ lattice.affine
        voxels = transform(to_voxels, indices(nodes, lattice.shape))
        # A scan thinner than the lattice's spacing must not slip between its nodes.
        slack = np.maximum(lattice.voxel_mm / grid.voxel_mm - grid.shape, 0)[:, None] / 2
        upper = np.array(grid.shape)[:, None] - 1
        nearest = np.clip(voxels, 0, upper)
        seen = within(voxels + np.clip(nearest - voxels, -slack, slack), grid.shape)
        nearest = np.rint(nearest[:, seen]).astype(np.float32)
        flat = np.ravel_multi_index(tuple(nearest.astype(int)), grid.shape)
        return cls(lattice, nodes[seen], flat, transform(voxel_to_template, nearest))
