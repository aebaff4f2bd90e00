"""Trilinear interpolation: at points, with its gradient, and onto a grid.

Points are 3 x N voxel coordinates. Volumes are (x, y, z) or (x, y, z, channel), and continue
past their edges with the edge's value.
"""

import numpy as np

from grisea.image import Array, Image, all_indices, transform, translation
from grisea.parallel import each, in_blocks, kernel

F = np.float32
BLOCK = 16384


@kernel
def _cell(position: float, length: int) -> tuple[np.uint64, np.uint64, np.float32]:
    """The voxels on either side of a position, and the weight of the second."""
    inside = min(max(F(position), F(0)), F(length - 1))
    low = int(inside)
    high = min(low + 1, length - 1) if position >= 0 else 0
    return np.uint64(low), np.uint64(high), inside - F(low)  # unsigned: no wrap-around test


@kernel
def _sample(start: int, stop: int, volume: Array, points: Array, out: Array) -> None:
    for n in range(start, stop):
        x0, x1, u = _cell(points[0, n], volume.shape[0])
        y0, y1, v = _cell(points[1, n], volume.shape[1])
        z0, z1, w = _cell(points[2, n], volume.shape[2])
        a, b, c, d = (F(1) - u) * (F(1) - v), (F(1) - u) * v, u * (F(1) - v), u * v
        for k in range(volume.shape[3]):
            near = a * F(volume[x0, y0, z0, k]) + b * F(volume[x0, y1, z0, k])
            near += c * F(volume[x1, y0, z0, k]) + d * F(volume[x1, y1, z0, k])
            far = a * F(volume[x0, y0, z1, k]) + b * F(volume[x0, y1, z1, k])
            far += c * F(volume[x1, y0, z1, k]) + d * F(volume[x1, y1, z1, k])
            out[k, n] = near + w * (far - near)


@kernel
def _slope(start: int, stop: int, volume: Array, points: Array, weights: Array, out: Array) -> None:
    for n in range(start, stop):
        x0, x1, u = _cell(points[0, n], volume.shape[0])
        y0, y1, v = _cell(points[1, n], volume.shape[1])
        z0, z1, w = _cell(points[2, n], volume.shape[2])
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = F(0)
        for k in range(volume.shape[3]):
            weight = weights[k, n]
            a0 += weight * F(volume[x0, y0, z0, k])
            a1 += weight * F(volume[x0, y0, z1, k])
            b0 += weight * F(volume[x0, y1, z0, k])
            b1 += weight * F(volume[x0, y1, z1, k])
            c0 += weight * F(volume[x1, y0, z0, k])
            c1 += weight * F(volume[x1, y0, z1, k])
            d0 += weight * F(volume[x1, y1, z0, k])
            d1 += weight * F(volume[x1, y1, z1, k])
        a1, b1, c1, d1 = a1 - a0, b1 - b0, c1 - c0, d1 - d0
        a, b, c, d = a0 + w * a1, b0 + w * b1, c0 + w * c1, d0 + w * d1
        left, right = a + v * (b - a), c + v * (d - c)
        out[0, n] = left + u * (right - left)
        out[1, n] = right - left
        out[2, n] = (F(1) - u) * (b - a) + u * (d - c)
        out[3, n] = (F(1) - u) * (a1 + v * (b1 - a1)) + u * (c1 + v * (d1 - c1))


def _packed(array: Array) -> Array:
    """The one memory layout that the kernels are compiled for."""
    return np.require(array, np.float32, ("C", "W"))


def _with_channels(volume: Array) -> Array:
    """Bytes stay bytes: a template of them fits the processor's cache."""
    dtype = np.uint8 if volume.dtype == np.uint8 else np.float32
    return np.require(volume, dtype, ("C", "W")).reshape(*volume.shape[:3], -1)


def sample(volume: Array, points: Array) -> Array:
    """The values at the points: N, or channels x N."""
    count = points.shape[1]
    volume_4d = _with_channels(volume)
    out = np.empty((volume_4d.shape[3], count), np.float32)
    in_blocks(_sample, count, BLOCK, volume_4d, _packed(points), out)
    return out if volume.ndim == 4 else out[0]


def sample_with_gradient(volume: Array, points: Array, weights: Array) -> tuple[Array, Array]:
    """The sum of the channels under channels x N weights, and its 3 x N gradient per voxel."""
    out = np.empty((4, points.shape[1]), np.float32)
    arrays = _with_channels(volume), _packed(points), _packed(weights), out
    in_blocks(_slope, points.shape[1], BLOCK, *arrays)
    return out[0], out[1:]


def within(points: Array, shape: tuple[int, ...]) -> Array:
    """Which points lie in a grid's voxels."""
    upper = np.array(shape[:3], np.float32)[:, None] - 0.5
    return np.logical_and.reduce((points >= -0.5) & (points < upper))


def resample(image: Image, grid: Image, grid_to_image: Array | None = None) -> Image:
    """`image` on the voxels of `grid`, given a map between their worlds.

    The result is missing, and 0, wherever it would draw on voxels that were not measured.
    """
    worlds = np.eye(4) if grid_to_image is None else grid_to_image
    matrix = np.linalg.inv(image.affine) @ worlds @ grid.affine
    corner = np.rint(matrix[:3, 3]).astype(int)
    covered = (corner >= 0).all() and (corner + grid.shape <= image.shape).all()
    if covered and np.allclose(matrix, translation(corner), atol=1e-3):
        part = image.crop(tuple(map(slice, corner, corner + grid.shape)))
        return Image(_packed(part.data), grid.affine, part.missing)
    source = _packed(
        image.data if image.missing is None else np.where(image.missing, np.nan, image.data)
    )
    first_plane = transform(matrix, all_indices((1, *grid.shape[1:])))
    data = np.empty(grid.shape, np.float32)

    def fill(x: int) -> None:
        points = first_plane + F(x) * matrix[:3, :1].astype(np.float32)
        data[x].flat = np.where(within(points, image.shape), sample(source, points), np.nan)

    each(fill, range(len(data)))
    missing = np.isnan(data)
    data[missing] = 0
    return Image(data, grid.affine, missing if missing.any() else None)
