"""Finding the head: the affine transform from a scan's world to the atlas's."""

from itertools import permutations, product

import numpy as np

from grisea.align.linear import rotation
from grisea.brain.atlas import INSIDE, load_atlas
from grisea.filters.regions import fill_holes, largest_region
from grisea.filters.smooth import blur, flattened, shrink
from grisea.image import Array, Image, transform, translation
from grisea.model.placement import FINEST_MM, place

BRAIN_CENTER_MM = np.array([0, -18, 10])
CROWN_TO_CENTER_MM = 80
# The atlas is an average of heads that were first enlarged by about this much; a child's by more.
ZOOM, SMALL_ZOOMS = 1.08, (1.24, 1.4)
# Starts are turned this far about each axis; the search itself covers as much again.
TURN_DEGREES = 25
# A scan that spans less than this may have been taken anywhere along that axis.
SLAB_MM = 110
SLAB_SHIFTS_MM = (-45, -30, -15, 0, 15, 30, 45)
SECTION_MM2 = 22_000


def find_pose(image: Image, oriented: bool) -> Array:
    """If the header cannot be trusted, every way of laying the head along the axes is tried."""
    coarse = flattened(shrink(image, FINEST_MM))
    solid = np.argwhere(coarse.data >= 0.6 * coarse.data.mean()).T.astype(float)
    points = transform(coarse.affine, solid)
    span_mm = np.array(image.shape) * image.voxel_mm
    thinnest = image.affine[:3, span_mm.argmin()] / image.voxel_mm[span_mm.argmin()]
    uprights = [np.eye(4)] if oriented else _quarter_turns()
    turns = rotation(np.radians(TURN_DEGREES) * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]))
    nods = turns[[0, 1, 4]]
    starts = []
    for upright in uprights:
        if span_mm.min() < SLAB_MM:
            centers = [points.mean(1) + shift * thinnest for shift in SLAB_SHIFTS_MM]
            starts += [_start(center, upright, ZOOM) for center in centers]
        if span_mm.min() >= SLAB_MM / 2:
            for center, zoom, tries in (
                (_below_crown(points, upright, ZOOM), ZOOM, turns),
                *((_below_crown(points, upright, zoom), zoom, nods) for zoom in SMALL_ZOOMS),
                (points.mean(1), ZOOM, nods),
            ):
                tried = tries if oriented else tries[:1]
                starts += [_start(center, turn @ upright, zoom) for turn in tried]
    return place(coarse, load_atlas(), starts, INSIDE)


def _start(center: Array, turn: Array, zoom: float) -> Array:
    return translation(BRAIN_CENTER_MM) @ np.diag([zoom] * 3 + [1]) @ turn @ translation(-center)


def _below_crown(points: Array, upright: Array, zoom: float) -> Array:
    """The brain's centre as judged from the top of the head, which a long neck does not move."""
    turned = transform(upright, points)
    top = np.percentile(turned[2], 99.5)
    center = turned[:, turned[2] > top - 100].mean(1)
    center[2] = top - CROWN_TO_CENTER_MM / zoom
    return upright[:3, :3].T @ center


def _quarter_turns() -> list[Array]:
    """The 24 rotations that take axes to axes."""
    turns = [
        np.diag([*signs, 1.0])[[*order, 3]]
        for order in permutations(range(3))
        for signs in product((1, -1), repeat=3)
    ]
    return [turn for turn in turns if np.linalg.det(turn) > 0]


def guess_pixel_mm(picture: Image) -> float:
    """The pixel size that gives the head in a picture a typical section."""
    head = fill_holes(largest_region(blur(picture.data, np.full(3, 2)) > 0.5 * picture.data.mean()))
    return float(np.sqrt(SECTION_MM2 / max(head.sum(), 1)))
