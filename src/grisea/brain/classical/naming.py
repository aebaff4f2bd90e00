"""Which tissue each cluster is, from where it lies among the tissues' approximate intensities."""

from itertools import permutations

import numpy as np

from grisea.brain.classify import CSF, GM, WM
from grisea.cluster import Clustering
from grisea.image import Array

# What a cluster can be besides CSF, GM and WM.
UNDIVIDED, BACKGROUND = 3, 4


def name_clusters(found: Clustering, typical: Array, black: Array | None) -> Array:
    """An index for each cluster. Given `black`, the cluster that holds it is the background."""
    costs = ((found.centers[:, None] - typical) ** 2).sum(2)
    names = costs.argmin(1)
    free = list(range(len(names)))
    if black is not None:
        free.remove(background := found.predict([black])[0])
        names[background] = BACKGROUND
    if found.bandwidth is None:
        # Each tissue gets a cluster. EM's spare one is CSF too, unless it is plainly not.
        mixed = ((found.centers - typical[[CSF, GM]].mean(0)) ** 2).sum(1)
        names[(mixed < costs.min(1)) & (names != BACKGROUND)] = CSF
        best = min(permutations(free, 3), key=lambda trio: costs[trio, (CSF, GM, WM)].sum())
        names[list(best)] = CSF, GM, WM
        return names
    return _name_basins(names, found.predict(typical))


def _name_basins(nearest: Array, homes: Array) -> Array:
    """Mean shift finds as many clusters as there are peaks, and two tissues may share one."""
    names = nearest.copy()
    names[homes[[CSF, WM, GM]]] = CSF, WM, GM
    if homes[GM] == homes[WM]:
        names[np.isin(names, (GM, WM))] = UNDIVIDED
    return np.where(nearest == BACKGROUND, BACKGROUND, names)
