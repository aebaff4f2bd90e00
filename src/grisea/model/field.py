"""Smooth fields on a lattice, as sums of separable cosines. The bias and the warp are both one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grisea.filters.smooth import along_axes
from grisea.image import Array, Image
from grisea.parallel import together

CG_STEPS = 6


@dataclass(frozen=True, eq=False)
class SmoothField:
    coefficients: Array  # components x cosines along each of the three axes
    bases: tuple[Array, ...]  # per axis, lattice points x cosines; orthonormal
    frequency_squared: Array  # of each product of cosines, in radians per mm

    @classmethod
    def zero(cls, components: int, lattice: Image, wavelength_mm: float) -> "SmoothField":
        """A flat field that can take on waves down to `wavelength_mm`."""
        bases, squared = [], np.zeros(())
        for length, spacing_mm in zip(lattice.shape, lattice.voxel_mm, strict=True):
            orders = np.arange(min(int(2 * length * spacing_mm / wavelength_mm) + 1, length))
            bases.append(_cosines(length, len(orders)))
            squared = np.add.outer(squared, (np.pi * orders / (length * spacing_mm)) ** 2)
        coefficients = np.zeros((components, *squared.shape), np.float32)
        return cls(coefficients, tuple(bases), squared.astype(np.float32))

    @classmethod
    def in_slices(
        cls, components: int, lattice: Image, wavelength_mm: float, coherence_mm: float
    ) -> "SmoothField":
        """For a stack of slices: each has a mean of its own, and waves much like its neighbours'.

        A wave counts as shorter if it changes within `coherence_mm` along the stack.
        """
        plane = cls.zero(components, Image(lattice.data[..., :1], lattice.affine), wavelength_mm)
        count = lattice.shape[2]
        change = 2 * np.sin(np.pi / 2 * np.arange(count) / count) / lattice.voxel_mm[2]
        squared = plane.frequency_squared * np.hypot(1, coherence_mm * change).astype(np.float32)
        squared[0, 0] = 0.1 * squared[1, 0, 0]  # enough to hold a slice that has no data
        bases = (*plane.bases[:2], _cosines(count, count))
        return cls(np.zeros((components, *squared.shape), np.float32), bases, squared)

    @classmethod
    def of(cls, coefficients: Array, shape: Iterable[int], squared: Array) -> "SmoothField":
        return cls(coefficients, tuple(map(_cosines, shape, squared.shape)), squared)

    def on(self, shape: tuple[int, ...]) -> "SmoothField":
        """The same field, on a lattice that divides the same box into `shape` cells."""
        growth = float(np.prod(shape) / np.prod([len(basis) for basis in self.bases]))
        return self.of(self.coefficients * growth**0.5, shape, self.frequency_squared)

    @cached_property
    def values(self) -> Array:
        """Components x the lattice's shape."""
        return along_axes(self.coefficients, self.bases)

    def at(self, nodes: Array) -> Array:
        """Components x N, at flat indices into the lattice."""
        return self.values.reshape(len(self.values), -1).take(nodes, 1)

    def moved(self, step: Array) -> "SmoothField":
        return replace(self, coefficients=self.coefficients + step)

    def energy(self, penalty: Array) -> float:
        return 0.5 * float(np.sum(penalty * self.coefficients**2, dtype=float))

    def newton_step(self, nodes: Array, gradient: Array, curvature: Array, penalty: Array) -> Array:
        """The Gauss-Newton change of coefficients that raises a log-likelihood less the energy.

        `gradient` and `curvature` are components x N, at `nodes`. The normal equations are solved
        by preconditioned conjugate gradients, so that no points x cosines matrix is ever built.
        """
        # The curvature is pooled into cells that just resolve the shortest wave.
        pools = [_pooling(*basis.shape) for basis in self.bases]
        bases = [p @ b / p.sum(1, keepdims=True) for p, b in zip(pools, self.bases, strict=True)]
        transposed = [basis.T for basis in bases]
        residual, weight = together(
            lambda: along_axes(self._dense(nodes, gradient), [basis.T for basis in self.bases]),
            lambda: along_axes(self._dense(nodes, curvature), pools),
        )
        residual -= penalty * self.coefficients
        diagonal = along_axes(weight, [basis**2 for basis in transposed]) + penalty + 1e-12
        step, direction = np.zeros_like(residual), np.zeros_like(residual)
        previous: Array = np.ones(1, np.float32)
        for _ in range(CG_STEPS):
            scaled = residual / diagonal
            size = _dot(residual, scaled)
            direction, previous = scaled + size / previous * direction, size
            image = along_axes(weight * along_axes(direction, bases), transposed)
            image += penalty * direction
            length = size / _dot(direction, image)
            step += length * direction
            residual -= length * image
        return step

    def _dense(self, nodes: Array, values: Array) -> Array:
        dense = np.zeros((len(values), *map(len, self.bases)), np.float32)
        for component, sparse in zip(dense, values, strict=True):
            component.ravel()[nodes] = sparse
        return dense


def _cosines(length: int, count: int) -> Array:
    basis = np.cos(np.pi / length * np.outer(np.arange(length) + 0.5, np.arange(count)))
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def _pooling(length: int, cosines: int) -> Array:
    cells = np.arange(length) // max(int(length / (1.4 * cosines)), 1)
    return (cells == np.arange(cells[-1] + 1)[:, None]).astype(np.float32)


def _dot(a: Array, b: Array) -> Array:
    """For each component, whose equations are its own."""
    return np.sum(a * b, (1, 2, 3), keepdims=True) + np.float32(1e-30)
