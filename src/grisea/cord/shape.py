"""A textbook cross-section of the cervical cord. It starts every fit, and names the classes.

Its world is in mm from the cord's centre: x to the right, y to the front.
"""

from itertools import pairwise

import numpy as np

from grisea.image import Array, Image, all_indices, transform
from grisea.model.template import Template

NAMES = ("GM", "WM", "CSF")  # the first classes; the others are what surrounds them, dark to bright
GM, WM, CSF = range(3)
CLASSES, CLASS_COUNTS = 6, range(4, 13)
FIELD_MM = np.array([28.0, 24.0])  # holds the canal, and divides evenly at every resolution
FINEST_MM = 0.25
RADII_MM = np.array([6.2, 3.9])  # half the width and depth
# The right half of the grey matter, as strokes through points (x, y, half thickness).
COMMISSURE = ((0.0, 0.7, 0.3), (1.2, 0.7, 0.4))
VENTRAL_HORN = ((1.4, 0.7, 0.6), (2.0, 1.5, 0.8))
DORSAL_HORN = ((1.4, 0.5, 0.55), (2.1, -1.0, 0.4), (3.45, -2.9, 0.3))
DOUBT_MM = 0.1  # how far a border may lie from where it is drawn, even after warping
# White matter and CSF mix to the intensity of grey matter, along the cord's rim and front fissure.
# So learning may spread grey matter only this far from where it is drawn, and not into the rim.
GRAY_REACH_MM, RIM_MM = 0.8, 0.6
# CSF lines most of the cord, and becomes rarer over this distance.
LINING, FLUID_REACH_MM = 0.85, 4.0
DURA_MM = 0.8  # this near the cord there is only CSF, or the dark dura
FLOOR = 1e-4  # of every class, everywhere


def class_names(classes: int) -> tuple[str, ...]:
    return (*NAMES, *(f"other-{number + 1}" for number in range(classes - len(NAMES))))


def lattice(spacing_mm: float, slices: int = 1, gap_mm: float = 1.0) -> Image:
    """The field around the cord."""
    affine = np.diag([spacing_mm, spacing_mm, gap_mm, 1])
    affine[:2, 3] = (spacing_mm - FIELD_MM) / 2
    return Image(np.ones((*np.rint(FIELD_MM / spacing_mm).astype(int), slices), bool), affine)


def places(spacing_mm: float) -> Array:
    """The 2 x N nodes of one slice of the lattice."""
    grid = lattice(spacing_mm)
    return transform(grid.affine, all_indices(grid.shape))[:2]


def beyond_cord_mm(points: Array) -> Array:
    """About the signed distance of 2 x ... points from the cord's surface."""
    x, y = points[0] / RADII_MM[0], points[1] / RADII_MM[1]
    radius = np.hypot(x, y) + 1e-6
    return (radius - 1) * radius / (np.hypot(x / RADII_MM[0], y / RADII_MM[1]) + 1e-6 / RADII_MM[1])


def beyond_gray_mm(points: Array) -> Array:
    x, y = np.abs(points[0]), points[1]
    distances = []
    for stroke in (COMMISSURE, VENTRAL_HORN, DORSAL_HORN):
        for (x0, y0, r0), (x1, y1, r1) in pairwise(stroke):
            dx, dy = x1 - x0, y1 - y0
            along = np.clip(((x - x0) * dx + (y - y0) * dy) / (dx**2 + dy**2), 0, 1)
            distance = np.hypot(x - x0 - along * dx, y - y0 - along * dy)
            distances.append(distance - r0 - along * (r1 - r0))
    return np.min(distances, 0)


def inside(beyond_mm: Array, doubt_mm: float) -> Array:
    return 0.5 - 0.5 * np.tanh(beyond_mm / (2 * doubt_mm))


def textbook(classes: int = CLASSES) -> Template:
    grid, points = lattice(FINEST_MM), places(FINEST_MM)
    beyond = beyond_cord_mm(points)
    cord = inside(beyond, DOUBT_MM)
    from_gray = beyond_gray_mm(points)
    possible = from_gray < np.clip(-beyond - RIM_MM, DOUBT_MM, GRAY_REACH_MM)
    gray = cord * inside(from_gray, DOUBT_MM) * possible
    fluid = (1 - cord) * LINING * np.exp(-((beyond / FLUID_REACH_MM) ** 2))
    rest, others = 1 - cord - fluid, classes - len(NAMES)
    paler = rest / others * np.clip(beyond / DURA_MM - 1, 0, 1)
    darkest = rest - (others - 1) * paler
    maps = np.stack([gray, cord - gray, fluid, darkest, *[paler] * (others - 1)], 1)
    return as_template(Image(maps.reshape(*grid.shape, -1).astype(np.float32), grid.affine))


def as_template(maps: Image) -> Template:
    classes = maps.data.shape[3]
    return Template(maps, (np.eye(classes) * (1 - classes * FLOOR) + FLOOR).astype(np.float32))
