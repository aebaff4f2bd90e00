"""The small simulated head with round tumours in it, as volumes, slices and pictures."""

from functools import cache

import numpy as np
from heads import nifti, phantom
from PIL import Image as Picture
from scipy import ndimage

from grisea.brain.phantom import SIGNAL
from grisea.image import all_indices, transform

RIGHT, LEFT = (28, -30, 30), (-26, 18, 24)  # in mm
RADII_MM = (8, 14, 22)  # of the core, the enhancing ring and the oedema
# The brightness of the core, the oedema and the enhancing ring.
SICK = {
    "t1": (0.45, 0.62, 0.58),
    "t1c": (0.45, 0.62, 1.7),
    "t2": (0.95, 0.8, 0.65),
    "pd": (1.25, 1.2, 1.3),
    "flair": (1.45, 1.6, 1.4),
}
LEVEL = 53  # the axial slice through RIGHT


@cache
def truth(centers=(RIGHT,)):
    shape = phantom().labels.shape
    points = transform(phantom().affine, all_indices(shape))
    labels = np.zeros(points.shape[1], np.uint8)
    for center in centers:
        distances = np.linalg.norm(points.T - center, axis=1)
        labels += np.array([1, 3, 2, 0], np.uint8)[np.searchsorted(RADII_MM, distances)]
    return labels.reshape(shape)


def brain():
    return phantom().labels.data > 0


@cache
def signal(sequence, centers=(RIGHT,)):
    data = np.tensordot(SIGNAL[sequence.removesuffix("c")], phantom().shares, 1)
    for code, level in enumerate(SICK[sequence], 1):
        share = ndimage.gaussian_filter(np.float32(truth(centers) == code), 0.5)
        data += share * (level - data)
    return data


def noisy(data, sequence):
    noise = np.random.default_rng(list(SICK).index(sequence)).normal(0, 0.02, (2, *data.shape))
    return np.rint(500 * np.hypot(data + noise[0], noise[1]))


def volumes(*sequences, centers=(RIGHT,), stripped=True):
    keep = ndimage.binary_fill_holes(brain()) if stripped else 1
    return {name: nifti(noisy(signal(name, centers), name) * keep) for name in sequences}


def slices(*sequences, centers=(RIGHT,)):
    heads = volumes(*sequences, centers=centers, stripped=False)
    return {name: head.slicer[:, :, LEVEL : LEVEL + 1] for name, head in heads.items()}


def as_shown(volume, order=0):
    """The slice at LEVEL with 1 mm pixels and a margin, the front at the top."""
    plane = ndimage.zoom(volume[..., LEVEL], 2, order=order, grid_mode=True, mode="nearest")
    return np.pad(plane, 12).T[::-1]


def picture(path, sequence="flair", centers=(RIGHT,)):
    pixels = noisy(as_shown(signal(sequence, centers), order=1), sequence) / 4
    path.parent.mkdir(parents=True, exist_ok=True)
    Picture.fromarray(pixels.astype(np.uint8)).save(path)
    return path
