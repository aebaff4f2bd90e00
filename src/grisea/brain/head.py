"""One head's sequences, aligned on one grid and placed in the atlas."""

from dataclasses import dataclass, replace

import numpy as np

from grisea.align.register import register
from grisea.align.resample import resample
from grisea.brain.atlas import intracranial, near_skull
from grisea.brain.background import measured, trimmed, without_background
from grisea.brain.pose import find_pose
from grisea.errors import InputError
from grisea.filters.regions import fill_holes
from grisea.image import Array, Box, Image, indices, transform, translation
from grisea.model.placement import Placement
from grisea.model.sample import Sample

# The work is confined to a box that reaches this far beyond the atlas's inner skull.
MARGIN_MM = 13.0
# A scan is stripped if it is blank in this share of the places where the scalp should be.
STRIPPED_SHARE = 0.8
# Scans on one grid that would move by less than this many voxels are left as they are.
ALIGNED_VOXELS = 0.35

NO_HEAD = "No brain was found. Check that this is an MRI of a head, with the right voxel size."


@dataclass(frozen=True, eq=False)
class Head:
    aligned: dict[str, Image]  # the scans' own intensities, on the first one's whole grid
    sequences: dict[str, Image]  # the same from 0 up, cut to `box`, with background as missing
    box: Box
    oriented: bool
    placement: Placement
    motions: dict[str, Array]  # from the first sequence's world to each other's
    given_mask: Array | None  # where the scan was stripped, or the user's mask
    excluded: Array | None
    coarseness: list[
        float
    ]  # of each sequence: 0 if its voxels are no larger than the first's, to 1

    @property
    def grid(self) -> Image:
        return next(iter(self.sequences.values()))

    @property
    def voxel_to_atlas(self) -> Array:
        return self.placement.world_to_template @ self.grid.affine

    def sample(self, where: Image) -> Sample:
        """The voxels nearest to the atlas's lattice, at the nodes where `where` is over 1/2."""
        lattice = Image(where.data > 0.5, where.affine)
        return Sample.take(lattice, self.grid, self.placement.world_to_template)


def assemble(
    images: dict[str, Image],
    oriented: bool = True,
    mask: Image | None = None,
    exclude: Image | None = None,
) -> Head:
    """Place the first image in the atlas, and bring the others and the masks onto its grid."""
    (name, whole), *others = images.items()
    first = without_background(whole)
    placement = find_pose(trimmed(first), oriented)
    box = _box(first, placement)
    grid = first.crop(box)
    head = Head({name: whole}, {name: grid}, box, oriented, placement, {}, None, None, [0.0])
    core = transform(grid.affine, indices(head.sample(intracranial()).voxels[::50], grid.shape))
    for key, image in others:
        clean = without_background(image)
        head.motions[key] = motion = _motion(grid, trimmed(clean), core)
        head.coarseness.append(max(1 - whole.voxel_ml / image.voxel_ml, 0))
        head.aligned[key] = resample(image, whole, motion)
        head.sequences[key] = resample(clean, grid, motion)
    given: Array | None
    if mask is not None:
        given = mask_on(mask, grid)
    else:
        given = fill_holes(measured(grid)) if _is_stripped(head) else None
    excluded = None if exclude is None else mask_on(exclude, grid)
    return replace(head, given_mask=given, excluded=excluded)


def mask_on(mask: Image, grid: Image) -> Array:
    return resample(mask, grid).data > 0.5


def _box(image: Image, placement: Placement) -> Box:
    inside = intracranial()
    to_voxels = np.linalg.inv(placement.world_to_template @ image.affine) @ inside.affine
    voxels = transform(to_voxels, indices(np.flatnonzero(inside.data > 0.5), inside.shape))
    margin = MARGIN_MM / image.voxel_mm
    low = np.maximum(np.floor(voxels.min(1) - margin), 0).astype(int)
    high = np.minimum(np.ceil(voxels.max(1) + margin) + 1, image.shape).astype(int)
    if (high <= low).any():
        raise InputError(NO_HEAD)
    return tuple(map(slice, low.tolist(), high.tolist()))


def _is_stripped(head: Head) -> bool:
    if head.grid.missing is None:
        return False
    outer, inner = near_skull(14), near_skull(6)
    scalp = head.sample(Image((outer.data > 0.5) & (inner.data < 0.5), outer.affine)).voxels
    return len(scalp) > 0 and head.grid.missing.ravel()[scalp].mean() > STRIPPED_SHARE


def _motion(grid: Image, image: Image, points: Array) -> Array:
    motion = register(grid, image).fixed_to_moving
    between = np.linalg.inv(image.affine) @ grid.affine
    same_grid = np.allclose(between, translation(np.rint(between[:3, 3])), atol=1e-3)
    shifts = np.linalg.solve(grid.affine[:3, :3], transform(motion, points) - points)
    still = np.linalg.norm(shifts, axis=0).mean() < ALIGNED_VOXELS
    return np.eye(4) if same_grid and still else motion
