"""Lateral ventricles that have outgrown their region of the atlas."""

import numpy as np

from grisea.brain.atlas import FULL, Region, Tissue
from grisea.brain.classify import CSF
from grisea.brain.regions import in_region
from grisea.brain.voxels import Voxels
from grisea.filters.regions import holding
from grisea.image import Array

LARGE_ML = 35.0  # smaller ones lie within the region
# A pool fills this share of a neighbourhood this wide, which sulci do not. Its shore has SHORE.
POOL_MM, POOL, SHORE = 2.0, 0.9, 0.04
OTHER_CSF = 0.3  # where the atlas has this much other CSF, a pool is a cistern or a fissure


def widen_ventricles(voxels: Voxels, shares: Array) -> None:
    """Give the ventricles' code in `voxels` to the pools of CSF that run on from them."""
    own = in_region(voxels.codes, Region.VENTRICLE)
    if shares[CSF, own].sum() * voxels.region.voxel_ml < LARGE_ML:
        return
    open_to = in_region(voxels.codes, Region.CEREBRUM)
    open_to &= voxels.stored_maps[Tissue.CSF] < OTHER_CSF * FULL
    pools = (voxels.smoothed(shares[CSF], POOL_MM) > POOL) & (own | open_to)
    joined = holding(voxels.on_grid(pools), voxels.on_grid(own))[voxels.region.data]
    added = open_to & (voxels.smoothed(joined.astype(np.float32), POOL_MM) > SHORE)
    voxels.codes[added] += Region.VENTRICLE.value
