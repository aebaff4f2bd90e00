"""Kernels on a tile: a run of points, turned to D x n so that loops over points vectorise."""

import numpy as np

from grisea.image import Array
from grisea.parallel import kernel

TILE = 1024  # points; a tile and its distances stay in the first-level cache


@kernel
def load(points: Array, weights: Array, first: int, stop: int) -> tuple[Array, Array]:
    """The tile that begins at point `first`, and its weights."""
    rows = points[first : min(first + TILE, stop)]
    tile = np.empty((rows.shape[1], len(rows)), np.float32)
    for axis in range(len(tile)):
        for i in range(len(rows)):
            tile[axis, i] = rows[i, axis]
    if len(weights):
        return tile, weights[first : first + len(rows)]
    ones = np.empty(len(rows), np.float32)
    for i in range(len(ones)):
        ones[i] = 1
    return tile, ones


@kernel
def squared_distances(tile: Array, centers: Array) -> Array:
    """K x n."""
    result = np.empty((len(centers), tile.shape[1]), np.float32)
    for k in range(len(centers)):
        row = result[k]
        for axis in range(len(tile)):
            center = centers[k, axis]
            for i in range(len(row)):
                offset = tile[axis, i] - center
                row[i] = offset * offset + (row[i] if axis else np.float32(0))
    return result


@kernel
def choose_least(costs: Array, labels: Array) -> Array:
    """Write the row of each column's least cost to the head of `labels`, and return the costs."""
    least = np.empty(costs.shape[1], np.float32)
    for i in range(len(least)):
        least[i], labels[i] = costs[0, i], 0
    for k in range(1, len(costs)):
        for i in range(len(least)):
            better = costs[k, i] < least[i]
            labels[i] = np.int32(k) if better else labels[i]
            least[i] = costs[k, i] if better else least[i]
    return least


@kernel
def dot(a: Array, b: Array) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@kernel
def add_moments(tile: Array, center: Array, weights: Array, sums: Array) -> None:
    """Add the weighted offsets from `center` to `sums[:D]`, and the weights to `sums[D]`."""
    for axis in range(len(tile)):
        total, origin = np.float32(0), center[axis]
        for i in range(len(weights)):
            total += weights[i] * (tile[axis, i] - origin)
        sums[axis] += total
    total = np.float32(0)
    for i in range(len(weights)):
        total += weights[i]
    sums[len(tile)] += total


@kernel
def normalize(scores: Array, shares: Array, first: int) -> Array:
    """Scale each column of `scores` to sum to 1, and copy it to `shares`. Returns the sums."""
    totals = np.empty(scores.shape[1], np.float32)
    for k in range(len(scores)):
        for i in range(len(totals)):
            totals[i] = scores[k, i] + (totals[i] if k else np.float32(0))
    for k in range(len(scores)):
        kept = shares[k, first:]
        for i in range(len(totals)):
            kept[i] = scores[k, i] = scores[k, i] / totals[i]
    return totals
