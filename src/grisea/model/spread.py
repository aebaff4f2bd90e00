"""The transpose of trilinear sampling: from values at points to sums on a grid."""

import numpy as np

from grisea.image import Array, Image, transform
from grisea.parallel import kernel


def spread(values: Array, points: Array, grid: Image) -> Array:
    """Share channels x N `values` at 3 x N world points among the voxels: X x Y x Z x channels."""
    upper = np.array(grid.shape, np.float32)[:, None] - 1
    voxels = np.clip(np.nan_to_num(transform(np.linalg.inv(grid.affine), points)), 0, upper)
    sums = np.zeros((*grid.shape, len(values)), np.float32)
    _add(np.ascontiguousarray(values, np.float32), np.ascontiguousarray(voxels, np.float32), sums)
    return sums


@kernel
def _add(values: Array, voxels: Array, sums: Array) -> None:
    for n in range(voxels.shape[1]):
        x, y, z = voxels[0, n], voxels[1, n], voxels[2, n]
        for i in range(int(x), int(np.ceil(x)) + 1):
            for j in range(int(y), int(np.ceil(y)) + 1):
                for k in range(int(z), int(np.ceil(z)) + 1):
                    weight = np.float32((1 - abs(x - i)) * (1 - abs(y - j)) * (1 - abs(z - k)))
                    for channel in range(len(values)):
                        sums[i, j, k, channel] += weight * values[channel, n]
