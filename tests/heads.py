"""Small simulated heads, and ways to compare results."""

from functools import cache

import nibabel as nib
import numpy as np

import grisea
from grisea.brain.phantom import simulate

VOXEL_MM = 2.0


@cache
def phantom():
    return simulate(VOXEL_MM)


@cache
def scan(sequence="t1"):
    return phantom().scan(sequence)


def nifti(data=None, affine=None):
    data = scan().data if data is None else data
    return nib.Nifti1Image(np.float32(data), scan().affine if affine is None else affine)


@cache
def clean_result():
    return grisea.segment_tissue(t1=nifti())


def voxels(image):
    return np.asanyarray(image.dataobj)


def dice(a, b):
    return 2 * np.sum(a & b) / (a.sum() + b.sum())


def tissue_dice(labels, other):
    """The worse of grey and white matter."""
    return min(dice(labels == code, other == code) for code in (1, 2))


def warned(result):
    return {warning.name for warning in result.warnings}
