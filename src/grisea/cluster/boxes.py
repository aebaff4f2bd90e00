"""Minimum variance quantisation: cut the space into boxes, one best cut at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grisea.image import Array
from grisea.parallel import kernel

from .cloud import SAMPLE_SIZE, Cloud
from .result import Clustering, label_all
from .rule import Fit, Rule
from .tiles import TILE, load, squared_distances


def mvq(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    seed: int = 0,
    sample_size: int = SAMPLE_SIZE // 2,  # greedy cuts lose far more than sampling does
) -> Clustering:
    """Make `k` axis-aligned boxes by k - 1 cuts, each the one that removes the most variance.

    The centers are the boxes' means, in the order of their first column, and the objective is
    the mean squared distance from them. `seed` and `sample_size` are as in `kmeans`.
    """
    cloud = Cloud.checked(points, weights)
    boxes = cut_up(cloud.summary(sample_size, seed, k), k)
    order = np.argsort(boxes.centers[:, 0])
    return label_all(
        cloud, Fit(boxes.grouped(np.argsort(order), boxes.centers[order]), k - 1, True)
    )


@dataclass(frozen=True, eq=False)
class Boxes(Rule):
    """Cut i moves what lies above `levels[i]` on `axes[i]` from box `parents[i]` to box i + 1."""

    parents: Array
    axes: Array
    levels: Array
    clusters: Array  # of each box

    def grouped(self, clusters: Array, centers: Array) -> "Boxes":
        """The same boxes, dealt to other clusters."""
        return Boxes(centers, self.parents, self.axes, self.levels, clusters.astype(np.int32))

    def block(self, start: int, stop: int, *arrays: Array) -> tuple[float, Array]:
        cuts = self.parents, self.axes, self.levels
        return _sort(start, stop, *arrays[:3], self.centers, *cuts, self.clusters), np.empty(0)


class _Box(NamedTuple):
    """A box's points, and the best way to cut it."""

    members: Array  # D x n: the points' indices, sorted along each axis
    mean: Array
    gain: float  # the sum of squares that the cut removes
    axis: int
    below: int  # how many points lie under the cut


def cut_up(cloud: Cloud, count: int) -> Boxes:
    """Cut a cloud of at least `count` distinct points into that many boxes."""

    def box_of(members: Array) -> _Box:
        return _Box(members, *_best_cut(cloud.points, cloud.weights, members))

    boxes = [box_of(np.argsort(np.ascontiguousarray(cloud.points.T), axis=1))]
    gains = np.full(count, -np.inf)
    parents, axes = np.zeros((2, count - 1), np.int32)
    levels = np.zeros(count - 1, np.float32)
    for cut in range(count - 1):
        parent = parents[cut] = gains.argmax()
        box = boxes[parent]
        column = cloud.points[:, box.axis]
        low, high = column[box.members[box.axis, box.below - 1 : box.below + 1]]
        axes[cut], levels[cut] = box.axis, min((low + high) / 2, np.nextafter(high, low))
        boxes[parent], upper = map(box_of, _divide(cloud.points, box.members, box.axis, box.below))
        boxes.append(upper)
        gains[parent], gains[cut + 1] = boxes[parent].gain, upper.gain
    means = np.array([box.mean for box in boxes], np.float32)
    return Boxes(means, parents, axes, levels, np.arange(count, dtype=np.int32))


@kernel
def _best_cut(points: Array, weights: Array, members: Array) -> tuple[Array, float, int, int]:
    """The fields of `_Box`. The gain is -1 if there is nowhere to cut."""
    columns = points.shape[1]
    mean, mass = np.zeros(columns), 0.0
    for i in members[0]:
        mass += weights[i]
        for axis in range(columns):
            mean[axis] += np.float64(weights[i]) * points[i, axis]
    for axis in range(columns):
        mean[axis] /= mass
    best = (-1.0, 0, 0)
    for across in range(columns):
        order, moment, under = members[across], np.zeros(columns), 0.0
        for below in range(1, len(order)):
            i, squared = order[below - 1], 0.0
            under += weights[i]
            for axis in range(columns):
                moment[axis] += weights[i] * (points[i, axis] - mean[axis])
                squared += moment[axis] * moment[axis]
            gain = squared * mass / (under * (mass - under)) if under < mass else 0.0
            if gain > best[0] and points[i, across] < points[order[below], across]:
                best = (gain, across, below)
    return mean, best[0], best[1], best[2]


@kernel
def _divide(points: Array, members: Array, across: int, below: int) -> tuple[Array, Array]:
    """The members under and over a cut, still sorted along each axis."""
    last = points[members[across, below - 1], across]
    lower = np.empty((len(members), below), np.int64)
    upper = np.empty((len(members), members.shape[1] - below), np.int64)
    for axis in range(len(members)):
        under = 0
        for place, i in enumerate(members[axis]):
            if points[i, across] <= last:
                lower[axis, under] = i
                under += 1
            else:
                upper[axis, place - under] = i
    return lower, upper


@kernel
def _sort(
    start: int,
    stop: int,
    points: Array,
    weights: Array,
    labels: Array,
    centers: Array,
    parents: Array,
    axes: Array,
    levels: Array,
    clusters: Array,
) -> float:
    cost = 0.0
    for first in range(start, stop, TILE):
        tile, counts = load(points, weights, first, stop)
        box = labels[first:]
        for i in range(len(counts)):
            box[i] = 0
        for cut in range(len(parents)):
            parent, column, level = parents[cut], tile[axes[cut]], levels[cut]
            for i in range(len(counts)):
                moves = np.int32((box[i] == parent) & (column[i] > level))
                box[i] = max(box[i], np.int32(moves * np.int32(cut + 1)))
        distances = squared_distances(tile, centers)
        for i in range(len(counts)):
            box[i] = clusters[np.uint32(box[i])]
            cost += counts[i] * distances[np.uint32(box[i]), i]
    return cost
