"""The default method, from aligned sequences to tissue maps."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grisea.brain import quality
from grisea.brain.atlas import Tissue
from grisea.brain.background import black_level
from grisea.brain.classify import GM, KINDS, OUT, brain_mask, classify, could_be_cortex
from grisea.brain.correction import corrected, gains
from grisea.brain.fitting import HeadFit, fit_head
from grisea.brain.fractions import unmix, unmixer_for
from grisea.brain.head import Head
from grisea.brain.lesions import take_lesions
from grisea.brain.regions import regional_sums
from grisea.brain.segmentation import LESION_CODE, Distribution, Segmentation, label_codes
from grisea.brain.standard import Normalization
from grisea.brain.ventricles import widen_ventricles
from grisea.brain.voxels import Voxels, at_every_voxel
from grisea.errors import Notice
from grisea.image import Array, Image, uncrop
from grisea.parallel import each, together

# Two shares that differ by less than the noise, or at most by this, are a tie.
MAX_TIE = 0.12
BINS = 96

Progress = Callable[[str], None]


def segment(head: Head, progress: Progress) -> Segmentation:
    fitted, figures = _fit(head, progress)
    maps, means = _tissue_maps(fitted)
    progress("Measuring")
    bias = gains(fitted)
    cut = quality.cut_warnings(figures)
    images, distributions, sizes = together(
        lambda: each(lambda name: corrected(head.on_whole_grid(name), bias[name]), bias),
        lambda: _distributions(fitted),
        lambda: maps["fractions"][GM:].sum((1, 2, 3), dtype=float),
    )
    warp = np.stack(list(fitted.fit.warp.field.values), 3)
    lattice = fitted.fit.problem.sample.lattice
    return Segmentation(
        **maps,
        corrected=dict(zip(bias, images, strict=True)),
        gains=bias,
        distributions=distributions,
        normalization=Normalization(head.world_to_atlas, Image(warp, lattice.affine)),
        stripped=head.given_mask is not None,
        partial=bool(cut),
        oriented=head.oriented,
        warnings=(
            *cut,
            *quality.fit_warnings(figures),
            *quality.contrast_warnings(fitted, means),
            *(() if cut else quality.volume_warnings(*sizes * head.grid.voxel_ml)),
        ),
        details=quality.details(figures),
    )


def strip(head: Head, progress: Progress) -> tuple[Array, tuple[Notice, ...], dict[str, Any]]:
    """The intracranial mask on the scan's whole grid, its warnings, and details of the fit."""
    fitted, figures = _fit(head, progress)
    voxels = at_every_voxel(fitted)
    belief = classify(fitted, voxels)
    inside = brain_mask(head, voxels, belief, could_be_cortex(voxels, belief))
    mask = uncrop(voxels.on_grid(inside), voxels.box_in(head), head.whole_grid.shape)
    doubts = [warning for warning in quality.fit_warnings(figures) if warning.name == "poor-fit"]
    return mask, (*quality.cut_warnings(figures), *doubts), quality.details(figures)


def _fit(head: Head, progress: Progress) -> tuple[HeadFit, quality.Quality]:
    progress("Fitting the model")
    fitted = fit_head(head)
    figures = quality.assess(fitted)
    progress("Classifying voxels")
    return fitted, figures


def _tissue_maps(fitted: HeadFit) -> tuple[dict[str, Any], Array]:
    """The fields of a `Segmentation` that map the brain, and the pure sources' means."""
    head, voxels = fitted.head, at_every_voxel(fitted)
    inside, shares, means = _mask_and_shares(fitted, voxels)
    kept = inside if head.excluded is None else inside & ~voxels.pick(head.excluded)
    shares *= kept
    widen_ventricles(voxels, shares)
    lesions = take_lesions(fitted, voxels, shares)
    fractions, labels, mask, regional = together(
        lambda: voxels.on_grid(shares),
        lambda: voxels.on_grid(label_codes(_winners(shares, fitted), kept)),
        lambda: voxels.on_grid(kept),
        lambda: regional_sums(voxels.codes, shares),
    )
    labels.ravel()[lesions.flat[lesions.shares > 0.5]] = LESION_CODE
    maps = {
        "box": voxels.box_in(head),
        "mask": mask,
        "fractions": fractions,
        "labels": labels,
        "lesions": lesions,
        "regional": regional,
        "excluded_voxels": np.count_nonzero(inside) - np.count_nonzero(kept),
    }
    return maps, means


def _mask_and_shares(fitted: HeadFit, voxels: Voxels) -> tuple[Array, Array, Array]:
    belief = classify(fitted, voxels)
    plausible, unmixer = together(
        lambda: could_be_cortex(voxels, belief), lambda: unmixer_for(fitted, voxels, belief)
    )
    shares, inside = together(
        lambda: unmix(unmixer, voxels, belief, plausible),
        lambda: brain_mask(fitted.head, voxels, belief, plausible),
    )
    return inside, shares, unmixer.mixture.means


def _winners(shares: Array, fitted: HeadFit) -> Array:
    """The largest share. A tie goes to the first of CSF, GM and WM, not to chance."""
    means = fitted.fit.mixture.means
    ratios = (means[Tissue.WM] - means[Tissue.GM]) / (fitted.noise + 1e-6)
    tie = 1 / max(float(np.linalg.norm(ratios[fitted.head.coarseness < 0.25])), 1 / MAX_TIE)
    csf, gm, wm = shares[0], shares[1] - np.float32(tie), shares[2] - np.float32(2 * tie)
    return (csf < np.maximum(gm, wm)) * (1 + (gm < wm)).astype(np.uint8)


def _distributions(fitted: HeadFit) -> dict[str, Distribution]:
    values, mixture = fitted.fit.corrected, fitted.fit.mixture
    means, covariances = mixture.gaussians
    masses = KINDS[:OUT, mixture.design.classes] * fitted.fit.expected.moments[:, 0, 0]
    inside = KINDS[:OUT].sum(0) @ fitted.fit.posteriors
    distributions = {}
    for c, (name, image) in enumerate(fitted.head.originals.items()):
        seen = ~np.isnan(values[c])
        span = 0, 1.1 * np.percentile(values[c, seen & (inside > 0.5)], 99.5)
        counts, edges = np.histogram(values[c, seen], BINS, span, weights=inside[seen])
        centers, sd = (edges[1:] + edges[:-1]) / 2, np.sqrt(covariances[:, c, c, None])
        curves = masses @ (np.exp(-0.5 * ((centers - means[:, c, None]) / sd) ** 2) / sd)
        curves *= counts.sum() / curves.sum()
        centers = centers * fitted.scales[c] + black_level(image)
        distributions[name] = Distribution(centers, counts, curves)
    return distributions
