"""Which voxels are CSF, grey matter, white matter or none of them, and so the brain mask."""

import numpy as np

from grisea.brain.atlas import AROUND, FULL, Tissue
from grisea.brain.fitting import HeadFit
from grisea.brain.fluid import Fluid
from grisea.brain.head import Head
from grisea.brain.voxels import Voxels
from grisea.filters.regions import fill_holes, largest_region
from grisea.image import Array
from grisea.model.expectation import expect
from grisea.model.mrf import relax
from grisea.parallel import each

T = Tissue
CSF, GM, WM, OUT = range(4)
# 1 where a class of the atlas is of that kind.
KINDS = np.array(
    [
        np.isin(list(T), classes)
        for classes in (
            (T.CSF, T.VENTRICLE),
            (T.GM, T.NUCLEI, T.PALE),
            (T.WM, T.STEM, T.LESION),
            (T.SKULL, T.SCALP, T.AIR, T.ORBIT),
        )
    ],
    np.float32,
)
# Nats for each pair of neighbours. Kinds that do not touch in a head cost the most.
CLASH = 0.25 * np.array([[0, 1, 1.5, 1], [1, 0, 1, 2], [1.5, 1, 0, 3], [1, 2, 3, 0]])
PASSES = 2
# Cortex lies near white matter or where the atlas has tissue; sinuses, dura and marrow do neither.
NEAR_WM_MM, NEAR_WM, ATLAS_TISSUE = 3.0, (0.015, 0.03), (0.3, 0.5)
MASK_SMOOTHING_MM = 1.0
# Tissue counts extra, so that the mask clears the cortex even where CSF looks like bone.
TISSUE_WEIGHT = 4.5
# CSF mixed with cortex looks like dura, so would-be CSF that is not pure is less likely inside.
IMPURE_ODDS = 0.3


def classify(fitted: HeadFit, voxels: Voxels) -> Array:
    """Kinds x N: the chance of each, given the intensities, the atlas and the neighbours."""
    region = voxels.region
    evidence = np.zeros((len(KINDS), *region.shape), np.float32)
    evidence[OUT if fitted.head.given_mask is None else CSF] = 1
    to_priors = fitted.head.atlas.to_priors
    fluid = Fluid.of(fitted.fit)

    def weigh(slab: slice, block: slice) -> None:
        priors = to_priors @ voxels.stored_maps[:, block].astype(np.float32)
        priors *= expect(fitted.fit.mixture, voxels.values[:, block], priors).likelihoods
        csf, gm, wm = KINDS[:OUT] @ priors
        odds = IMPURE_ODDS + fluid.odds(voxels.values[:, block])
        priors[AROUND] /= 1 + csf / (csf + gm + wm) * (odds - 1)
        for dense, kind in zip(evidence, (csf, gm, wm, KINDS[OUT] @ priors), strict=True):
            dense[slab][region.data[slab]] = kind

    voxels.in_slabs(weigh)
    dense = relax(evidence, CLASH, region.voxel_mm, PASSES)
    belief = evidence.reshape(len(KINDS), -1)[:, : len(voxels.flat)]  # its memory, reused

    def gather(kind: int) -> None:
        belief[kind] = dense[kind][region.data]

    each(gather, range(len(KINDS)))
    return belief


def could_be_cortex(voxels: Voxels, belief: Array) -> Array:
    """From 0 to 1 at each voxel."""
    classes = np.flatnonzero(KINDS[GM] + KINDS[WM])
    tissue = voxels.stored_maps[classes].sum(0, dtype=np.uint16) * np.float32(1 / FULL)
    plausible = ramp(tissue, *ATLAS_TISSUE)
    unsure = np.flatnonzero((plausible < 1) & (belief[OUT] < 0.95))
    white = voxels.nearby((belief[WM] > 0.5) & (tissue > 0.1), NEAR_WM_MM, unsure)
    plausible[unsure] = np.maximum(plausible[unsure], ramp(white, *NEAR_WM))
    return plausible


def brain_mask(head: Head, voxels: Voxels, belief: Array, plausible: Array) -> Array:
    """The inside of the skull, as one solid piece: a flag for each voxel."""
    if head.given_mask is not None:
        return voxels.pick(head.given_mask)
    inside = belief[CSF] + TISSUE_WEIGHT * plausible * (belief[GM] + belief[WM])
    seen = ~np.isnan(voxels.values).all(0)
    mask = voxels.on_grid((voxels.smoothed(inside, MASK_SMOOTHING_MM) > 0.5) & seen)
    return fill_holes(largest_region(mask))[voxels.region.data]


def ramp(values: Array, low: float, high: float) -> Array:
    rise = (values - low) * (1 / (high - low))
    return rise.clip(0, 1, out=rise)
