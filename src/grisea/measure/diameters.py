"""The two perpendicular diameters by which a mass is followed."""

from dataclasses import dataclass

import numpy as np

from grisea.image import Array

# The longest diameter is sought in these directions, which can miss it by under 0.01 %.
ANGLES = np.radians(np.arange(180))
SIDES = np.array([(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])  # of a pixel, from its centre


@dataclass(frozen=True, eq=False)
class Diameters:
    plane: int  # the index of the slice that holds both
    lengths: tuple[float, float]  # the longest, and the longest at right angles to it
    ends: Array  # 2 diameters x 2 ends x 2 pixel coordinates in that slice


def largest_diameters(planes: Array, pixel_size: Array) -> Diameters:
    """In a non-empty stack of masks, from edge to edge, in the unit of `pixel_size`."""
    edges = {i: _edge(plane) * pixel_size for i, plane in enumerate(planes) if plane.any()}
    longest = {i: _longest(points) for i, points in edges.items()}
    plane = max(edges, key=lambda i: (round(_length(longest[i]), 6), planes[i].sum()))
    ends = np.array([longest[plane], _across(edges[plane], longest[plane], pixel_size.max())])
    return Diameters(plane, (_length(ends[0]), _length(ends[1])), ends / pixel_size)


def _edge(mask: Array) -> Array:
    """The middles of the pixel sides that face outward."""
    padded = np.pad(mask, 1)
    beyond = padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2]
    return np.vstack([np.argwhere(mask & ~b) + s for b, s in zip(beyond, SIDES, strict=True)])


def _length(ends: Array) -> float:
    return float(np.linalg.norm(ends[1] - ends[0]))


def _longest(points: Array) -> Array:
    along = np.transpose([np.cos(ANGLES), np.sin(ANGLES)]) @ points.T
    best = along[np.ptp(along, axis=1).argmax()]
    return points[[best.argmin(), best.argmax()]]


def _across(points: Array, line: Array, width: float) -> Array:
    """The widest of the strips that cross `line`, each `width` broad."""
    along = (line[1] - line[0]) / _length(line)
    normal = np.array([-along[1], along[0]])
    strips = np.floor((points - line[0]) @ along / width + 1e-6).clip(0).astype(int)
    low, high = np.full(strips.max() + 1, np.inf), np.full(strips.max() + 1, -np.inf)
    heights = (points - line[0]) @ normal
    np.minimum.at(low, strips, heights)
    np.maximum.at(high, strips, heights)
    best = np.argmax(high - low)
    return line[0] + (best + 0.5) * width * along + np.outer([low[best], high[best]], normal)
