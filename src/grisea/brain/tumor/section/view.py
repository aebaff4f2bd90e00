"""A slice's brain on a grid of 1 mm, so that every size in pixels is one in mm."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grisea.brain.background import measured
from grisea.brain.classical.brain import Brain
from grisea.brain.stripping.balls import depths
from grisea.brain.stripping.head import Head, survey
from grisea.image import Array, Box, bounding_box, uncrop

from .mirror import Mirror, find_mirror

MARGIN_MM = 22  # around the brain: room for a mass in the pituitary's seat
RIM_MM = 3.0  # the mask's rim holds CSF, dura and bone
PATTERN_MM = (1.5, 8.0)  # symmetry is judged on detail between these sizes, free of shading
SYMMETRIC = 0.53  # most sagittal slices are less alike than this about any line, and others more


@dataclass(frozen=True, eq=False)
class View:
    """The arrays cover `box` of the head's working grid."""

    head: Head
    box: Box
    inside: Array
    depths_mm: Array  # below the brain's outline
    data: dict[str, Array]  # from black up; NaN where not measured
    mirror: Mirror | None

    @property
    def inner(self) -> Array:
        return self.depths_mm > RIM_MM

    def on_image_grid(self, mask: Array) -> Array:
        return self.head.on_image_grid(uncrop(mask, self.box, self.head.data.shape))

    def midline(self) -> Array | None:
        """The mirror as a plane in the world, with its normal to the right."""
        if self.mirror is None:
            return None
        image = self.head.image
        axes = image.affine[:3, :3][:, np.array(image.shape) > 1] / self.head.voxel_mm
        from_first_mm = self.mirror.point + [side.start for side in self.box]
        point = image.affine[:3, 3] + axes @ (from_first_mm + 0.5 - self.head.voxel_mm / 2)
        normal = axes @ self.mirror.normal
        return np.r_[normal, -normal @ point]


@dataclass(frozen=True, eq=False)
class Mass:
    region: Array
    evidence: float  # as a multiple of the least that makes it a tumour


def view_of(brain: Brain) -> View:
    head = survey(brain.grid)
    whole = head.on_working_grid(brain.mask) > 0.5
    box = bounding_box(whole[..., None], MARGIN_MM)[:2]
    inside, data = whole[box], {}
    for name, image in brain.images.items():
        values = head.on_working_grid(np.where(measured(image), image.data, np.nan))
        data[name] = values[box] - np.nanpercentile(values, 2)
    sagittal = brain.oriented and brain.grid.shape[0] == 1
    mirror = None if sagittal else _mirror(head.data[box], inside)
    return View(head, box, inside, depths(inside), data, mirror)


def _mirror(data: Array, inside: Array) -> Mirror | None:
    clipped = np.minimum(data, np.median(data[inside]))  # hides a bright tumour
    fine, coarse = (smoothed(clipped, mm) for mm in PATTERN_MM)
    mirror = find_mirror(fine - coarse, np.argwhere(inside).mean(0))
    return mirror if mirror.likeness > SYMMETRIC else None


def smoothed(data: Array, sigma_mm: float) -> Array:
    return ndimage.gaussian_filter(data, sigma_mm, output=np.float32, truncate=3)


def smoothed_within(data: Array, region: Array, sigma_mm: float) -> Array:
    weights = smoothed(region, sigma_mm)
    return smoothed(np.where(region, data, 0), sigma_mm) / np.maximum(weights, 1e-6)


def touching(mask: Array, other: Array) -> Array:
    """The connected parts of `mask` that overlap `other`."""
    parts, count = ndimage.label(mask)
    return (np.bincount(parts[other & mask], minlength=count + 1) > 0)[parts]
