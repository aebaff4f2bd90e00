"""A slice's brain on a grid of 1 mm, so that every size in pixels is one in mm."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from grisea.brain.background import measured
from grisea.brain.classical.brain import Brain
from grisea.brain.stripping.balls import depths
from grisea.image import Array, Box, bounding_box, uncrop

from .mirror import Mirror

MARGIN_MM = 22  # around the brain: room for a mass in the pituitary's seat
RIM_MM = 3.0  # the mask's rim holds CSF, dura and bone


@dataclass(frozen=True, eq=False)
class View:
    """The arrays cover `box` of the brain's grid."""

    brain: Brain
    box: Box
    inside: Array
    depths_mm: Array  # below the brain's outline
    skin_mm: Array  # below the head's
    data: dict[str, Array]  # from black up; NaN where not measured
    mirror: Mirror | None
    stripped: bool  # the slice came without its skull

    @property
    def inner(self) -> Array:
        return self.depths_mm > RIM_MM

    def uncropped(self, mask: Array) -> Array:
        return uncrop(mask, self.box, self.brain.mask.squeeze().shape)

    def midline(self) -> Array | None:
        """The mirror as a plane in the world, with its normal to the right."""
        if self.mirror is None:
            return None
        grid = self.brain.grid
        axes = grid.affine[:3, :3][:, np.array(grid.shape) > 1]
        point = grid.affine[:3, 3] + axes @ (self.mirror.point + [side.start for side in self.box])
        normal = axes @ self.mirror.normal
        return np.r_[normal, -normal @ point]


@dataclass(frozen=True, eq=False)
class Mass:
    region: Array
    evidence: float  # as a multiple of the least that makes it a tumour


def view_of(brain: Brain, skin_mm: Array, mirror: Mirror | None, stripped: bool) -> View:
    """`brain` is at 1 mm."""
    box = box_around(brain.mask.squeeze(), MARGIN_MM)
    inside, data = brain.mask.squeeze()[box], {}
    for name, image in brain.images.items():
        values = np.where(measured(image), image.data, np.nan).squeeze()
        data[name] = values[box] - np.nanpercentile(values, 2)
    if mirror is not None:
        mirror = replace(mirror, point=mirror.point - [side.start for side in box])
    return View(brain, box, inside, depths(inside), skin_mm[box], data, mirror, stripped)


def box_around(region: Array, margin_mm: float) -> Box:
    return bounding_box(region[..., None], margin_mm)[:2]


def smoothed(data: Array, sigma_mm: float) -> Array:
    return ndimage.gaussian_filter(data, sigma_mm, output=np.float32, truncate=3)


def smoothed_within(data: Array, region: Array, sigma_mm: float) -> Array:
    weights = smoothed(region, sigma_mm)
    return smoothed(np.where(region, data, 0), sigma_mm) / np.maximum(weights, 1e-6)
