"""A first look at a head: its scale, its intensities, and roughly where its brain is."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grisea.errors import InputError
from grisea.filters.smooth import along_axes, linear_rows
from grisea.image import Array, Image

# The side of a working voxel in a slice and in a volume: fine enough to see the skull.
GRID_MM = {2: 1.0, 3: 1.5}
# Smith's threshold between air and head, as a share of the way from percentile 2 to 98.
AIR = 0.1
# No brain lies further than this below the crown, so a long neck cannot drag the center down.
# A slice gets less, since in a sagittal one the face counts as much as the brain.
BRAIN_HEIGHT_MM = {2: 130.0, 3: 150.0}
# A neck is at least this share of the head's width.
NECK_WIDTH = 0.35
# Anything smaller, in any direction, is no head; anything larger has the wrong units.
FIELD_OF_VIEW_MM = (6.0, 1000.0)


@dataclass(frozen=True, eq=False)
class Head:
    """Its arrays have 2 axes for a slice and 3 for a volume. Places are in mm from the corner."""

    image: Image
    voxel_mm: Array  # of the image, without a slice's flat axis
    data: Array  # the image on the working grid
    dark: float  # percentile 2
    air: float  # the brightest background
    tissue: float  # the median around the center
    center_mm: Array
    radius_mm: float  # of a ball as large as the head
    upright: bool  # the last axis runs to the top of the head: all but an axial slice

    @property
    def grid_mm(self) -> float:
        return GRID_MM[self.data.ndim]

    def level(self, share: float) -> float:
        """The intensity that lies `share` of the way from the background to typical tissue."""
        return self.dark + share * (self.tissue - self.dark)

    def distances_mm(self, place_mm: Array) -> Array:
        return _distances_mm(self.data.shape, self.grid_mm, place_mm)

    def on_working_grid(self, data: Array) -> Array:
        return _to_grid(data.squeeze().astype(np.float32), self.voxel_mm, self.grid_mm)

    def on_image_grid(self, mask: Array) -> Array:
        shape = self.image.data.squeeze().shape
        fine = _resample(mask.astype(np.float32), self.voxel_mm / self.grid_mm, shape)
        return (fine >= 0.5).reshape(self.image.shape)


def survey(image: Image) -> Head:
    data = image.data.squeeze()
    if data.ndim < 2:
        raise InputError(f"An image of shape {image.shape} is neither a slice nor a volume.")
    voxel_mm = image.voxel_mm[np.array(image.shape) > 1]
    grid_mm = GRID_MM[data.ndim]
    coarse = _to_grid(data, voxel_mm, grid_mm)
    dark, air, bright = _levels(coarse)
    head = coarse > air
    upright = image.shape[2] > 1 or _stands_on_neck(head)
    head = _above_neck(head, grid_mm) if upright else head
    places_mm = (np.argwhere(head) + 0.5) * grid_mm
    center_mm = np.average(places_mm, axis=0, weights=np.minimum(coarse[head], bright) - dark)
    radius_mm = grid_mm * _ball_radius(head)
    near = head & (_distances_mm(head.shape, grid_mm, center_mm) < radius_mm)
    tissue = float(np.median(coarse[near if near.any() else head]))
    return Head(image, voxel_mm, coarse, dark, air, tissue, center_mm, radius_mm, upright)


def _levels(data: Array) -> tuple[float, float, float]:
    dark, bright = np.percentile(data, [2, 98]).tolist()
    if bright == dark and data.max() > dark:  # a small head in a large, blank field
        bright = float(np.percentile(data[data > dark], 98))
    if bright - dark <= 1e-5 * abs(bright):
        raise InputError("The image is all but uniform: there is no head in it to strip.")
    return dark, dark + AIR * (bright - dark), bright


def _stands_on_neck(head: Array) -> bool:
    """A picture does not say its plane; but only a neck ends broadly, as if cut off."""
    widths = head.sum(axis=0)
    base = np.argmax(widths > NECK_WIDTH * widths.max() / 4)
    return bool(widths[base : base + 3].max() > NECK_WIDTH * widths.max())


def _above_neck(head: Array, grid_mm: float) -> Array:
    areas = head.reshape(-1, head.shape[-1]).sum(axis=0)
    crown = np.flatnonzero(areas > 0.1 * areas.max())[-1]
    return head & (np.arange(len(areas)) > crown - BRAIN_HEIGHT_MM[head.ndim] / grid_mm)


def _ball_radius(mask: Array) -> float:
    unit_ball = np.pi if mask.ndim == 2 else 4 / 3 * np.pi
    return float((np.count_nonzero(mask) / unit_ball) ** (1 / mask.ndim))


def _distances_mm(shape: tuple[int, ...], grid_mm: float, center_mm: Array) -> Array:
    axes = zip(np.indices(shape, sparse=True), center_mm, strict=True)
    return np.sqrt(sum(((index + 0.5) * grid_mm - middle) ** 2 for index, middle in axes))


def _to_grid(data: Array, voxel_mm: Array, grid_mm: float) -> Array:
    field_mm = np.multiply(data.shape, voxel_mm)
    if field_mm.min() < FIELD_OF_VIEW_MM[0] or field_mm.max() > FIELD_OF_VIEW_MM[1]:
        raise InputError(
            f"A field of view of {' x '.join(f'{side:.3g}' for side in field_mm)} mm does not "
            "suit a head: check the voxel size, or give a single slice."
        )
    steps = grid_mm / voxel_mm
    smooth = ndimage.gaussian_filter(data, np.sqrt(np.maximum(steps**2 - 1, 0)) / 2, truncate=2)
    return _resample(smooth, steps, tuple(np.rint(field_mm / grid_mm).astype(int)))


def _resample(data: Array, steps: Array, shape: tuple[int, ...]) -> Array:
    """Linearly, to voxels `steps` times as large that begin at the same corner."""
    axes = zip(shape, steps, data.shape, strict=True)
    rows = [linear_rows((np.arange(new) + 0.5) * step - 0.5, old) for new, step, old in axes]
    flat = [np.ones((1, 1), np.float32)] * (3 - data.ndim)
    return along_axes(data.reshape(*[1] * len(flat), *data.shape), flat + rows).reshape(shape)
