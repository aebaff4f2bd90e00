"""Interpolation: trilinear at points, with its gradient, and onto a grid.

Points are 3 x N voxel coordinates. Volumes are (x, y, z) or (x, y, z, channel), and continue
past their edges with the edge's value.
"""

from collections.abc import Callable

import numpy as np

from grisea.image import Array, Image, all_indices, transform, translation
from grisea.parallel import each, in_blocks, kernel

F, U = np.float32, np.uint64  # unsigned indices spare Numba its test for negative ones
BLOCK = 16384


@kernel
def _cell(position: float, length: int, stride: int) -> tuple[int, int, np.float32]:
    """The offset of the voxel below a position, the step to the next, and that one's weight."""
    inside = min(F(position), F(length - 1)) if position > 0 else F(0)  # NaN stays in bounds too
    low = int(inside)
    return low * stride, stride if position >= 0 and low < length - 1 else 0, inside - F(low)


@kernel
def _sample(start: int, stop: int, volume: Array, points: Array, out: Array) -> None:
    flat, (width, depth, height, channels) = volume.ravel(), volume.shape
    for n in range(start, stop):
        x, dx, u = _cell(points[0, U(n)], width, depth * height * channels)
        y, dy, v = _cell(points[1, U(n)], depth, height * channels)
        z, dz, w = _cell(points[2, U(n)], height, channels)
        p, q, r, s = (F(1) - u) * (F(1) - v), (F(1) - u) * v, u * (F(1) - v), u * v
        for k in range(channels):
            at = x + y + z + k
            near = p * F(flat[U(at)]) + q * F(flat[U(at + dy)])
            near += r * F(flat[U(at + dx)]) + s * F(flat[U(at + dx + dy)])
            at += dz
            far = p * F(flat[U(at)]) + q * F(flat[U(at + dy)])
            far += r * F(flat[U(at + dx)]) + s * F(flat[U(at + dx + dy)])
            out[U(n), U(k)] = near + w * (far - near)


@kernel
def _slope(start: int, stop: int, volume: Array, points: Array, weights: Array, out: Array) -> None:
    flat, (width, depth, height, channels) = volume.ravel(), volume.shape
    for n in range(start, stop):
        x, dx, u = _cell(points[0, U(n)], width, depth * height * channels)
        y, dy, v = _cell(points[1, U(n)], depth, height * channels)
        z, dz, w = _cell(points[2, U(n)], height, channels)
        value = along_x = along_y = along_z = F(0)
        for k in range(channels):
            at = x + y + z + k
            a, b = F(flat[U(at)]), F(flat[U(at + dy)])
            c, d = F(flat[U(at + dx)]), F(flat[U(at + dx + dy)])
            at += dz
            da, db = F(flat[U(at)]) - a, F(flat[U(at + dy)]) - b
            dc, dd = F(flat[U(at + dx)]) - c, F(flat[U(at + dx + dy)]) - d
            a, b, c, d = a + w * da, b + w * db, c + w * dc, d + w * dd
            left, right, weight = a + v * (b - a), c + v * (d - c), weights[U(n), U(k)]
            value += weight * (left + u * (right - left))
            along_x += weight * (right - left)
            along_y += weight * ((F(1) - u) * (b - a) + u * (d - c))
            along_z += weight * ((F(1) - u) * (da + v * (db - da)) + u * (dc + v * (dd - dc)))
        out[0, U(n)], out[1, U(n)], out[2, U(n)], out[3, U(n)] = value, along_x, along_y, along_z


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
    out = np.empty((count, volume_4d.shape[3]), np.float32)
    in_blocks(_sample, count, BLOCK, volume_4d, _packed(points), out)
    return out.T if volume.ndim == 4 else out[:, 0]


def sample_with_gradient(volume: Array, points: Array, weights: Array) -> tuple[Array, Array]:
    """The sum of the channels under channels x N weights, and its 3 x N gradient per voxel."""
    out = np.empty((4, points.shape[1]), np.float32)
    arrays = _with_channels(volume), _packed(points), _packed(weights.T), out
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

    def linear(points: Array) -> Array:
        return np.where(within(points, image.shape), sample(source, points), np.nan)

    data = _by_planes(linear, matrix, np.empty(grid.shape, np.float32))
    missing = np.isnan(data)
    data[missing] = 0
    return Image(data, grid.affine, missing if missing.any() else None)


def resample_labels(labels: Image, grid: Image) -> Array:
    """The nearest voxel's label, and 0 beyond the map."""
    matrix = np.linalg.inv(labels.affine) @ grid.affine
    if labels.shape == grid.shape and np.allclose(matrix, np.eye(4), atol=1e-2):
        return labels.data

    def nearest(points: Array) -> Array:
        voxels = np.ravel_multi_index(tuple((points + 0.5).astype(int)), labels.shape, "clip")
        return labels.data.take(voxels) * within(points, labels.shape)

    return _by_planes(nearest, matrix, np.empty(grid.shape, labels.data.dtype))


def _by_planes(values_at: Callable[[Array], Array], matrix: Array, out: Array) -> Array:
    """Fill a grid with the values at the points that `matrix` takes its voxels to."""
    first_plane = transform(matrix, all_indices((1, *out.shape[1:])))
    step = matrix[:3, :1].astype(np.float32)

    def fill(x: int) -> None:
        out[x] = values_at(first_plane + F(x) * step).reshape(out.shape[1:])

    each(fill, range(len(out)))
    return out
