"""A tumour as one k-means cluster of one sequence (Jaware and Khanchandani 2013)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grisea.brain.background import black_level
from grisea.brain.classical.brain import Brain, Filter
from grisea.brain.tumor.finding import EDEMA
from grisea.brain.tumor.published import Staged, conclude, filled, masses, solid, spread
from grisea.brain.tumor.sequences import sequence_for
from grisea.cluster import kmeans
from grisea.cluster.valleys import even_histogram, peak_numbers
from grisea.errors import InputError, Notice
from grisea.filters.regions import Regions, largest_region
from grisea.image import Array, Image

CLEAR = ("flair", "t1c")  # in the other sequences, a tumour looks like CSF
# In robust standard deviations from the brain's median: how far the healthy peak reaches, and how
# far off a tumour must be to be chosen automatically.
HEALTHY, MIN_CONTRAST = 1.5, 2.0
OWN_SHARE = 0.1  # a peak is the tumour's if it holds this share of the cluster's largest mass
MAX_MIRRORED = 0.3  # the ventricles have more of their own cluster opposite them
LIKE_CSF = Notice(
    "tumor-like-csf",
    "In this sequence a tumour looks like CSF, so the automatic choice may miss it or take in "
    "the ventricles. Give --seed, or a FLAIR or a T1 with contrast agent.",
)


@dataclass(frozen=True)
class Choice:
    """How the tumour is told from the other regions of a mask."""

    voxel_mm: Array
    seed: tuple[int, ...] | None
    automatic: bool
    one_sided: bool

    def region(self, mask: Array) -> Array:
        """The seed's region or the largest mass. In a cluster that the user chose, any will do."""
        if self.seed is not None:
            own = _around(mask, self.seed)
            smooth = solid(own, self.voxel_mm)
            return _around(smooth, self.seed) if smooth[self.seed] else own
        smooth = solid(mask, self.voxel_mm)
        found = masses(smooth, self.voxel_mm)
        if self.one_sided:
            regions = Regions.of(found)
            mirrored = regions.at(np.array(np.nonzero(found & mask[::-1])))
            counts = np.bincount(mirrored, minlength=len(regions.sizes))
            found = regions.mask_of(np.flatnonzero(counts < MAX_MIRRORED * regions.sizes))
        if not (found.any() or self.automatic):
            found = smooth if smooth.any() else mask
        return largest_region(found)


def _around(mask: Array, seed: tuple[int, ...]) -> Array:
    regions = Regions.of(mask)
    return regions.mask_of(regions.at(np.array(seed)[:, None]))


def find_by_kmeans(
    brain: Brain,
    enhance: Filter,
    clusters: int,
    cluster: int | None = None,
    seed: tuple[int, ...] | None = None,
) -> Staged:
    """Clusters count from 1, for the darkest. `seed` is a voxel of the brain's grid."""
    name, automatic = sequence_for(brain.images), cluster is None and seed is None
    scan, inside = _stripped(brain, name)
    seed = seed and _in_box(seed, brain, inside)
    choice = Choice(scan.voxel_mm, seed, automatic, automatic and name not in CLEAR)

    enhanced = enhance(scan).data
    found = kmeans(enhanced[inside], clusters)
    numbers = np.zeros(inside.shape, np.uint8)
    numbers[inside] = found.labels + 1
    cluster = int(numbers[seed]) if seed else cluster or (1 if name == "t1" else clusters)
    selected = numbers == cluster
    middle, deviation = spread(scan.data[inside], name)
    contrast = (scan.data - middle) / deviation
    kept, histogram = _by_histogram(contrast, selected, choice)
    tumor = filled(choice.region(kept), scan.voxel_mm)
    if automatic and tumor.any() and abs(np.median(contrast[tumor & kept])) < MIN_CONTRAST:
        tumor[...] = False

    counts = np.bincount(found.labels, minlength=clusters).tolist()
    rows = [
        {"cluster": k + 1, "center": center, "voxels": counts[k], "chosen": k + 1 == cluster}
        for k, center in enumerate(found.centers[:, 0].tolist())
    ]
    stages = {"enhanced": enhanced, "clusters": numbers, "selected": selected, "histogram": kept}
    details = {"sequence": name, "clusters": rows, "histogram": histogram}
    return conclude(brain, EDEMA * tumor, stages, details, (LIKE_CSF,) * choice.one_sided)


def _stripped(brain: Brain, name: str) -> tuple[Image, Array]:
    """The brain's box, above 0 in the measured brain and 0 around it, as enhancement expects."""
    scan = brain.images[name].crop(brain.box)
    inside = brain.region.data if scan.missing is None else brain.region.data & ~scan.missing
    if not inside.any():
        raise InputError(f"The {name} scan misses the brain. Give scans of one head.")
    lifted = np.maximum(scan.data - black_level(brain.images[name]), np.float32(1e-20))
    return replace(scan, data=lifted * inside), inside


def _in_box(seed: tuple[int, ...], brain: Brain, inside: Array) -> tuple[int, ...]:
    place = tuple(index - side.start for index, side in zip(seed, brain.box, strict=True))
    if not (all(0 <= i < n for i, n in zip(place, inside.shape, strict=True)) and inside[place]):
        raise InputError("The seed lies outside the brain that was found. Move it, or give --mask.")
    return place


def _by_histogram(contrast: Array, selected: Array, choice: Choice) -> tuple[Array, dict[str, Any]]:
    """Drop what belongs to the brain's healthy peak, and then the peaks that are not the mass's.

    This is judged on the scan's own intensities, since enhancement flattens or saturates peaks.
    """
    values = contrast[selected]
    counts, edges = even_histogram(values)
    bins = np.searchsorted(edges[1:-1], values)

    def mask_of(wanted: Array) -> Array:
        mask = selected.copy()
        mask[selected] = wanted[bins]
        return mask

    wanted = np.abs(edges[1:] + edges[:-1]) / 2 > HEALTHY
    seed_bin = np.searchsorted(edges[1:-1], contrast[choice.seed]) if choice.seed else None
    if not (choice.automatic or (wanted.any() if seed_bin is None else wanted[seed_bin])):
        wanted[:] = True  # the user asked for something of a healthy brightness
    peaks = peak_numbers(counts)
    held = np.bincount(peaks[bins[choice.region(mask_of(wanted))[selected]]], minlength=len(counts))
    own = held >= OWN_SHARE * held.sum()
    if seed_bin is not None:
        own[peaks[seed_bin]] = True
    wanted &= own[peaks]
    return mask_of(wanted), {"counts": counts.tolist(), "kept": wanted.tolist()}
