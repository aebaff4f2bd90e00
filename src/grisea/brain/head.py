"""One head's sequences, aligned on one grid and placed in the atlas."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from grisea.align.register import register
from grisea.align.resample import resample
from grisea.brain.atlas import intracranial, load_atlas, near_skull
from grisea.brain.background import measured, trimmed, without_background
from grisea.brain.pose import find_pose
from grisea.errors import InputError
from grisea.filters.regions import fill_holes
from grisea.image import Array, Box, Image, indices, transform, translation
from grisea.model.sample import Sample
from grisea.model.template import Template
from grisea.parallel import together

# The work is confined to a box that reaches this far beyond the atlas's inner skull.
MARGIN_MM = 13.0
# A scan is stripped if it is blank in this share of the scalp, which lies this far from the brain.
STRIPPED_SHARE, SCALP_MM = 0.8, (6, 14)
# Scans on one grid that would move by less than this many voxels are left as they are.
ALIGNED_VOXELS = 0.35
NO_HEAD = "No brain was found. Check that this is an MRI of a head, with the right voxel size."


@dataclass(frozen=True, eq=False)
class Head:
    originals: dict[str, Image]
    motions: dict[str, Array]  # from the first sequence's world to each other's
    box: Box  # of the first sequence's grid
    sequences: dict[str, Image]  # aligned and cut to `box`; from 0 up, with background as missing
    oriented: bool
    world_to_atlas: Array
    given_mask: Array | None  # where the scan was stripped, or the user's mask
    excluded: Array | None
    atlas: Template  # the bundled one, or a study's own in the same space
    unbiased: bool = False  # the scans have been corrected already, so no bias field is fitted

    @property
    def grid(self) -> Image:
        return next(iter(self.sequences.values()))

    @property
    def whole_grid(self) -> Image:
        return next(iter(self.originals.values()))

    @property
    def coarseness(self) -> Array:
        """For each sequence: 0 if its voxels are no larger than the first one's, rising to 1."""
        sizes = np.array([image.voxel_ml for image in self.originals.values()])
        return np.maximum(1 - sizes[0] / sizes, 0)

    def on_whole_grid(self, name: str) -> Image:
        """A sequence's own intensities, aligned."""
        return resample(self.originals[name], self.whole_grid, self.motions.get(name))


def assemble(
    images: dict[str, Image],
    oriented: bool = True,
    mask: Image | None = None,
    exclude: Image | None = None,
    atlas: Template | None = None,
) -> Head:
    """Place the first image in the atlas, and bring the others and the masks onto its grid."""
    (name, whole), *others = images.items()
    first, _ = together(partial(without_background, whole), intracranial)
    world_to_atlas = find_pose(trimmed(first), oriented)
    brain = _brain_points(world_to_atlas)
    box = _box(first, brain)
    grid = first.crop(box)
    sequences, motions = {name: grid}, {}
    for key, image in others:
        clean = without_background(image)
        motions[key] = _motion(grid, trimmed(clean), brain)
        sequences[key] = resample(clean, grid, motions[key])
    given = _kept_by_stripping(grid, world_to_atlas) if mask is None else mask_on(mask, grid)
    excluded = None if exclude is None else mask_on(exclude, grid)
    atlas = atlas or load_atlas()
    return Head(images, motions, box, sequences, oriented, world_to_atlas, given, excluded, atlas)


def mask_on(mask: Image, grid: Image) -> Array:
    return resample(mask, grid).data > 0.5


def _brain_points(world_to_atlas: Array) -> Array:
    inside = intracranial()
    nodes = indices(np.flatnonzero(inside.data > 0.5), inside.shape)
    return transform(np.linalg.inv(world_to_atlas) @ inside.affine, nodes)


def _box(image: Image, brain: Array) -> Box:
    voxels = transform(np.linalg.inv(image.affine), brain)
    margin = MARGIN_MM / image.voxel_mm
    low = np.maximum(np.floor(voxels.min(1) - margin), 0).astype(int)
    high = np.minimum(np.ceil(voxels.max(1) + margin) + 1, image.shape).astype(int)
    if (high <= low).any():
        raise InputError(NO_HEAD)
    return tuple(map(slice, low.tolist(), high.tolist()))


def _kept_by_stripping(grid: Image, world_to_atlas: Array) -> Array | None:
    if grid.missing is None:
        return None
    inner, outer = map(near_skull, SCALP_MM)
    scalp = Sample.take(Image(outer.data > inner.data, outer.affine), grid, world_to_atlas).voxels
    stripped = len(scalp) > 0 and grid.missing.ravel()[scalp].mean() > STRIPPED_SHARE
    return fill_holes(measured(grid)) if stripped else None


def _motion(grid: Image, image: Image, brain: Array) -> Array:
    motion = register(grid, image).fixed_to_moving
    between = np.linalg.inv(image.affine) @ grid.affine
    same_grid = np.allclose(between, translation(np.rint(between[:3, 3])), atol=1e-3)
    shifts = np.linalg.inv(grid.affine[:3, :3]) @ (transform(motion, brain) - brain)
    still = np.linalg.norm(shifts, axis=0).mean() < ALIGNED_VOXELS
    return np.eye(4) if same_grid and (still or min(grid.shape) == 1) else motion
