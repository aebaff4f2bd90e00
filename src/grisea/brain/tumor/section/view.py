"""A slice's brain on a grid of 1 mm, so that every size in pixels is one in mm."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grisea.brain.background import measured
from grisea.brain.classical.brain import Brain
from grisea.brain.stripping.balls import depths
from grisea.brain.stripping.head import Head, survey
from grisea.image import Array, Box, Image, bounding_box, translation, uncrop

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

    def uncropped(self, mask: Array) -> Array:
        return uncrop(mask, self.box, self.head.data.shape)

    def midline(self) -> Array | None:
        """The mirror as a plane in the world, with its normal to the right."""
        if self.mirror is None:
            return None
        grid = self.head.image
        axes = grid.affine[:3, :3][:, np.array(grid.shape) > 1]
        point = grid.affine[:3, 3] + axes @ (self.mirror.point + [side.start for side in self.box])
        normal = axes @ self.mirror.normal
        return np.r_[normal, -normal @ point]


@dataclass(frozen=True, eq=False)
class Mass:
    region: Array
    evidence: float  # as a multiple of the least that makes it a tumour


def at_1mm(image: Image, head: Head) -> Image:
    """An image on the grid of `head`'s own, on its working grid. A masked edge stays sharp."""
    plane = np.array(image.shape) > 1
    steps, shape = np.ones(3), np.ones(3, int)
    steps[plane], shape[plane] = 1 / head.voxel_mm, head.data.shape
    data = head.data if image is head.image else head.on_working_grid(image.data)
    missing = None if image.missing is None else head.on_working_grid(image.missing) > 0
    blank = head.on_working_grid(image.data == 0) > 0.5
    data = np.where(blank if missing is None else blank | missing, np.float32(0), data)
    affine = image.affine @ translation((steps - 1) / 2) @ np.diag([*steps, 1])
    return Image(data.reshape(shape), affine, None if missing is None else missing.reshape(shape))


def view_of(brain: Brain) -> View:
    """`brain` is at 1 mm."""
    head = survey(brain.grid)
    box = bounding_box(brain.mask.squeeze()[..., None], MARGIN_MM)[:2]
    inside, data = brain.mask.squeeze()[box], {}
    for name, image in brain.images.items():
        values = np.where(measured(image), image.data, np.nan).squeeze()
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
