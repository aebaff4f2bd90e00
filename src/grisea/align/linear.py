"""Linear transforms, and the search for the one that makes two things most informative."""

from collections.abc import Callable

import numpy as np

from grisea.image import Array, transform

# Takes 3 x N world points. Returns a mean score per point, and each point's 3 x N gradient.
Score = Callable[[Array], tuple[float, Array]]

# Parameters are in mm of movement at this distance from the centre, about a head's radius.
RADIUS_MM = 70.0


def rotation(vectors: Array) -> Array:
    """The 4 x 4 matrices that turn about ... x 3 vectors by their lengths in radians."""
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    cross = np.zeros((*vectors.shape[:-1], 4, 4))
    cross[..., (2, 0, 1), (1, 2, 0)], cross[..., (1, 2, 0), (2, 0, 1)] = vectors, -vectors
    turn = np.sinc(angle / np.pi) * cross + 0.5 * np.sinc(angle / (2 * np.pi)) ** 2 * cross @ cross
    return np.eye(4) + turn


def compose(parameters: Array) -> Array:
    """Shift x rotation x zoom x shear, from ... x up to 12 parameters in that order."""
    full = np.zeros((*parameters.shape[:-1], 12))
    full[..., : parameters.shape[-1]] = parameters
    shape = np.tile(np.eye(4), (*parameters.shape[:-1], 1, 1))
    shape[..., (0, 0, 1), (1, 2, 2)] = full[..., 9:] / RADIUS_MM
    shape[..., :3, :] *= np.exp(full[..., 6:9, None] / RADIUS_MM)
    matrices = rotation(full[..., 3:6] / RADIUS_MM) @ shape
    matrices[..., :3, 3] = full[..., :3]
    return matrices


def mutual_information(joint: Array) -> tuple[float, Array]:
    """The information in a joint histogram, and the share that a point in each cell adds.

    With a stack of histograms, it is the information within each, on average.
    """
    joint = joint / joint.sum() + 1e-12
    apart = joint.sum(-1, keepdims=True) * joint.sum(-2, keepdims=True)
    apart /= joint.sum((-2, -1), keepdims=True)
    joint += 1e-3 * apart  # so that an empty cell does not repel points without bound
    pointwise = np.log(joint / apart)
    return float((joint * pointwise).sum()), pointwise.astype(np.float32)


def maximize(
    score: Score,
    points: Array,
    place: Callable[[Array], Array],
    start: Array,
    tolerance_mm: float,
    stiffness: Array | float = 0.0,
    steps: int = 25,
) -> tuple[Array, float]:
    """The parameters whose matrix, `place(parameters)`, moves the points to the best score.

    BFGS, started from the outer products of the points' own gradients. `stiffness` pulls each
    parameter toward zero.
    """
    count = points.shape[1]
    homogeneous = np.vstack([points, np.ones(count, np.float32)])
    nudges = 1e-4 * np.eye(len(start) + 1, len(start), -1)

    def evaluate(parameters: Array) -> tuple[float, Array, Array, Array]:
        matrix, *nudged = place(parameters + nudges)
        value, pull = score(transform(matrix, points))
        chain = (np.array(nudged) - matrix)[:, :3].reshape(-1, 12) / 1e-4
        gradient = chain @ (pull @ homogeneous.T).ravel() / count - stiffness * parameters
        return value - 0.5 * np.sum(stiffness * parameters**2), gradient, pull, chain

    best = start
    value, gradient, pull, chain = evaluate(best)
    some = slice(None, None, max(count // 5000, 1))
    rows = chain @ (pull[:, None, some] * homogeneous[None, :, some]).reshape(12, -1)
    curvature = rows @ rows.T / rows.shape[1]
    curvature += np.eye(len(best)) * (stiffness + 1e-4 * curvature.trace() + 1e-12)
    for _ in range(steps):
        step = np.linalg.solve(curvature, gradient)
        step *= min(1, 0.2 * RADIUS_MM / (float(np.linalg.norm(step)) + 1e-12))
        while (trial := evaluate(best + step))[0] < value:
            step /= 3
            if np.linalg.norm(step) < tolerance_mm:
                return best, value
        change, expected = gradient - trial[1], curvature @ step
        if change @ step > 1e-14:
            curvature += np.outer(change, change) / (change @ step)
            curvature -= np.outer(expected, expected) / (expected @ step)
        best, (value, gradient, *_) = best + step, trial
        if np.linalg.norm(step) < tolerance_mm and change @ step >= 0.3 * expected @ step:
            break
    return best, value
