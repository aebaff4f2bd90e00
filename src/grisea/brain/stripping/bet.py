"""The Brain Extraction Tool's method: Smith, Human Brain Mapping 17:143 (2002).

A surface swells from inside the brain, kept smooth, until it meets the dark skull.
"""

from dataclasses import replace

import numpy as np

from grisea.errors import InputError
from grisea.filters.fastmath import exp
from grisea.image import Array, Image
from grisea.parallel import kernel

from .head import Head, survey
from .surface import enclosed, ring, sphere

TINY = 1e-30  # keeps a collapsed surface from dividing by zero
THINNEST_MM = 50.0  # in a thinner slab, the surface is all rim and cannot spread
STEPS = 1000
TANGENTIAL_RATE = 0.5  # keeps the vertices evenly spaced
IMAGE_RATE = 0.05  # in edge lengths per step
# Bends tighter than the first radius are smoothed hard, and those wider than the second hardly.
TIGHT_MM, WIDE_MM = 3.33, 10.0
BEND_MIDDLE = (1 / TIGHT_MM + 1 / WIDE_MM) / 2
BEND_STEEPNESS = 6 / (1 / TIGHT_MM - 1 / WIDE_MM)
# The image is read along the inward normal, in steps of 1 mm. Smith looks 20 and 10 mm deep;
# that finds sulci and ventricles, and so cuts into the cortex.
DARKEST_REACH_MM, BRIGHTEST_REACH_MM = 7, 3
# Reading starts this far in, in a slice and in a volume, to leave room for the outer CSF.
MARGIN_MM = {2: 2, 3: 3}
# The edge lies at fraction ** this of the local brightness: 0.83 for the default of 0.5. A ring
# cannot flow around a dark sulcus as a surface can, so in a slice it must be bolder.
FRACTION_POWER = {2: 0.45, 3: 0.275}


def bet(
    image: Image, fraction: float = 0.5, gradient: float = 0.0, second_pass: bool = False
) -> Array:
    """The brain mask of a volume or a single slice.

    `fraction` (BET's -f, from 0 to 1) sets the edge's intensity: smaller gives a larger brain.
    `gradient` (-g, from -1 to 1) tilts it: positive gives a larger brain at the bottom and a
    smaller one at the top. `second_pass` strips the stripped image again.
    """
    if not (0 < fraction < 1 and -1 <= gradient <= 1):
        raise InputError(
            f"BET's fraction must lie between 0 and 1, and its gradient from -1 to 1, "
            f"not {fraction} and {gradient}."
        )
    head = survey(image)
    if head.data.ndim == 3 and min(head.data.shape) * head.grid_mm < THINNEST_MM:
        raise InputError(
            f"BET's surface needs a volume at least {THINNEST_MM:g} mm thick: "
            "strip single slices, or use morphology or region growing."
        )
    mask = _extract(head, fraction, gradient)
    if second_pass and mask.any():
        stripped = np.where(mask, image.data, np.float32(head.dark))
        mask &= _extract(survey(replace(image, data=stripped)), fraction, gradient)
    if not mask.any():
        raise InputError(f"BET's surface shrank to nothing: try a fraction below {fraction}.")
    return mask


def _extract(head: Head, fraction: float, gradient: float) -> Array:
    axes = head.data.ndim
    mesh = sphere() if axes == 3 else ring()
    # A slice becomes a slab of one voxel, with the ring in its middle.
    slab = np.ascontiguousarray(np.atleast_3d(head.data - np.float32(head.dark)))
    center_mm = np.r_[head.center_mm, head.grid_mm / 2][:3]
    tilt = np.eye(3)[axes - 1] * (gradient / head.radius_mm if head.upright else 0)
    levels = head.air - head.dark, head.tissue - head.dark
    vertices = center_mm + head.radius_mm / 2 * mesh.vertices
    for _ in range(STEPS):
        normals, to_middle, edge_mm = _local_shape(vertices, mesh.neighbors)
        cutoffs = np.clip(fraction + (vertices - center_mm) @ tilt, 0, 1) ** FRACTION_POWER[axes]
        push = 2 * (
            _dimming(vertices, normals, slab, head.grid_mm, MARGIN_MM[axes], *levels) - cutoffs
        )
        _move(vertices, normals, to_middle, push, edge_mm)
    in_voxels = vertices[:, :axes] / head.voxel_mm - 0.5
    return enclosed(mesh, in_voxels, head.image.data.squeeze().shape).reshape(head.image.shape)


