"""The E-step: one fused pass that weighs every point against every Gaussian.

A Gaussian's log-density is linear in the products of (1, y) with itself, and so are its
sufficient statistics. Missing channels are marginalised exactly.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from grisea.filters.fastmath import exp
from grisea.image import Array
from grisea.model.mixture import Mixture, centering_matrices
from grisea.parallel import in_blocks, kernel

F = np.float32
LANES = 2048  # points that stay in the second-level cache together
BLOCK = 8 * LANES
# The density, per channel, of whatever no Gaussian explains: vessels, fat, artefacts.
OUTLIER_SHARE, OUTLIER_DENSITY = 0.002, 0.5


@dataclass(frozen=True, eq=False)
class Expectation:
    likelihoods: Array  # classes x N
    moments: Array  # Gaussians x (1 + channels) x (1 + channels)
    readouts: Array  # the posterior mean of each row of `readout`, x N
    gain_slopes: Array  # channels x N: the log-likelihood's slope in the log of a channel's gain


def expect(
    mixture: Mixture,
    values: Array,
    priors: Array,
    readout: Array | None = None,
    gauges: Array | None = None,
) -> Expectation:
    """Weigh channels x N `values` under classes x N `priors`.

    `readout` (rows x Gaussians) asks for posterior means. `gauges` marks the Gaussians that
    are trusted to tell the gain.
    """
    channels, count = values.shape
    size = len(mixture.weights)
    readout = np.zeros((0, size)) if readout is None else readout
    codes = np.zeros(count, np.uint8)
    for channel, row in enumerate(values):
        codes |= np.isnan(row).view(np.uint8) << channel
    patterns = np.flatnonzero(np.bincount(codes)) if codes.any() else [0]
    result = Expectation(
        np.empty(priors.shape, F),
        np.zeros((size, channels + 1, channels + 1)),
        np.empty((len(readout), count), F),
        np.zeros((0 if gauges is None else channels, count), F),
    )
    for pattern in patterns:
        seen = np.flatnonzero(~pattern >> np.arange(channels) & 1)
        points = np.flatnonzero(codes == pattern) if len(patterns) > 1 else np.arange(count)
        model = (
            _coefficients(mixture, seen),
            mixture.design.classes,
            F(OUTLIER_SHARE * OUTLIER_DENSITY ** len(seen)),
            np.ascontiguousarray(readout, F),
            np.zeros(size, F) if gauges is None else gauges.astype(F),
        )
        inputs = points, seen, np.ascontiguousarray(values, F), np.ascontiguousarray(priors, F)
        outputs = result.likelihoods, result.readouts, result.gain_slopes
        sums = np.sum(in_blocks(_weigh, len(points), BLOCK, *inputs, *model, *outputs), 0)
        result.moments[:] += _completed(mixture, seen, sums)
    return result


@cache
def _products(channels: int) -> tuple[Array, ...]:
    """The two factors of each product of (1, y) with itself."""
    return np.triu_indices(channels + 1)


def _coefficients(mixture: Mixture, seen: Array) -> Array:
    """Gaussians x products: the log of weight x density, over the channels `seen`."""
    means, covariances = mixture.gaussians
    means, covariances = means[:, seen], covariances[:, seen][:, :, seen]
    centering = centering_matrices(means)
    form = -0.5 * centering.swapaxes(1, 2) @ np.linalg.solve(covariances, centering)
    form[:, 0, 0] += np.log(mixture.weights) - 0.5 * np.linalg.slogdet(2 * np.pi * covariances)[1]
    rows, columns = _products(len(seen))
    return np.ascontiguousarray(form[:, rows, columns] * np.where(rows == columns, 1, 2), F)


def _completed(mixture: Mixture, seen: Array, sums: Array) -> Array:
    """Moments over all channels, with the unseen ones at their expectation given the seen."""
    means, covariances = mixture.gaussians
    moments = np.zeros((len(sums), len(seen) + 1, len(seen) + 1))
    rows, columns = _products(len(seen))
    moments[:, rows, columns] = moments[:, columns, rows] = sums
    if len(seen) == means.shape[1]:
        return moments
    cross = covariances[:, seen]
    slopes = np.linalg.solve(cross[:, :, seen], cross).swapaxes(1, 2)
    predict = np.concatenate([means[..., None] - slopes @ means[:, seen, None], slopes], 2)
    predict = np.pad(predict, ((0, 0), (1, 0), (0, 0)))
    predict[:, 0, 0] = 1
    moments = predict @ moments @ predict.swapaxes(1, 2)
    moments[:, 1:, 1:] += sums[:, :1, None] * (covariances - slopes @ cross)
    return moments


@kernel
def _weigh(
    start: int,
    stop: int,
    points: Array,
    seen: Array,
    values: Array,
    priors: Array,
    coefficients: Array,
    classes: Array,
    outlier: float,
    readout: Array,
    gauges: Array,
    likelihoods: Array,
    readouts: Array,
    gain_slopes: Array,
) -> Array:
    size, terms = coefficients.shape
    sums = np.zeros((size, terms))
    products, densities = np.ones((terms, LANES), F), np.empty((size, LANES), F)
    prior, likelihood = np.zeros((len(priors), LANES), F), np.empty((len(priors), LANES), F)
    means, natural = np.empty((len(readout), LANES), F), np.empty((terms + 1, LANES), F)
    slopes, row = np.empty((len(seen) + 1, LANES), F), np.empty(LANES, F)
    for first in range(start, stop, LANES):
        these = points[first : min(first + LANES, stop)]
        lanes = len(these)
        for channel in range(len(seen)):
            _gather(values[seen[channel]], these, products[1 + channel])
        term = 1 + len(seen)
        for i in range(1, 1 + len(seen)):
            for j in range(i, 1 + len(seen)):
                for n in range(lanes):
                    products[term, n] = products[i, n] * products[j, n]
                term += 1

        likelihood[:] = outlier
        for k in range(size):
            row[:] = coefficients[k, 0]
            for term in range(1, terms):
                _add(row, coefficients[k, term], products[term])
            density, own = densities[k], likelihood[classes[k]]
            for n in range(LANES):
                density[n] = exp(row[n])
                own[n] += density[n]

        row[:] = 1e-30
        for c in range(len(priors)):
            _gather(priors[c], these, prior[c])
            _scatter(likelihood[c], these, likelihoods[c])
            for n in range(LANES):
                row[n] += prior[c, n] * likelihood[c, n]
        for c in range(len(priors)):
            for n in range(LANES):
                prior[c, n] /= row[n]

        means[:] = 0
        natural[:] = 0
        for k in range(size):
            density, scaled = densities[k], prior[classes[k]]
            for n in range(LANES):
                row[n] = density[n] * scaled[n]
            for term in range(terms):
                total, product = F(0), products[term]
                for n in range(lanes):
                    total += row[n] * product[n]
                sums[k, term] += total
            for r in range(len(readout)):
                if readout[r, k]:
                    _add(means[r], readout[r, k], row)
            if gauges[k]:
                _add(natural[terms], gauges[k], row)
                for term in range(1, terms):
                    _add(natural[term], gauges[k] * coefficients[k, term], row)
        for r in range(len(readout)):
            _scatter(means[r], these, readouts[r])

        if len(gain_slopes):
            # Dividing y by a gain scales each product once per factor, and the density with it.
            slopes[:] = 0
            term = 0
            for i in range(1 + len(seen)):
                _add(slopes[i], F(-1), natural[terms])
                for j in range(i, 1 + len(seen)):
                    for n in range(LANES):
                        row[n] = natural[term, n] * products[term, n]
                    _add(slopes[i], F(-1), row)
                    _add(slopes[j], F(-1), row)
                    term += 1
            for channel in range(len(seen)):
                _scatter(slopes[1 + channel], these, gain_slopes[seen[channel]])
    return sums


@kernel
def _add(target: Array, factor: float, source: Array) -> None:
    for n in range(len(target)):
        target[n] += factor * source[n]


@kernel
def _gather(source: Array, indices: Array, target: Array) -> None:
    """The indices rise, and mostly by one, which vectorises."""
    if indices[-1] - indices[0] < len(indices):
        _copy(source[indices[0] : indices[-1] + 1], target)
    else:
        for n in range(len(indices)):
            target[n] = source[np.uint64(indices[n])]


@kernel
def _scatter(source: Array, indices: Array, target: Array) -> None:
    if indices[-1] - indices[0] < len(indices):
        _copy(source[: len(indices)], target[indices[0] :])
    else:
        for n in range(len(indices)):
            target[np.uint64(indices[n])] = source[n]


@kernel
def _copy(source: Array, target: Array) -> None:
    for n in range(len(source)):
        target[n] = source[n]
