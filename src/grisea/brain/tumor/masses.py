"""Fitting the healthy model around what it cannot explain, and judging whether that is a mass.

All of this is on the fit's lattice, which is symmetric about the midline.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from grisea.brain.atlas import LATTICE_MM
from grisea.brain.classify import GM, OUT, WM, ramp
from grisea.brain.contrast import expected_kinds
from grisea.brain.fitting import HeadFit, first_fit, start_fit, start_head, with_borders
from grisea.brain.head import Head
from grisea.brain.tumor.nodules import find_nodules
from grisea.brain.tumor.signs import Signs, only_t1
from grisea.filters.regions import holding, main_regions
from grisea.filters.smooth import blur
from grisea.image import Array, Image
from grisea.model.fit import Fit, Stage, improve

# The bias stays stiffer than for a healthy head, or it would flatten the faint edge of a tumour.
FIRST, SECOND, LAST = Stage(3, 1, 45, 2500), Stage(2, 1, 45, 1000), Stage(3, 1, 36, 300)
# A point turns abnormal over these ranges of each sign, and plainly so over the last one of water.
WET, ENHANCED, SOAKED = (2.0, 3.0), (2.5, 4.0), (3.5, 5.0)
# What is left out of the fit: where a neighbourhood this wide scores within this range and
# somewhere beyond it, and around that. Anything weaker is left for the bias field to explain.
SUSPECT_MM, SUSPECT, SUSPECT_NODES = 5.0, (0.35, 0.6), 3
# A mass fills a neighbourhood of this width. Lesions keep to the white matter, so the filled share
# gains a little if it takes in grey matter or enhances.
MASS_MM, MASS, NOT_LESION = 6.0, 0.62, 0.2
# It loses this much of what its mirror image fills: less if it is plain, as tumours can straddle
# the midline, while the scanner's shading is faint.
MIRROR, MIRROR_IF_PLAIN = 0.9, 0.35
# On T1 alone, CSF opposite a tumour looks one-sided. So a second dark mass needs this share of the
# first one's seeds.
SIBLING = 0.1
# Some cortex is wet-looking on both sides. Water in this range is averaged over this width.
USUAL, USUAL_MM = (-1.5, 2.5), 8.0


@dataclass(frozen=True, eq=False)
class Masses:
    fitted: HeadFit  # to the healthy rest
    signs: Signs
    seeds: Image  # on the lattice: True well inside each mass
    usual_water: Image  # on the lattice: what healthy brain shows at the mirrored place
    score: float  # of the likeliest mass, which counts above MASS


@dataclass(frozen=True, eq=False)
class _Maps:
    """From 0 to 1 at each node."""

    abnormal: Array
    plain: Array  # plainly abnormal
    unlike_lesion: Array
    enhanced: Array  # in the brain or not
    tissue: Array  # by the atlas


def find_masses(head: Head) -> Masses:
    started = start_head(head)
    names, values = list(head.sequences), started.fit.problem.values
    fit = first_fit(started.fit, [FIRST])
    for stage in (SECOND, LAST):
        score = _massiveness(_abnormal(fit, Signs.of(fit, names), values), SUSPECT_MM)
        suspect = holding(score > SUSPECT[0], score > SUSPECT[1])
        suspect = ndimage.binary_dilation(suspect, iterations=SUSPECT_NODES)
        healthy = np.where(suspect.ravel()[fit.problem.sample.nodes], np.nan, values)
        problem = replace(fit.problem, values=healthy)
        fit = start_fit(problem) if stage is SECOND else with_borders(replace(fit, problem=problem))
        fit = improve(fit, [stage])
    signs = Signs.of(fit, names)
    maps = _abnormal(fit, signs, values)
    score = _massiveness(maps, MASS_MM)
    score += NOT_LESION * ramp(_filled(maps.abnormal * maps.unlike_lesion, MASS_MM), 0, 0.15)
    nodules, nodularity = find_nodules(maps.enhanced, maps.tissue)
    seeds = (score > MASS) & (maps.abnormal > 0.5)
    if only_t1(signs.names):
        seeds = main_regions(seeds, SIBLING) | (seeds & (maps.enhanced > 0.5))
    return Masses(
        replace(started, fit=fit),
        signs,
        Image(seeds | nodules, fit.problem.sample.lattice.affine),
        _usual_water(fit, signs),
        max(float(score.max()), MASS * nodularity),
    )


def _usual_water(fit: Fit, signs: Signs) -> Image:
    kinds = expected_kinds(fit)
    water = signs.at(fit.corrected, kinds)[0]
    healthy = (kinds[OUT] < 0.5) & ~np.isnan(fit.corrected).all(0) & (water > USUAL[0])
    maps = _on_lattice(fit, water.clip(*USUAL) * healthy, healthy)
    total, weight = _filled(maps, USUAL_MM)[:, ::-1]
    return Image(np.maximum(total, 0) / (weight + 0.1), fit.problem.sample.lattice.affine)


def _abnormal(fit: Fit, signs: Signs, values: Array) -> _Maps:
    nodes, kinds = fit.problem.sample.nodes, expected_kinds(fit)
    water, sure, enhancement = signs.at(values * np.exp(-fit.bias.at(nodes)), kinds)
    enhanced, tissue = ramp(enhancement, *ENHANCED), kinds[GM] + kinds[WM]
    in_tissue, inside = enhanced * ramp(tissue, 0.3, 0.6), ramp(kinds[OUT], 0.6, 0.3)
    abnormal = np.maximum(ramp(water, *WET), in_tissue) * inside
    plain = np.maximum(ramp(water, *SOAKED) * sure, in_tissue) * inside
    rows = abnormal, plain, np.maximum(kinds[GM], in_tissue), enhanced, tissue
    return _Maps(*_on_lattice(fit, *rows))


def _on_lattice(fit: Fit, *rows: Array) -> Array:
    sample = fit.problem.sample
    maps = np.zeros((len(rows), sample.lattice.data.size), np.float32)
    maps[:, sample.nodes] = rows
    return maps.reshape(-1, *sample.lattice.shape)


def _massiveness(maps: _Maps, sigma_mm: float) -> Array:
    shares = _filled(np.array([maps.abnormal, maps.plain]), sigma_mm)
    mirrored = ndimage.maximum_filter(shares[:, ::-1], (1, 3, 3, 3))
    return np.maximum(shares[0] - MIRROR * mirrored[0], shares[1] - MIRROR_IF_PLAIN * mirrored[1])


def _filled(abnormal: Array, sigma_mm: float) -> Array:
    return blur(abnormal, np.full(3, sigma_mm / LATTICE_MM))
