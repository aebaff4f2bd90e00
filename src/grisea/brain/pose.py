"""Finding the head: the affine transform from a scan's world to the atlas's."""

from itertools import permutations, product

import numpy as np

from grisea.align.linear import rotation
from grisea.brain.atlas import load_atlas
from grisea.filters.regions import fill_holes, largest_region
from grisea.filters.smooth import blur, shrink
from grisea.image import Array, Image, transform, translation
from grisea.model.placement import Placement, place

BRAIN_CENTER_MM = np.array([0, -18, 10])
CROWN_TO_CENTER_MM = 75
# The atlas is an average of heads that were first enlarged by about this much.
ZOOM = 1.07
# Starts are turned this far about each axis; the search itself covers as much again.
TURN_DEGREES = 25
# A scan that spans less than this may have been taken anywhere along that axis.
SLAB_MM = 110
SLAB_SHIFTS_MM = (-45, -30, -15, 0, 15, 30, 45)
SECTION_MM2 = 22_000


def find_pose(image: Image, oriented: bool) -> Placement:
    """If the header cannot be trusted, every way of laying the head along the axes is tried."""
    coarse = shrink(image, 6)
    solid = np.argwhere(coarse.data >= 0.6 * coarse.data.mean()).T.astype(float)
    points = transform(coarse.affine, solid)
    span_mm = np.array(image.shape) * image.voxel_mm
    thinnest = image.affine[:3, span_mm.argmin()] / image.voxel_mm[span_mm.argmin()]
    uprights = [np.eye(4)] if oriented else _quarter_turns()
    starts = []
    for upright in uprights:
        if span_mm.min() < SLAB_MM:
            centers = [points.mean(1) + shift * thinnest for shift in SLAB_SHIFTS_MM]
            starts += [_start(center, upright) for center in centers]
        if span_mm.min() >= SLAB_MM / 2:
            center = _below_crown(points, upright)
            turns = np.radians(TURN_DEGREES) * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
            starts += [_start(center, rotation(t) @ upright) for t in turns[: 7 if oriented else 1]]
            starts += [_start(points.mean(1), rotation(t) @ upright) for t in turns[[0, 1, 4]]]
    return place(image, load_atlas(), starts)


def _start(center: Array, turn: Array) -> Array:
    return translation(BRAIN_CENTER_MM) @ np.diag([ZOOM] * 3 + [1]) @ turn @ translation(-center)


def _below_crown(points: Array, upright: Array) -> Array:
    """The brain's centre as judged from the top of the head, which a long neck does not move."""
    turned = transform(upright, points)
    top = np.percentile(turned[2], 99.5)
    center = turned[:, turned[2] > top - 100].mean(1)
    center[2] = top - CROWN_TO_CENTER_MM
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
