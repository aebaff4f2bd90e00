"""Masses too small to fill a neighbourhood, but which plainly enhance. On the fit's lattice.

Vessels, venous sinuses, dura and the choroid plexus enhance as much. But each of them runs on in
some direction, and a nodule ends on every side.
"""

import numpy as np
from scipy import ndimage

from grisea.brain.atlas import LATTICE_MM
from grisea.filters.regions import fill_holes
from grisea.filters.smooth import blur
from grisea.image import Array

# A nodule fills this share of a neighbourhood of this width, as a ball of 8 mm does. Healthy
# brains reach half of that.
NODULE_MM, NODULE = 3.0, 0.3
# It loses this many times the most that is filled at this distance.
RUNS_ON, BEYOND_NODES = 2.0, 4
IN_TISSUE = 0.85  # by the atlas, which keeps out the pituitary, the pineal gland and most sinuses


def find_nodules(enhanced: Array, tissue: Array) -> tuple[Array, float]:
    """Their mask, and the best score as a multiple of the least that counts.

    Both maps run from 0 to 1.
    """
    solid = np.maximum(enhanced, fill_holes(enhanced * tissue > 0.5))
    filled, tissue = blur(np.array([solid, tissue]), np.full(3, NODULE_MM / LATTICE_MM))
    centers = np.argwhere((filled > NODULE / 2) & (tissue > IN_TISSUE))
    steps = np.indices((2 * BEYOND_NODES + 1,) * 3).reshape(3, -1).T
    shell = steps[np.rint(np.linalg.norm(steps - BEYOND_NODES, axis=1)) == BEYOND_NODES]
    beyond = np.pad(filled, BEYOND_NODES)[tuple((centers[:, None] + shell).T)].max(0)
    scores = (filled[tuple(centers.T)] - RUNS_ON * beyond) / NODULE
    found = np.zeros(filled.shape, bool)
    found[tuple(centers[scores > 1].T)] = True
    grown = ndimage.binary_dilation(found, iterations=BEYOND_NODES, mask=solid > 0.5)
    return grown, float(scores.max(initial=0))
