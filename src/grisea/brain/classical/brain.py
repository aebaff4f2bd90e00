"""The voxels that a classical method clusters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from grisea.errors import Notice
from grisea.image import Array, Box, Image, bounding_box, uncrop

Filter = Callable[[Image], Image]


@dataclass(frozen=True, eq=False)
class Brain:
    """Arrays of ... x N run over the voxels of `mask`."""

    images: dict[str, Image]  # aligned on the first one's grid, as is `mask`
    mask: Array
    oriented: bool
    masked: bool = True  # the mask is not the default model's, so it may lack the outer CSF
    world_to_atlas: Array | None = None  # None where the scan is too thin for a reliable pose
    gains: dict[str, Image] = field(default_factory=dict)
    stages: dict[str, Array] = field(default_factory=dict)  # of the stripping
    excluded_voxels: int = 0
    warnings: tuple[Notice, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def grid(self) -> Image:
        return next(iter(self.images.values()))

    @cached_property
    def box(self) -> Box:
        return bounding_box(self.mask, 1)

    @cached_property
    def region(self) -> Image:
        """The mask, cut to `box`."""
        return Image(self.mask, self.grid.affine).crop(self.box)

    @cached_property
    def values(self) -> Array:
        """Sequences x N, NaN where a sequence is missing."""
        values = np.array([self.pick(image.data) for image in self.images.values()])
        for row, image in zip(values, self.images.values(), strict=True):
            if image.missing is not None:
                row[self.pick(image.missing)] = np.nan
        return values

    def pick(self, volume: Array) -> Array:
        return volume[self.box][self.region.data]

    def in_box(self, values: Array) -> Array:
        dense = np.zeros(self.region.shape, values.dtype)
        dense[self.region.data] = values
        return dense

    def on_grid(self, values: Array) -> Array:
        return uncrop(self.in_box(values), self.box, self.mask.shape)

    def filtered(self, change: Filter) -> "Brain":
        """With each sequence stripped and then changed, so that the scalp has no say in it."""
        images = {
            name: change(replace(image, data=image.data * self.mask))
            for name, image in self.images.items()
        }
        return replace(self, images=images)
