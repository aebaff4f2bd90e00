"""A Markov random field on the voxel grid, solved by mean-field passes."""

import numpy as np

from grisea.filters.fastmath import exp
from grisea.image import Array
from grisea.parallel import in_blocks, kernel

F = np.float32


def relax(evidence: Array, clash: Array, voxel_mm: Array, passes: int) -> Array:
    """Posteriors, from labels x X x Y x Z `evidence` (prior times likelihood).

    `clash[a, b]` is the cost in nats of label a beside label b, 1 mm away. A neighbour further
    off counts for less. Even planes are updated, then odd ones, so threads never meet.
    """
    closeness = np.minimum(1 / voxel_mm, 1).astype(F)
    belief = np.empty_like(evidence)

    def normalize(start: int, stop: int) -> None:
        slab = evidence[:, start:stop]
        np.divide(slab, slab.sum(0), out=belief[:, start:stop])

    in_blocks(normalize, evidence.shape[1], 4)
    for parity in (0, 1) * passes:
        arguments = parity, evidence, clash.astype(F), closeness, belief
        in_blocks(_update, evidence.shape[1], 16, *arguments)
    return belief


@kernel
def _update(
    start: int, stop: int, parity: int, evidence: Array, clash: Array, closeness: Array, out: Array
) -> None:
    labels, width, depth, height = evidence.shape
    around, cost, total = np.empty((labels, height), F), np.empty(height, F), np.empty(height, F)
    across, along, up = closeness[0], closeness[1], closeness[2]
    for x in range(start + parity, stop, 2):
        for y in range(depth):
            for a in range(labels):
                left, right = out[a, max(x - 1, 0), y], out[a, min(x + 1, width - 1), y]
                back, front = out[a, x, max(y - 1, 0)], out[a, x, min(y + 1, depth - 1)]
                line, near = out[a, x, y], around[a]
                for z in range(height):
                    near[z] = across * (left[z] + right[z]) + along * (back[z] + front[z])
                above, near_above = line[1:], near[1:]
                for z in range(height - 1):
                    near[z] += up * above[z]
                for z in range(height - 1):
                    near_above[z] += up * line[z]
            total[:] = 0
            for a in range(labels):
                cost[:] = 0
                for b in range(labels):
                    price, near = clash[a, b], around[b]
                    for z in range(height):
                        cost[z] += price * near[z]
                given, result = evidence[a, x, y], out[a, x, y]
                for z in range(height):
                    result[z] = given[z] * exp(-cost[z])
                    total[z] += result[z]
            for a in range(labels):
                result = out[a, x, y]
                for z in range(height):
                    result[z] /= total[z]
