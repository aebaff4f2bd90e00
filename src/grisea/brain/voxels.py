"""The fitted model carried from its sample to every voxel near the brain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grisea.align.resample import resample, sample
from grisea.brain.atlas import FULL, Tissue, Zone, near_skull
from grisea.brain.fitting import HeadFit
from grisea.brain.head import Head
from grisea.brain.regions import region_codes
from grisea.filters.smooth import blur, shrink
from grisea.image import Array, Box, Image, bounding_box, indices, transform
from grisea.parallel import each, in_blocks

# Nothing further than this outside the warped atlas's inner skull can be brain.
REACH_MM = 6.0
SLAB_VOXELS = 100_000


@dataclass(frozen=True, eq=False)
class Voxels:
    """Arrays of ... x N, over the voxels of `region`."""

    region: Image  # a mask on the head's grid, cut to `box`
    box: Box
    flat: Array  # indices into `region`
    values: Array  # channels, denoised and free of bias
    stored_maps: Array  # the warped atlas, in bytes
    codes: Array  # of the region and side
    planes: Array  # where each plane's voxels start, and the last one's end

    def maps(self, block: slice | Array) -> Array:
        return np.multiply(self.stored_maps[:, block], np.float32(1 / FULL))

    def in_slabs(self, work: Callable[[slice, slice], None]) -> None:
        """Call `work` with a few planes at a time, and with the block of N that they hold."""

        def slab(start: int, stop: int) -> None:
            if self.planes[stop] > self.planes[start]:
                work(slice(start, stop), slice(self.planes[start], self.planes[stop]))

        _, depth, height = self.region.shape
        in_blocks(slab, len(self.planes) - 1, max(SLAB_VOXELS // (depth * height), 1))

    def on_grid(self, values: Array) -> Array:
        dense = np.zeros((*values.shape[:-1], *self.region.shape), values.dtype)

        def fill(row: tuple[int, ...]) -> None:
            dense[row][self.region.data] = values[row]

        each(fill, np.ndindex(values.shape[:-1]))
        return dense

    def pick(self, volume: Array) -> Array:
        """From an array on the head's grid."""
        return volume[self.box][self.region.data]

    def in_world(self, at: Array) -> Array:
        return transform(self.region.affine, indices(self.flat[at], self.region.shape))

    def box_in(self, head: Head) -> Box:
        """`box` on the scan's whole grid."""
        pairs = zip(head.box, self.box, strict=True)
        return tuple(slice(a.start + b.start, a.start + b.stop) for a, b in pairs)

    def smoothed(self, values: Array, sigma_mm: float) -> Array:
        region = self.region
        return blur(self.on_grid(values), sigma_mm / region.voxel_mm)[region.data]

    def nearby(self, values: Array, sigma_mm: float, at: Array) -> Array:
        """The same, quicker for a wide mean that is needed only at the indices `at`."""
        region = self.region
        coarse = shrink(Image(self.on_grid(values), region.affine), sigma_mm, sigma_mm)
        to_coarse = np.linalg.inv(coarse.affine) @ region.affine
        return sample(coarse.data, transform(to_coarse, indices(self.flat[at], region.shape)))


def at_every_voxel(fitted: HeadFit) -> Voxels:
    head = fitted.head
    mask = _near_brain(fitted) if head.given_mask is None else head.given_mask
    box = bounding_box(mask, 1)
    region = Image(mask, head.grid.affine).crop(box)
    flat = np.flatnonzero(region.data).astype(np.int32)
    planes = np.cumsum([0, *map(np.count_nonzero, region.data)])
    values = np.empty((len(fitted.values), len(flat)), np.float32)
    maps = np.empty((len(Tissue) + len(Zone), len(flat)), np.uint8)
    codes = np.empty(len(flat), np.uint8)
    voxels = Voxels(region, box, flat, values, maps, codes, planes)
    to_atlas = head.world_to_atlas @ region.affine
    channels = [channel.reshape(mask.shape)[box] for channel in fitted.values]

    def fill(slab: slice, block: slice) -> None:
        points, gains = fitted.fit.at(transform(to_atlas, indices(flat[block], region.shape)))
        values[:, block] = [channel[slab][region.data[slab]] for channel in channels] / gains
        maps[:, block] = (head.atlas.maps_at(points) + 0.5).astype(np.uint8)
        codes[block] = region_codes(points)

    voxels.in_slabs(fill)
    return voxels


def _near_brain(fitted: HeadFit) -> Array:
    near, head = near_skull(REACH_MM), fitted.head
    nodes = (
        np.indices(near.shape, np.float32) + fitted.fit.warp.field.values / near.voxel_mm[0].item()
    )
    warped = Image(sample(near.data, nodes.reshape(3, -1)).reshape(near.shape), near.affine)
    return resample(warped, head.grid, head.world_to_atlas).data > 0.5
