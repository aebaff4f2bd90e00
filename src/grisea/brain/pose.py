"""Finding the head: the affine transform from a scan's world to the atlas's."""

from itertools import permutations, product

import numpy as np

from grisea.align.linear import rotation
from grisea.brain.atlas import INSIDE, load_atlas
from grisea.filters.regions import fill_holes, largest_region
from grisea.filters.smooth import blur, flattened, shrink
from grisea.image import Array, Image, transform, translation
from grisea.model.placement import FINEST_MM, place

# In the atlas: the brain's centre, and how far above it the scalp is.
BRAIN_CENTER_MM, CROWN_MM = np.array([0, -18, 10]), 80
# The atlas is an average of heads that were first enlarged by about this much; a child's by more.
ZOOM, SMALL_ZOOMS = 1.08, (1.24, 1.4)
# Starts are turned this far about each axis; the search itself covers as much again.
TURNS = rotation(np.radians(25) * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]))
NODS = TURNS[[0, 1, 4]]
# A scan that spans less than this may have been taken anywhere along that axis.
SLAB_MM = 110
SLAB_SHIFTS_MM = range(-60, 61, 15)
# The widest circle that fits in a typical section through a head.
SECTION_WIDTH_MM = 150


def find_pose(image: Image, oriented: bool) -> Array:
    """If the header cannot be trusted, every way of laying the head along the axes is tried."""
    coarse = flattened(shrink(image, FINEST_MM))
    solid = np.argwhere(coarse.data >= 0.6 * coarse.data.mean())
    points = transform(coarse.affine, solid.T.astype(float))
    spans_mm = np.array(image.shape) * image.voxel_mm
    thinnest = (image.affine[:3, :3] / image.voxel_mm)[:, spans_mm.argmin()]
    starts = []
    for upright in [np.eye(4)] if oriented else _quarter_turns(picture=image.shape[2] == 1):
        turned = transform(upright, points)
        found = []
        if spans_mm.min() < SLAB_MM:
            found += _slab_starts(turned, upright[:3, :3] @ thinnest)
        if spans_mm.min() >= SLAB_MM / 2:
            found += _head_starts(turned, tilts=None if oriented else 1)
        starts += [start @ upright for start in found]
    return place(coarse, load_atlas(), starts, INSIDE)


def guess_pixel_mm(picture: Image) -> float:
    """The pixel size that gives the head in a picture a typical width."""
    from scipy import ndimage

    solid = blur(picture.data, np.full(3, 2))[..., 0] > 0.5 * picture.data.mean()
    radius = ndimage.distance_transform_edt(np.pad(fill_holes(largest_region(solid)), 1)).max()
    return float(SECTION_WIDTH_MM / max(2 * radius, 1))


def _head_starts(points: Array, tilts: int | None) -> list[Array]:
    families = (
        (_below_crown(points, ZOOM), ZOOM, TURNS),
        *((_below_crown(points, zoom), zoom, NODS) for zoom in SMALL_ZOOMS),
        (points.mean(1), ZOOM, NODS),
    )
    return [
        _start(center, turn, zoom) for center, zoom, turns in families for turn in turns[:tilts]
    ]


def _slab_starts(points: Array, normal: Array) -> list[Array]:
    axial = abs(normal[2]) > 0.7
    center = points.mean(1) if axial else _below_crown(points, ZOOM)
    return [_start(center + shift * normal, np.eye(4), ZOOM) for shift in SLAB_SHIFTS_MM]


def _start(center: Array, turn: Array, zoom: float) -> Array:
    return translation(BRAIN_CENTER_MM) @ np.diag([zoom] * 3 + [1]) @ turn @ translation(-center)


def _below_crown(points: Array, zoom: float) -> Array:
    """The brain's centre as judged from the top of the head, which a long neck does not move."""
    top = np.percentile(points[2], 99.5)
    center = points[:, points[2] > top - 100].mean(1)
    center[2] = top - CROWN_MM / zoom
    return center


def _quarter_turns(picture: bool) -> list[Array]:
    """The 24 rotations that take axes to axes. A picture has its front or its top upward."""
    turns = [
        np.diag([*signs, 1.0])[[*order, 3]]
        for order in permutations(range(3))
        for signs in product((1, -1), repeat=3)
    ]
    proper = [turn for turn in turns if np.linalg.det(turn) > 0]
    if picture:  # axial, coronal, and sagittal facing either way
        return [t for t in proper if t.trace() == 4 or (t[2, 1] == 1 and t[0, 0] >= 0)]
    return proper
