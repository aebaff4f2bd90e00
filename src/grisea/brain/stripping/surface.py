"""A closed surface around a point: a tessellated sphere, or a ring in a slice."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from grisea.image import Array
from grisea.parallel import kernel

SUBDIVISIONS = 4  # of an icosahedron, giving Smith's 2,562 vertices
RING_VERTICES = 84  # as far apart as the sphere's


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # N x 3, at distance 1 from the origin; a ring's last column is 0
    neighbors: Array  # N x 6 (or 2), anticlockwise from outside; -1 where there are only 5
    triangles: Array  # M x 3, anticlockwise from outside; a ring has none


@cache
def ring() -> Mesh:
    index = np.arange(RING_VERTICES)
    angles = 2 * np.pi * index / RING_VERTICES
    vertices = np.c_[np.cos(angles), np.sin(angles), np.zeros(RING_VERTICES)]
    return Mesh(vertices, np.c_[np.roll(index, 1), np.roll(index, -1)], np.empty((0, 3), int))


@cache
def sphere() -> Mesh:
    vertices, triangles = _icosahedron()
    for _ in range(SUBDIVISIONS):
        vertices, triangles = _subdivide(vertices, triangles)
    return Mesh(vertices, _neighbors(triangles), triangles)


def _icosahedron() -> tuple[Array, Array]:
    golden = (1 + 5**0.5) / 2
    corners = [(0, a, b * golden) for a in (-1, 1) for b in (-1, 1)]
    vertices = np.concatenate([np.roll(corners, turn, axis=1) for turn in range(3)])
    vertices /= np.hypot(1, golden)
    triples = np.array(list(combinations(range(12), 3)))
    adjacent = (vertices @ vertices.T > 0)[triples, np.roll(triples, 1, axis=1)]
    faces = triples[adjacent.all(axis=1)]
    return vertices, np.where(np.linalg.det(vertices[faces])[:, None] > 0, faces, faces[:, ::-1])


def _subdivide(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    sides = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1)).reshape(-1, 2)
    edges, which = np.unique(sides, axis=0, return_inverse=True)
    middles = vertices[edges].sum(axis=1)
    middles /= np.linalg.norm(middles, axis=1, keepdims=True)
    (a, b, c), (ab, bc, ca) = triangles.T, len(vertices) + which.reshape(-1, 3).T
    quarters = np.hstack([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]])
    return np.vstack([vertices, middles]), np.ascontiguousarray(quarters.T)


def _neighbors(triangles: Array) -> Array:
    following: dict[int, dict[int, int]] = {}
    for a, b, c in np.vstack([np.roll(triangles, turn, axis=1) for turn in range(3)]).tolist():
        following.setdefault(a, {})[b] = c
    neighbors = np.full((len(following), 6), -1)
    for vertex, after in following.items():
        neighbor = min(after)
        for place in range(len(after)):
            neighbors[vertex, place] = neighbor = after[neighbor]
    return neighbors


def enclosed(mesh: Mesh, vertices: Array, shape: tuple[int, ...]) -> Array:
    """The voxels whose centers lie inside the mesh, when it has these vertices (in voxels)."""
    if len(shape) == 2:
        return _within_ring(vertices, shape)
    crossings = np.zeros((*shape[:2], shape[2] + 1), np.int8)
    # An odd, tiny shift keeps columns of voxels off the edges between triangles.
    _cross(vertices[mesh.triangles] + [1e-6 * np.pi, 1e-6 * np.e, 0], crossings)
    return np.cumsum(crossings[..., :-1], axis=2, dtype=np.int8) > 0


def _within_ring(vertices: Array, shape: tuple[int, ...]) -> Array:
    """As the middle of a prism that stands on the ring."""
    low, high = (np.insert(vertices, 0, side, axis=1) for side in (-1, 1))
    index = np.arange(len(vertices))
    after = np.roll(index, -1)
    walls = np.r_[
        np.c_[index, after, after + len(index)],
        np.c_[index, after + len(index), index + len(index)],
    ]
    return enclosed(replace(ring(), triangles=walls), np.r_[low, high], (1, *shape))[0]


@kernel
def _cross(triangles: Array, crossings: Array) -> None:
    """Mark where each column of voxels enters (+1) and leaves (-1) the surface."""
    width, depth, height = crossings.shape
    for t in range(len(triangles)):
        ax, bx, cx = triangles[t, 0, 0], triangles[t, 1, 0], triangles[t, 2, 0]
        ay, by, cy = triangles[t, 0, 1], triangles[t, 1, 1], triangles[t, 2, 1]
        for x in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, width)):
            for y in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, depth)):
                a = (bx - x) * (cy - y) - (by - y) * (cx - x)
                b = (cx - x) * (ay - y) - (cy - y) * (ax - x)
                c = (ax - x) * (by - y) - (ay - y) * (bx - x)
                if min(a, b, c) > 0 or max(a, b, c) < 0:
                    z = a * triangles[t, 0, 2] + b * triangles[t, 1, 2] + c * triangles[t, 2, 2]
                    above = int(np.ceil(z / (a + b + c)))
                    crossings[x, y, min(max(above, 0), height - 1)] += 1 if a < 0 else -1