@kernel
def _local_shape(vertices: Array, neighbors: Array) -> tuple[Array, Array, float]:
    """The outward normals, the way to the middle of each vertex's neighbors, and the mean edge."""
    normals, to_middle, total_mm = np.empty(vertices.shape), np.empty(vertices.shape), 0.0
    for i in range(len(vertices)):
        count = neighbors.shape[1] - (neighbors[i, -1] < 0)
        nx = ny = nz = sx = sy = sz = 0.0
        px, py, pz = _offset(vertices, i, neighbors[i, count - 1])
        for j in range(count):
            x, y, z = _offset(vertices, i, neighbors[i, j])
            sx, sy, sz = sx + x, sy + y, sz + z
            total_mm += np.sqrt(x * x + y * y + z * z) / count
            if count == 2:  # on a ring: square to the chord between the neighbors
                nx, ny = y - py, px - x
            else:
                nx, ny, nz = nx + py * z - pz * y, ny + pz * x - px * z, nz + px * y - py * x
            px, py, pz = x, y, z
        length = np.sqrt(nx * nx + ny * ny + nz * nz) + TINY
        normals[i, 0], normals[i, 1], normals[i, 2] = nx / length, ny / length, nz / length
        to_middle[i, 0], to_middle[i, 1], to_middle[i, 2] = sx / count, sy / count, sz / count
    return normals, to_middle, total_mm / len(vertices)


@kernel
def _offset(vertices: Array, origin: int, other: int) -> tuple[float, float, float]:
    return (
        vertices[other, 0] - vertices[origin, 0],
        vertices[other, 1] - vertices[origin, 1],
        vertices[other, 2] - vertices[origin, 2],
    )


@kernel
def _dimming(
    vertices: Array,
    normals: Array,
    data: Array,
    grid_mm: float,
    margin_mm: int,
    air: float,
    tissue: float,
) -> Array:
    """The darkest value just inside each vertex over the brightest, with the background at 0."""
    ratios = np.empty(len(vertices))
    width, depth, height = data.shape
    for i in range(len(vertices)):
        darkest, brightest = tissue, air
        for step in range(DARKEST_REACH_MM):
            x = (vertices[i, 0] - (margin_mm + step) * normals[i, 0]) / grid_mm
            y = (vertices[i, 1] - (margin_mm + step) * normals[i, 1]) / grid_mm
            z = (vertices[i, 2] - (margin_mm + step) * normals[i, 2]) / grid_mm
            inside = 0 <= x < width and 0 <= y < depth and 0 <= z < height
            value = data[int(x), int(y), int(z)] if inside else 0.0
            darkest = min(darkest, value)
            if step < BRIGHTEST_REACH_MM:
                brightest = max(brightest, value)
        ratios[i] = max(darkest, 0.0) / min(brightest, tissue)
    return ratios


@kernel
def _move(vertices: Array, normals: Array, to_middle: Array, push: Array, edge_mm: float) -> None:
    """Even out the vertices, flatten tight bends, and follow the image's `push` outward."""
    for i in range(len(vertices)):
        dent_mm = 0.0
        for axis in range(3):
            dent_mm += to_middle[i, axis] * normals[i, axis]
        bend = 2 * abs(dent_mm) / (edge_mm * edge_mm + TINY)
        flattening = 1 / (1 + exp(2 * BEND_STEEPNESS * (BEND_MIDDLE - bend)))  # (1 + tanh) / 2
        outward_mm = flattening * dent_mm + IMAGE_RATE * edge_mm * push[i]
        for axis in range(3):
            sideways_mm = to_middle[i, axis] - dent_mm * normals[i, axis]
            vertices[i, axis] += TANGENTIAL_RATE * sideways_mm + outward_mm * normals[i, axis]
