"""How well a segmentation matches a reference."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from grisea.errors import InputError
from grisea.image import Array
from grisea.parallel import each

from .pairs import on_one_grid

Name = TypeVar("Name")


@dataclass(frozen=True)
class Overlap:
    """`ppv` and `hausdorff95_mm` are NaN if nothing was found."""

    dice: float
    tpf: float  # the share of the reference that was found
    ppv: float  # the share of the result that is right
    volume_error_percent: float  # positive if the result is larger than the reference
    hausdorff95_mm: float


def overlap(result: ArrayLike, reference: ArrayLike, voxel_mm: ArrayLike = 1.0) -> Overlap:
    """Score one mask against another, which must not be empty."""
    result, reference = _masks(result, reference)
    found, true, both = (int(np.count_nonzero(m)) for m in (result, reference, result & reference))
    if not true:
        raise InputError("The reference mask is empty, so there is nothing to score against.")
    return Overlap(
        dice=2 * both / (found + true),
        tpf=both / true,
        ppv=both / found if found else math.nan,
        volume_error_percent=100 * (found / true - 1),
        hausdorff95_mm=hausdorff95_mm(result, reference, voxel_mm),
    )


def overlap_by_class(
    result: ArrayLike,
    reference: ArrayLike,
    voxel_mm: ArrayLike = 1.0,
    classes: Mapping[Name, tuple[ArrayLike, ArrayLike]] | None = None,
) -> dict[Name, Overlap]:
    """Score two label maps. A class that the reference lacks is left out.

    `classes` gives each name its codes in the result and in the reference, as in
    `{"WM": ([2, 7], 3)}`. Without it, each nonzero code of the reference is scored against itself.
    """
    result, reference = on_one_grid(result, reference)
    if classes is None:
        classes = {code: (code, code) for code in np.unique(reference).tolist() if code}
    return {
        name: overlap(np.isin(result, ours), truth, voxel_mm)
        for name, (ours, theirs) in classes.items()
        if (truth := np.isin(reference, theirs)).any()
    }


def hausdorff95_mm(first: ArrayLike, second: ArrayLike, voxel_mm: ArrayLike = 1.0) -> float:
    """The 95th percentile of the distance from one mask's surface to the other's, the worse way.

    It is NaN if either mask is empty.
    """
    first, second = _masks(first, second)
    if not (first.any() and second.any()):
        return math.nan
    sizes = np.asarray(voxel_mm, float)
    if sizes.shape not in ((), (first.ndim,)) or not np.all(sizes > 0):
        raise InputError(f"voxel_mm must be 1 or {first.ndim} positive sizes, not {sizes}.")
    a, b = _surface(first), _surface(second)
    return max(each(lambda way: _directed95_mm(way[0], way[1], sizes), [(a, b), (b, a)]))


def _directed95_mm(origins: Array, targets: Array, sizes: Array) -> float:
    from scipy.spatial import KDTree

    tree = KDTree(np.argwhere(targets) * sizes, 32, compact_nodes=False, balanced_tree=False)
    apart = tree.query(np.argwhere(origins > targets) * sizes)[0]
    return float(np.percentile(np.pad(apart, (0, int(np.sum(origins & targets)))), 95))


def _masks(first: ArrayLike, second: ArrayLike) -> tuple[Array, Array]:
    return on_one_grid(np.asarray(first, bool), np.asarray(second, bool))


def _surface(mask: Array) -> Array:
    """The voxels with a face on the outside. A single slice has an outline, not two faces."""
    from scipy import ndimage

    flat = np.atleast_1d(mask.squeeze())
    return (flat & ~ndimage.binary_erosion(flat)).reshape(mask.shape)
