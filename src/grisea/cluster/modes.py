"""Mean shift: each point belongs to the peak of the density that it climbs to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.image import Array
from grisea.parallel import kernel

from .boxes import Boxes, cut_up
from .checks import LARGEST_VALUE, check_count
from .cloud import SAMPLE_SIZE, Cloud
from .density import MAX_STEPS, Density
from .result import Clustering, label_all
from .rule import Fit
from .tiles import squared_distances

# Only the means of this many small boxes climb; every point follows its box.
CLIMBERS = 512
CLIMBERS_ON_A_LINE = 160  # which places a border to about 0.02 standard deviations
# A pass between two basins is looked for from each climber to this many of its nearest.
NEIGHBORS = 8
# A peak is real if it stands this many standard errors of a count above its highest pass.
SIGNIFICANCE = 3.0
# Bandwidths to try, in standard deviations of the widest column. Below the last, the steps of
# an 8-bit image would begin to show as peaks.
LADDER = 0.8 ** np.arange(2, 14)
BISECTIONS = 6  # between two rungs of the ladder, when one step gives too many modes


def meanshift(
    points: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    bandwidth: float | None = None,
    modes: tuple[int, int] = (3, 4),
    min_share: float = 0.01,
    seed: int = 0,
    sample_size: int = SAMPLE_SIZE // 2,  # the density is summed anew at every step
) -> Clustering:
    """Find the peaks of a Gaussian kernel density, and label each point by its basin.

    `bandwidth` is the kernel's standard deviation. Without it, the bandwidth narrows until the
    count of peaks lies within `modes`. A peak that sampling noise could explain, or whose basin
    holds under `min_share` of the weight, joins its neighbour. So the result can have fewer
    clusters than `modes` asks for: look at `len(centers)`.

    The centers are the peaks, in the order of their first column, and the objective is the mean
    squared distance from them. `seed` and `sample_size` are as in `kmeans`.
    """
    _check(bandwidth, modes, min_share)
    cloud = Cloud.checked(points, weights)
    terrain = _Terrain.of(cloud.summary(sample_size, seed), sample_size, min_share)
    basins = terrain.basins(bandwidth) if bandwidth else _search(terrain, *modes)
    fit = Fit(basins.rule, basins.steps, basins.steps < MAX_STEPS)
    return label_all(cloud, fit, bandwidth=basins.bandwidth)


def _check(bandwidth: float | None, modes: tuple[int, int], min_share: float) -> None:
    if bandwidth is not None and not 1 / LARGEST_VALUE < bandwidth < LARGEST_VALUE:
        raise InputError(f"bandwidth must be a positive distance, or None, not {bandwidth!r}.")
    if np.shape(modes) != (2,):
        raise InputError(f"modes must be a pair (fewest, most), not {modes!r}.")
    check_count("the fewest modes", modes[0])
    check_count("the most modes", modes[1], modes[0])
    if not 0 <= min_share < 1:
        raise InputError(f"min_share must be from 0 to below 1, not {min_share!r}.")


class _Basins(NamedTuple):
    rule: Boxes
    bandwidth: float
    steps: int

    @property
    def modes(self) -> int:
        return len(self.rule.centers)


def _search(terrain: "_Terrain", fewest: int, most: int) -> _Basins:
    """The widest bandwidth that gives enough modes, or else the most that there are."""
    spread = np.sqrt(terrain.cloud.covariance().max()) or 1.0
    tried: list[_Basins] = []
    for bandwidth in spread * LADDER:
        tried.append(terrain.basins(bandwidth))
        if tried[-1].modes >= fewest:
            break
    wide, narrow = tried[-2].bandwidth if len(tried) > 1 else 2 * spread, bandwidth
    for _ in range(BISECTIONS if tried[-1].modes > most else 0):
        tried.append(latest := terrain.basins(np.sqrt(wide * narrow)))
        if fewest <= latest.modes <= most:
            break
        wide, narrow = (
            (wide, latest.bandwidth) if latest.modes > most else (latest.bandwidth, narrow)
        )
    return min(tried, key=lambda basins: max(fewest - basins.modes, basins.modes - most))


class _Terrain(NamedTuple):
    """All that does not depend on the bandwidth."""

    cloud: Cloud  # weighted by counts of observations
    boxes: Boxes
    shares: Array  # of the weight, in each box
    links: Array  # 2 x L: pairs of neighboring boxes
    min_share: float

    @classmethod
    def of(cls, cloud: Cloud, sample_size: int, min_share: float) -> "_Terrain":
        observations = np.clip(cloud.mass, len(cloud), sample_size)
        cloud = Cloud(cloud.points, cloud.weights * np.float32(observations / cloud.mass))
        climbers = CLIMBERS if cloud.points.shape[1] > 1 else CLIMBERS_ON_A_LINE
        boxes = cut_up(cloud, min(climbers, len(cloud)))
        shares = np.bincount(boxes.sweep(cloud).labels, cloud.weights) / cloud.mass
        return cls(cloud, boxes, shares, _neighbors(boxes.centers), min_share)

    def basins(self, bandwidth: float) -> _Basins:
        density = Density.of(self.cloud, bandwidth)
        peaks, basin, steps = density.climb(self.boxes.centers)
        basin = _join_shallow(density, peaks, self.boxes.centers, self.links, basin)
        kept = self._large(basin)
        kept = kept[np.argsort(peaks[kept, 0])]
        clusters = _apart(peaks, peaks[kept]).argmin(axis=0)[basin]
        return _Basins(self.boxes.grouped(clusters, peaks[kept]), float(bandwidth), steps)

    def _large(self, basin: Array) -> Array:
        shares = np.bincount(basin, self.shares)
        return np.flatnonzero((shares > 0) & (shares >= min(self.min_share, shares.max())))


def _join_shallow(
    density: Density, peaks: Array, climbers: Array, links: Array, basin: Array
) -> Array:
    """From the highest pass down, give each doubtful peak's basin to the peak across it."""
    places = np.concatenate([peaks, climbers])
    basin = np.r_[np.arange(len(peaks)), basin]
    links = np.c_[links + len(peaks), _nearest(peaks, places)]
    links = links[:, basin[links[0]] != basin[links[1]]]
    heights = density.height(np.concatenate([places, places[links].mean(axis=0)]))
    passes = np.minimum(heights[links].min(axis=0), heights[len(places) :])
    for link in np.argsort(-passes):
        low, high = sorted(basin[links[:, link]], key=heights.__getitem__)
        noise = np.sqrt(heights[low] + passes[link])
        if low != high and heights[low] - passes[link] < SIGNIFICANCE * noise:
            basin[basin == low] = high
    return basin[len(peaks) :]


