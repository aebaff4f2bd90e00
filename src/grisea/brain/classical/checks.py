"""Refusing what is no brain, and noticing a brain that is cut, without fitting the model."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from grisea.align.resample import within
from grisea.brain.atlas import intracranial
from grisea.brain.head import NO_HEAD
from grisea.brain.quality import MIN_AGREEMENT, misaligned
from grisea.brain.stripping.balls import erode
from grisea.brain.stripping.head import Head
from grisea.brain.stripping.morphology import morphology
from grisea.brain.stripping.scalp import body
from grisea.errors import InputError, Notice
from grisea.filters.smooth import blur
from grisea.image import Array, indices, transform
from grisea.measure.pairs import step_agreement

from .anatomy import GRID_MM, RIM_MM, read_anatomy
from .brain import Brain

MIN_VOXELS = 200
MIN_AIR = 0.55  # of a slice's border: a photograph has little, and a neck takes a quarter
FLAT_AIR = 0.2  # of the slice's spread: a border that varies less is a background
GRAY_AIR = (
    "The background is brighter than parts of the head, as in a phase-sensitive scan, so the "
    "skull cannot be found. Give the magnitude image, or `grisea tissue --mask`."
)
# Brain that fills less of a head's section than this must be a solid mass. A neck's muscles are
# thinner, and what lies around its spine is full of dark bone.
SMALL_SHARE = 0.36
MIN_DEPTH_MM = 24.0  # the cerebellum alone is 26 mm deep or more
MAX_DARK = 0.12  # of the mass, at under half its median: up to 0.09 in brains
NO_MASS = (
    "Too little of this slice looks like brain. Choose one through the middle of the brain, "
    "or try another stripping method."
)
# Folds and ventricles are between these sizes: noise is finer, and shading coarser.
FOLDS_MM = (1.5, 6.0)
MIN_FOLDS = 0.085  # their share of the variance: from 0.13 up in brains
TOP_PERCENTILES = (95, 70)  # clipping there hides vessels, or else a large bright tumour
MIN_LEVELS = 6  # a drawing has fewer intensities
MIN_EVIDENCE = 0.05  # nats a voxel by which the atlas foretells dark and bright: 0.1 up in brains
MIN_COVERAGE = 0.95  # of the atlas's brain; an affine pose misplaces a few per cent


def check_slice(head: Head) -> None:
    border = np.concatenate([head.data[[0, -1]].ravel(), head.data[:, [0, -1]].ravel()])
    if np.mean(border <= head.air) < MIN_AIR:
        flat = np.abs(border - np.median(border)) < FLAT_AIR * head.data.std()
        raise InputError(GRAY_AIR if flat.mean() >= MIN_AIR else NO_HEAD)


def check_slice_mask(head: Head, mask: Array, leaks: bool) -> None:
    """A poor mask may be its method's fault, so morphology has a say too."""
    if (leaks or not is_massive(head, mask)) and not is_massive(head, morphology(head.image).mask):
        raise InputError(NO_MASS)


def is_massive(head: Head, mask: Array) -> bool:
    if mask.sum() >= SMALL_SHARE * head.on_image_grid(body(head)).sum():
        return True
    depths_mm = ndimage.distance_transform_edt(mask.squeeze(), head.voxel_mm)
    if depths_mm.max() < MIN_DEPTH_MM:
        return False
    inner = head.image.data.squeeze()[depths_mm > RIM_MM] - head.dark
    return bool(np.mean(inner < np.median(inner) / 2) <= MAX_DARK)


def check_brain(brain: Brain) -> None:
    if np.count_nonzero(brain.mask) < MIN_VOXELS:
        raise InputError(f"{NO_HEAD} If you gave a mask, check that it covers the brain.")
    if not any(_folds(brain, top) > MIN_FOLDS for top in TOP_PERCENTILES):
        raise InputError(NO_HEAD)
    if brain.world_to_atlas is not None and read_anatomy(brain).evidence < MIN_EVIDENCE:
        raise InputError(NO_HEAD)


def _folds(brain: Brain, top: float) -> float:
    """In the largest of the slices across the scan's shortest side."""
    region = brain.region
    axis = int(np.argmin(region.shape))
    largest = [region.data.sum(tuple({0, 1, 2} - {axis})).argmax()]
    inside = region.data.take(largest, axis)
    core = erode(np.pad(inside.squeeze(axis), 1), RIM_MM / np.delete(region.voxel_mm, axis).min())
    inside = core[1:-1, 1:-1].reshape(inside.shape) if core.any() else inside
    plane = brain.grid.data[brain.box].take(largest, axis)
    if len(np.unique(plane[inside])) < MIN_LEVELS:
        return 0
    plane = np.clip(plane, *np.percentile(plane[inside], [2, top])) - plane[inside].mean()

    def smoothed(sigma_mm: float, least_voxels: float) -> Array:
        sigma = np.maximum(sigma_mm / region.voxel_mm, least_voxels)
        return blur(plane * inside, sigma)[inside] / blur(inside, sigma)[inside]

    band = smoothed(FOLDS_MM[0], 1) - smoothed(FOLDS_MM[1], 4)
    return float(band.var() / (plane[inside].var() or np.inf))


def cut_warnings(brain: Brain) -> list[Notice]:
    if brain.world_to_atlas is not None:
        atlas = intracranial()
        to_voxels = np.linalg.inv(brain.world_to_atlas @ brain.grid.affine) @ atlas.affine
        voxels = transform(to_voxels, indices(np.flatnonzero(atlas.data > 0.99), atlas.shape))
        if within(voxels, brain.grid.shape).mean() >= MIN_COVERAGE:
            return []
    return [Notice("brain-cut", "Only part of the brain is in the scan, so sizes are partial.")]


def alignment_warnings(brain: Brain) -> Iterator[Notice]:
    """Any two heads agree in the large. Only one head, well aligned, agrees in its folds."""
    steps = np.maximum(np.rint(GRID_MM / brain.region.voxel_mm), 1).astype(int)
    lattice = np.zeros(brain.region.shape, bool)
    lattice[tuple(slice(None, None, step) for step in steps)] = True
    first, *others = brain.values[:, lattice[brain.region.data]]
    for name, other in zip(list(brain.images)[1:], others, strict=True):
        seen = ~np.isnan(first + other)
        if seen.sum() > MIN_VOXELS and step_agreement(first[seen], other[seen]) < MIN_AGREEMENT:
            yield misaligned(name)
