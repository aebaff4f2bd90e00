"""From a scan to the part of it that holds the cord, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grisea.cord import shape
from grisea.cord.course import Course
from grisea.cord.find import around, search
from grisea.cord.masked import course_of_mask
from grisea.cord.planes import covered, filled
from grisea.errors import InputError, Notice
from grisea.image import Array, Box, Image, bounding_box, uncrop

USUAL_PIXEL_MM, MAX_PIXEL_MM = 0.85, 1.3  # the horns are about 1 mm thick
# Beyond any scanner's, so a wrong header is refused before it takes time or memory.
MAX_SLICES = 1024
MIN_FIELD_MM, MAX_FIELD_MM = 6, 600
BY_HAND = "If it is there, give a voxel in it with --center."


@dataclass(frozen=True, eq=False)
class Located:
    axis: int  # of the scan, along the cord. Here it has been moved to the end
    box: Box  # in the scan's grid
    image: Image  # the scan in that box
    course: Course  # through `image`
    warnings: tuple[Notice, ...]

    def uncropped(self, array: Array, shape: tuple[int, ...]) -> Array:
        """From the grid of `image` to that of the scan."""
        moved = (*np.delete(shape, self.axis), shape[self.axis])
        return np.moveaxis(uncrop(array, self.box, moved), 2, self.axis)


def combined(echoes: Sequence[Image]) -> Image:
    """The root mean square, as scanners combine the echoes of MEDIC."""
    if len(echoes) == 1:
        return echoes[0]
    black = min(0, *(echo.data.min() for echo in echoes))
    total, count = np.zeros((2, *echoes[0].shape))
    for echo in echoes:
        seen = True if echo.missing is None else ~echo.missing
        total += np.square(echo.data - black, dtype=float) * seen
        count += seen
    data = np.sqrt(total / np.maximum(count, 1)).astype(np.float32)
    return Image(data, echoes[0].affine, None if count.all() else count == 0)


def locate(scan: Image, oriented: bool = True, center: Array | None = None) -> Located:
    """`scan` is 0 where there is no signal, and `center` is a voxel in the cord."""
    # With no orientation, any axis may run along the cord. The likeliest has the thickest voxels.
    thickness = np.where(np.equal(scan.shape, 1), np.inf, scan.voxel_mm.round(2))
    refusals = []
    for axis in [2] if oriented else sorted((2, 1, 0), key=lambda axis: -thickness[axis]):
        try:
            return _locate_along(axis, scan, oriented, center)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _locate_along(axis: int, scan: Image, oriented: bool, center: Array | None) -> Located:
    order = [*np.delete(range(3), axis), axis]
    missing = None if scan.missing is None else scan.missing.transpose(order)
    scan = Image(scan.data.transpose(order), scan.affine[:, [*order, 3]], missing)
    warnings = _check_grid(scan)
    lit = bounding_box(scan.data > 0, [*np.ceil(shape.FIELD_MM / 2 / scan.voxel_mm[:2]), 0])
    image, corner = scan.crop(lit), np.array([side.start for side in lit])
    course = course_of_mask(image)
    if course is None:
        hint = (
            None
            if center is None
            else np.clip(center[order] - corner, 0, np.subtract(image.shape, 1))
        )
        holes = None if image.missing is None else image.missing & covered(image)
        patched = Image(filled(image, holes), image.affine)
        course, merit = search(patched, hint, (0,) if oriented else (0, 90, 180, 270))
        if merit < 0 and center is None:
            raise InputError(
                "No spinal cord was found. An axial T2*, MEDIC or PD scan of the neck is needed. "
                + BY_HAND
            )
        if merit < 0:
            warnings.append(
                Notice("doubtful-cord", "What lies at --center looks little like a cord.")
            )
    if oriented and np.median(course.axes[:, 1, 1]) < 0:
        message = "The cord lies back to front. The header may be wrong about left and right too."
        warnings.append(Notice("back-to-front", message))
    box = around(image, course.centers, 0.65 * shape.FIELD_MM[0])
    shift = np.array([side.start for side in box[:2]]) * image.voxel_mm[:2]
    return Located(
        axis,
        tuple(slice(int(c + s.start), int(c + s.stop)) for c, s in zip(corner, box, strict=True)),
        image.crop(box),
        replace(course, centers=course.centers - shift),
        tuple(warnings),
    )


def _check_grid(scan: Image) -> list[Notice]:
    pixel_mm, field_mm = scan.voxel_mm[:2], scan.voxel_mm[:2] * scan.shape[:2]
    size = " x ".join(f"{side:.2g}" for side in pixel_mm)
    if pixel_mm.max() > MAX_PIXEL_MM:
        raise InputError(
            f"Its voxels are {size} mm across the cord, which is too coarse to show grey matter. "
            "Give an axial scan with pixels of 0.25 to 0.8 mm."
        )
    if field_mm.min() < MIN_FIELD_MM or field_mm.max() > MAX_FIELD_MM:
        raise InputError(
            f"Its axial slices are {field_mm[0]:.0f} x {field_mm[1]:.0f} mm, and they must be from "
            f"{MIN_FIELD_MM} to {MAX_FIELD_MM} mm wide. Give an axial scan, and check its header."
        )
    if scan.shape[2] > MAX_SLICES:
        raise InputError(f"It has {scan.shape[2]} slices, and the limit is {MAX_SLICES}. Crop it.")
    if not scan.data.any():
        raise InputError("It is blank but for a few voxels. Check the step that made it.")
    coarse = f"Pixels of {size} mm blur the grey matter's horns. The method is for 0.25 to 0.8 mm."
    return [Notice("coarse-pixels", coarse)] if pixel_mm.max() > USUAL_PIXEL_MM else []
