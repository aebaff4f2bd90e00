"""Edge-preserving denoising by non-local means (Buades 2005; Coupé 2008)."""

from itertools import product

import numpy as np

from grisea.errors import InputError
from grisea.filters.fastmath import exp
from grisea.image import Array, Image
from grisea.parallel import in_blocks, kernel

F = np.float32
# Voxels within this many of the finest spacing are compared: 32 neighbours, or 12 in a thick slice.
REACH = 2.05
# How fast a neighbour's weight falls as its patch differs by more than noise explains.
STRENGTH = 0.5
PLANES_PER_BLOCK = 8
NOISE_VOXELS = 100_000  # enough to measure the noise to under 1 %


def fine_axes(image: Image) -> Array:
    """The axes along which neighbouring voxels show nearly the same anatomy."""
    long = np.array(image.shape) > 2
    return long & (image.voxel_mm < 1.8 * image.voxel_mm[long].min(initial=np.inf))


def noise_level(image: Image, voxels: Array) -> float:
    """The noise's standard deviation, from the finest detail at these flat indices."""
    steps = np.array([image.shape[1] * image.shape[2], image.shape[2], 1])[fine_axes(image)]
    corners = np.array([*product((0, 1), repeat=len(steps))], int)
    cells = image.data.take(voxels + (corners @ steps)[:, None], mode="clip")
    detail = np.sort(np.abs((-1.0) ** corners.sum(1) @ cells)) / len(corners) ** 0.5
    # The mean of the smaller 80 %, which unlike the median copes with few grey levels.
    return float(detail[: len(detail) * 4 // 5 + 1].mean() / 0.5586) if len(steps) else 0.0


def checked_noise(noise_sd: float) -> float:
    if not 0 <= noise_sd < np.inf:
        raise InputError(f"The noise's standard deviation must be 0 or more, not {noise_sd}.")
    return noise_sd


def nonlocal_means(image: Image, noise_sd: float | None = None) -> Image:
    """`denoise`, with the noise measured where the head is unless it is given."""
    if noise_sd is None:
        head = np.flatnonzero(image.data > image.data.mean())
        noise_sd = noise_level(image, head[:: 1 + len(head) // NOISE_VOXELS])
    return denoise(image, checked_noise(noise_sd))


def denoise(image: Image, noise: float) -> Image:
    """Average each voxel with the neighbours whose surroundings look the same, given the noise."""
    if noise <= 0:
        return image
    fine = fine_axes(image)
    margins = 5 * fine
    padded = np.pad(image.data, np.transpose([margins, margins]), "edge")
    padded /= F(noise)
    strides = np.array(padded.strides) // padded.itemsize * fine
    steps = np.indices((5, 5, 5)).reshape(3, -1).T - 2
    reach = np.linalg.norm(steps * image.voxel_mm, axis=1) / image.voxel_mm[fine].min()
    offsets = np.unique(steps[reach <= REACH] @ strides)
    offsets = offsets[offsets > 0]
    first = margins @ strides
    out = np.empty_like(padded)
    arguments = first, padded.ravel(), offsets, strides, F(1 / STRENGTH), out.ravel()
    in_blocks(_average, padded.size - 2 * first, PLANES_PER_BLOCK * strides.max(), *arguments)
    inner = tuple(slice(m, m + length) for m, length in zip(margins, image.shape, strict=True))
    return Image(out[inner] * F(noise), image.affine, image.missing)


@kernel
def _sum_of_three(source: Array, stride: int, out: Array) -> None:
    middle, last = source[stride:], source[2 * stride :]
    for n in range(len(last)):
        out[n] = source[n] + middle[n] + last[n]


@kernel
def _average(
    start: int,
    stop: int,
    first: int,
    data: Array,
    offsets: Array,
    strides: Array,
    sharpness: float,
    out: Array,
) -> None:
    """On the flattened volume, in units of the noise. One weight serves both voxels of a pair."""
    start, count, halo = start + first, stop - start, strides[0] + strides[1] + strides[2]
    total, mass = np.zeros(count, F), np.zeros(count, F)
    a = np.zeros(count + offsets[-1] + 2 * halo, F)
    b = np.zeros(len(a), F)
    center = data[start:]
    for offset in offsets:
        here, there = data[start - offset - halo :], data[start - halo :]
        length = count + offset + 2 * halo
        for n in range(length):
            a[n] = (here[n] - there[n]) * (here[n] - there[n])
        _sum_of_three(a[:length], strides[0], b)
        _sum_of_three(b[: length - 2 * strides[0]], strides[1], a)
        _sum_of_three(a[: length - 2 * strides[0] - 2 * strides[1]], strides[2], b)
        for n in range(count + offset):
            b[n] = exp(min(F(1) - b[n] * F(1 / 54), F(0)) * F(2) * sharpness)
        forward, behind, ahead = b[offset:], data[start - offset :], data[start + offset :]
        for n in range(count):
            total[n] += b[n] * behind[n] + forward[n] * ahead[n]
            mass[n] += b[n] + forward[n]
    result = out[start:]
    for n in range(count):
        result[n] = (total[n] + center[n]) / (mass[n] + F(1))
