"""Scans that have been masked to the cord, whose outline is then given."""

from dataclasses import replace

import numpy as np

from grisea.cord.course import STEADY_MM, Course, axes_of, nearby
from grisea.cord.planes import core_of, covered, local_mean
from grisea.cord.shape import RADII_MM, beyond_gray_mm
from grisea.image import Array, Image, all_indices

CORD_MM2 = (15, 150)  # the least and most that a mask of the cord may cover in a typical slice
SOLID = 0.8  # the share of its ellipse that a cord fills, at least
BACKWARDS = 1.5  # how much better the grey matter must fit to show a scan to be back to front
RIM_MM = 0.4  # the mask's outer layer, where CSF and the mask's own edge show
# A mask is of more than the cord if it is over this large, and its rim this much brighter.
LOOSE_MM2, LOOSE_RIM = 105, 1.15
SHADING_MM = 0.8  # what varies more slowly than this is shading, not grey matter
SPREAD = 0.05  # of the cord's intensities, as a share of their mean


def course_of_mask(image: Image) -> Course | None:
    """None unless what was measured has the size and shape of a cord."""
    if image.missing is None:
        return None
    mask, voxel_mm = covered(image), image.voxel_mm
    areas = mask.sum((0, 1)) * voxel_mm[:2].prod()
    filled = areas > CORD_MM2[0] / 2
    if not filled.any() or not CORD_MM2[0] < (area := np.median(areas[filled])) < CORD_MM2[1]:
        return None
    core = core_of(mask, RIM_MM, voxel_mm)
    if not core.any() or (
        area > LOOSE_MM2
        and np.median(image.data[mask > core]) > LOOSE_RIM * np.median(image.data[core])
    ):
        return None
    centers, scatters = np.zeros((len(areas), 2)), np.zeros((len(areas), 4))
    for z in np.flatnonzero(filled):
        points = np.argwhere(mask[..., z]) * voxel_mm[:2]
        centers[z], scatters[z] = points.mean(0), np.cov(points.T).ravel()
    near = nearby(filled, STEADY_MM * 0.75 / voxel_mm[2])
    axes = np.array([_ellipse(scatter.reshape(2, 2)) for scatter in near @ scatters])
    if area < SOLID * np.pi * RADII_MM.prod() * np.median(np.linalg.det(axes[filled])):
        return None
    centers[~filled] = (near @ centers)[~filled]
    course = Course(centers, axes, np.where(filled, 1.0, np.nan), masked=True)
    # An outline has no front, but the grey matter has.
    detail = np.nan_to_num(evened(image, mask, ~image.missing) - 1).reshape(-1, len(areas)).T
    places = course.places(voxel_mm[:2, None] * all_indices(image.shape[:2])).swapaxes(0, 1)
    ahead, back = (np.sum(detail * (beyond_gray_mm(p) < 0)) for p in (places, -places))
    return replace(course, axes=-axes) if back > BACKWARDS * abs(ahead) else course


def evened(image: Image, mask: Array, measured: Array) -> Array:
    """Each slice without its shading, and with one spread about 1. NaN but in the mask's core.

    With no CSF or bone in view, nothing else puts the slices on one scale.
    """
    core = core_of(mask, RIM_MM, image.voxel_mm) & measured
    shading = local_mean(image.data, core, SHADING_MM, image.voxel_mm)
    detail = np.where(core, image.data - shading, 0)
    spread = np.sqrt((detail.astype(float) ** 2).sum((0, 1)) / np.maximum(core.sum((0, 1)), 1))
    return np.where(core, 1 + SPREAD * detail / (spread + 1e-30), np.nan).astype(np.float32)


def _ellipse(scatter: Array) -> Array:
    """With the same moments. A round cord shows no turn, so a little width is added first."""
    radians = 0.5 * np.arctan2(2 * scatter[0, 1], scatter[0, 0] - scatter[1, 1] + 3)
    along = np.array([[np.cos(radians), np.sin(radians)], [-np.sin(radians), np.cos(radians)]])
    half_width, half_depth = 2 * np.sqrt(np.diag(along @ scatter @ along.T))
    return axes_of(half_width, half_depth, np.degrees(radians))
