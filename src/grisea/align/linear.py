"""Linear transforms, and the search for the one that makes two things most informative."""

from collections.abc import Callable

import numpy as np

from grisea.image import Array, transform, translation

# Takes 3 x N world points. Returns a mean score per point, and each point's 3 x N gradient.
Score = Callable[[Array], tuple[float, Array]]

# Parameters are in mm of movement at this distance from the centre, about a head's radius.
RADIUS_MM = 70.0


def rotation(vector: Array) -> Array:
    """The 4 x 4 matrix that turns about `vector` by its length in radians."""
    angle = np.linalg.norm(vector)
    x, y, z = vector
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += np.sinc(angle / np.pi) * cross
    matrix[:3, :3] += 0.5 * np.sinc(angle / (2 * np.pi)) ** 2 * cross @ cross
    return matrix


def compose(parameters: Array) -> Array:
    """Shift x rotation x zoom x shear, from up to 12 parameters in that order."""
    full = np.zeros(12)
    full[: len(parameters)] = parameters
    turn, zoom, shear = full[3:].reshape(3, 3) / RADIUS_MM
    shape = np.eye(4)
    shape[(0, 0, 1), (1, 2, 2)] = shear
    return translation(full[:3]) @ rotation(turn) @ np.diag([*np.exp(zoom), 1]) @ shape


def mutual_information(joint: Array) -> tuple[float, Array]:
    """The information in a joint histogram, and the share that a point in each cell adds."""
    joint = joint / joint.sum()
    joint = joint + 1e-3 * np.outer(joint.sum(1), joint.sum(0)) + 1e-12
    pointwise = np.log(joint / np.outer(joint.sum(1), joint.sum(0)))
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

    def evaluate(parameters: Array) -> tuple[float, Array, Array, Array]:
        matrix = place(parameters)
        value, pull = score(transform(matrix, points))
        nudged = [place(parameters + 1e-4 * unit) for unit in np.eye(len(parameters))]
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
