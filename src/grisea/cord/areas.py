"""Areas and diameters, as they would be in a cut at right angles to the cord."""

from dataclasses import dataclass

import numpy as np

from grisea.cord.course import STEADY_MM, Course, local_lines
from grisea.cord.shape import GM, WM
from grisea.image import Array, Image, all_indices


@dataclass(frozen=True, eq=False)
class Sections:
    """One value for each slice. The names are those of the table's columns."""

    cord_mm2: Array
    gm_mm2: Array
    wm_mm2: Array
    ap_mm: Array  # the diameters of an ellipse with the cord's second moments
    lr_mm: Array
    angle_degrees: Array  # between the cord and the slice's normal


def measure(fractions: Array, grid: Image, course: Course) -> Sections:
    gray, white = (
        fractions[tissue].reshape(-1, grid.shape[2]).T.astype(float) for tissue in (GM, WM)
    )
    cord, pixels = gray + white, all_indices(grid.shape[:2]).astype(float)
    weights = cord / (cord.sum(1, keepdims=True) + 1e-20)
    centers = weights @ pixels.T
    slopes = local_lines(centers, course.trust, STEADY_MM / grid.voxel_mm[2])[1]
    in_plane, across = grid.affine[:3, :2], grid.affine[:3, 2]
    tangents = _unit(slopes @ in_plane.T + across)
    normal = np.cross(*in_plane.T)
    pixel_mm2 = np.abs(tangents @ normal)

    left_right = (course.axes[:, :, 0] / grid.voxel_mm[:2]) @ in_plane.T
    front_back = _unit(np.cross(tangents, left_right))

    def diameter(directions: Array) -> Array:
        steps = directions @ in_plane
        offsets = steps @ pixels - (steps * centers).sum(1, keepdims=True)
        pixel_variance = (steps**2).sum(1) / 12  # which averaging over a pixel has added
        return 4 * np.sqrt(((weights * offsets**2).sum(1) - pixel_variance).clip(0))

    return Sections(
        cord.sum(1) * pixel_mm2,
        gray.sum(1) * pixel_mm2,
        white.sum(1) * pixel_mm2,
        diameter(front_back),
        diameter(np.cross(front_back, tangents)),
        np.degrees(np.arccos(np.minimum(pixel_mm2 / np.linalg.norm(normal), 1))),
    )


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
