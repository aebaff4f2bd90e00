"""Simulated necks, with exact truth. Their grey matter is not the one that starts the fit."""

import nibabel as nib
import numpy as np
from scipy import ndimage

FIELD_MM, FINE, NOISE = 56, 4, 0.03
RADII_MM = (6.0, 4.1)
CORD_MM2 = np.pi * RADII_MM[0] * RADII_MM[1]


def blob(x, y, center, radii, degrees=0):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    x, y = x - center[0], y - center[1]
    return np.hypot((cos * x + sin * y) / radii[0], (cos * y - sin * x) / radii[1]) < 1


def tissues(x, y, horns=1.0):
    """The grey matter and the cord, at places in mm from its centre."""
    x = np.abs(x)
    gray = blob(x, y, (0, 0.6), (1.7, 0.45))
    gray |= blob(x, y, (2.0, 1.3), (1.45 * horns, 0.95 * horns), 25)
    gray |= blob(x, y, (2.25, -1.0), (2.2, 0.5 * horns), -60)
    return gray, blob(x, y, (0, 0), RADII_MM)


def neck(seed=0, slices=6, pixel_mm=0.5, tilt=0, bend=0.0, horns=1.0, fluid=1.6, pressed=()):
    """The scan, and the shares of GM and cord in each voxel.

    The cord leans `tilt` degrees to the front, and is warped by about `bend` mm. `pressed` gives,
    for some slices, the share of its depth to which the canal presses it, leaving no CSF there.
    """
    random, count = np.random.default_rng(seed), round(FIELD_MM / pixel_mm)
    across, up = (np.indices((count * FINE,) * 2) + 0.5) * pixel_mm / FINE - FIELD_MM / 2
    waves = random.normal(0, bend, (2, 2))
    planes = []
    for index in range(slices):
        z, depth = 4.0 * (index - (slices - 1) / 2), dict(pressed).get(index, 1)
        x, y = across - 2.3, (up + 1.1) * np.cos(np.radians(tilt)) - z * np.sin(np.radians(tilt))
        x, y = np.array([x, y]) + np.tensordot(waves, np.sin([x / 4, y / 4]), 1)
        gray, cord = tissues(x, y / depth, horns)
        image = 0.65 * blob(x, y, (0, 0), (25, 25))
        image[blob(np.abs(x), y, (18, 6), (2.5, 2.5))] = 1.8
        image[blob(x, y, (0, 0), (13.5, 10.5)) | blob(x, y, (0, 14), (10, 7))] = 0.2
        image[blob(x, y, (0, -0.5), (10.5, 7 if depth == 1 else 3.5 * depth))] = fluid
        image[cord], image[gray] = 1, 1.2
        image = ndimage.gaussian_filter(image, 0.2 * FINE)
        planes.append(np.reshape([image, gray, cord], (3, count, FINE, count, FINE)).mean((2, 4)))
    image, gray, cord = np.stack(planes, 3)
    image = 400 * np.hypot(*random.normal([image, 0 * image], NOISE))
    return as_image(image, np.diag([pixel_mm, pixel_mm, 4, 1])), gray, cord


def as_image(data, affine):
    return nib.Nifti1Image(np.asarray(data, np.float32), affine)


def voxels(image):
    return np.asanyarray(image.dataobj)


def dice(a, b):
    return 2 * np.sum(a & b) / (a.sum() + b.sum())