def _neighbors(places: Array) -> Array:
    """2 x L: each place with its nearest, and a spanning tree so that no clump is cut off."""
    tree = np.array([np.arange(len(places)), _spanning_tree(_apart(places, places))])
    return np.c_[_nearest(places, places), tree]


@kernel
def _spanning_tree(apart: Array) -> Array:
    """Each place's parent, by Prim's algorithm. SciPy's takes longer to import than a fit runs."""
    parents, reach = np.zeros(len(apart), np.int64), apart[0].copy()
    for _ in range(len(apart)):
        newest = -1
        for n in range(len(apart)):
            if reach[n] >= 0 and (newest < 0 or reach[n] < reach[newest]):
                newest = n
        reach[newest] = -1
        for n in range(len(apart)):
            if apart[newest, n] < reach[n]:
                parents[n], reach[n] = newest, apart[newest, n]
    return parents


def _nearest(origins: Array, places: Array) -> Array:
    """2 x L: each origin with the places nearest to it."""
    count = min(NEIGHBORS + 1, len(places))
    nearest = np.argpartition(_apart(places, origins), count - 1, axis=1)[:, :count]
    return np.array([np.repeat(np.arange(len(origins)), count), nearest.ravel()])


def _apart(points: Array, centers: Array) -> Array:
    """Squared distances, centers x points."""
    return squared_distances(np.ascontiguousarray(points.T), centers)
