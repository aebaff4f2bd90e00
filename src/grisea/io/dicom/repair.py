"""The two kinds of series that dcm2niix gets wrong at first: unevenly scaled, unevenly spaced."""

import re

import nibabel as nib
import numpy as np

from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.dicom.files import Files
from grisea.io.dicom.stacks import ORIENTATION, Stack, convert_again
from grisea.io.grid import new_nifti
from grisea.io.limits import check_shape

UNEVEN_SCALE = "Variance of DICOM slope/intercept is being ignored"
UNEVEN_SPACING = "Interslice distance varies"
MOST_MISSING = 1 / 3  # of the slices; beyond it the anatomy would be largely invented
SAME_PLACE = 0.01  # of the slice spacing: positions are printed to six digits


def repaired(files: Files, stack: Stack, name: str) -> tuple[nib.Nifti1Image, tuple[Notice, ...]]:
    scaling = ("-p", "y") if UNEVEN_SCALE in stack.log else ()
    if UNEVEN_SPACING not in stack.log:
        return (convert_again(files, stack, *scaling) if scaling else stack).image, ()
    # Verbose, for the positions; and not rotated, so that slices stay on the third axis.
    stack = convert_again(files, stack, *scaling, "-v", "1", "-x", "i")
    positions_mm = np.array(re.findall(r"^dx=\[(.*)\]", stack.log, re.MULTILINE)[-1].split(), float)
    return _evenly_spaced(_along_normal(stack), positions_mm, name)


def _along_normal(stack: Stack) -> nib.Nifti1Image:
    """Undo dcm2niix's flip of some Siemens stacks: only the slice it began with lies true."""
    normal = np.cross(*np.reshape(stack.fields[ORIENTATION], (2, 3))) * (-1, -1, 1)
    flipped = normal @ stack.image.header.get_best_affine()[:3, 2] < 0
    return stack.image.slicer[:, :, ::-1] if flipped else stack.image


def _evenly_spaced(
    image: nib.Nifti1Image, positions_mm: Array, name: str
) -> tuple[nib.Nifti1Image, tuple[Notice, ...]]:
    gaps_mm = np.diff(positions_mm)
    if len(positions_mm) != image.shape[2] or gaps_mm.min() <= 0:
        raise InputError(f"The slices of {name} do not form one stack. Export the series again.")
    usual_mm = np.quantile(gaps_mm, 0.5, method="lower")
    count = round(positions_mm[-1] / usual_mm) + 1
    cause = _describe(positions_mm, usual_mm, name)
    if count - len(positions_mm) > MOST_MISSING * count:
        raise InputError(f"{cause} That is too much to fill in. Copy the whole series again.")
    check_shape((*image.shape[:2], count, *image.shape[3:]), name)
    wanted_mm, step_mm = np.linspace(0, positions_mm[-1], count, retstep=True)
    indices = np.interp(wanted_mm, positions_mm, range(len(positions_mm)))
    affine = image.header.get_best_affine()
    affine[:3, 2] *= step_mm / np.linalg.norm(affine[:3, 2])
    even = new_nifti(_slices_at(image.get_fdata(dtype=np.float32), indices), affine)
    return even, (Notice("missing-slices", f"{cause} The gaps were filled by interpolation."),)


def _slices_at(data: Array, indices: Array) -> Array:
    whole = np.rint(indices)
    indices = np.where(abs(indices - whole) < SAME_PLACE, whole, indices)
    planes = [
        data[:, :, int(index)] * (1 - index % 1) + data[:, :, int(np.ceil(index))] * (index % 1)
        for index in indices.tolist()
    ]
    return np.stack(planes, axis=2)


def _describe(positions_mm: Array, usual_mm: float, name: str) -> str:
    gaps_mm = np.diff(positions_mm)
    odd = np.flatnonzero(abs(gaps_mm - usual_mm) > SAME_PLACE * usual_mm)
    named = [f"{gaps_mm[slice]:.3g} mm after slice {slice + 1}" for slice in odd[:5]]
    return (
        f"Slices of {name} are missing or unevenly spaced: its {len(positions_mm)} slices are "
        f"{usual_mm:.3g} mm apart, but {', '.join(named)}{' and more' if len(odd) > 5 else ''}."
    )
