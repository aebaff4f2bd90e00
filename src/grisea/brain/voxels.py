"""The fitted model carried from its sample to every voxel near the brain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grisea.align.resample import resample, sample
from grisea.brain.atlas import FULL, Tissue, Zone, load_atlas, near_skull
from grisea.brain.fitting import HeadFit
from grisea.brain.head import Head
from grisea.filters.smooth import blur
from grisea.image import Array, Box, Image, bounding_box, indices, transform
from grisea.parallel import in_blocks

# Nothing further than this outside the warped atlas's inner skull can be brain.
REACH_MM = 6.0
BLOCK = 32768


@dataclass(frozen=True, eq=False)
class Voxels:
    """Arrays of ... x N, over the voxels of `region`."""

    region: Image  # a mask on the head's grid, cut to `box`
    box: Box
    flat: Array  # indices into `region`
    values: Array  # channels, denoised and free of bias
    stored_maps: Array  # the warped atlas, in bytes

    def maps(self, block: slice) -> Array:
        return self.stored_maps[:, block] * np.float32(1 / FULL)

    def in_blocks(self, work: Callable[[slice], None]) -> None:
        in_blocks(lambda start, stop: work(slice(start, stop)), len(self.flat), BLOCK)

    def on_grid(self, values: Array) -> Array:
        dense = np.zeros((*values.shape[:-1], *self.region.shape), values.dtype)
        for row in np.ndindex(values.shape[:-1]):
            dense[row][self.region.data] = values[row]
        return dense

    def pick(self, volume: Array) -> Array:
        """From an array on the head's grid."""
        return volume[self.box][self.region.data]

    def box_in(self, head: Head) -> Box:
        """`box` on the scan's whole grid."""
        pairs = zip(head.box, self.box, strict=True)
        return tuple(slice(a.start + b.start, a.start + b.stop) for a, b in pairs)

    def nearby(self, values: Array, sigma_mm: float) -> Array:
        """The mean of `values` around each voxel."""
        region = self.region
        return blur(self.on_grid(values), sigma_mm / region.voxel_mm)[region.data]


def at_every_voxel(fitted: HeadFit) -> Voxels:
    head, atlas = fitted.head, load_atlas()
    mask = _near_brain(fitted) if head.given_mask is None else head.given_mask
    box = bounding_box(mask, 1)
    region = Image(mask, head.grid.affine).crop(box)
    flat = np.flatnonzero(region.data)
    maps = np.empty((len(Tissue) + len(Zone), len(flat)), np.uint8)
    voxels = Voxels(region, box, flat, fitted.values.compress(mask.ravel(), 1), maps)
    to_atlas = head.placement.world_to_template @ region.affine

    def fill(block: slice) -> None:
        points, gains = fitted.fit.at(transform(to_atlas, indices(flat[block], region.shape)))
        voxels.values[:, block] /= gains
        maps[:, block] = atlas.maps_at(points) + 0.5

    voxels.in_blocks(fill)
    return voxels


def _near_brain(fitted: HeadFit) -> Array:
    near, head = near_skull(REACH_MM), fitted.head
    nodes = np.indices(near.shape, np.float32) + fitted.fit.warp.values / near.voxel_mm[0].item()
    warped = Image(sample(near.data, nodes.reshape(3, -1)).reshape(near.shape), near.affine)
    return resample(warped, head.grid, head.placement.world_to_template).data > 0.5
