"""Sizes of the parts of the brain that are drawn on the atlas, and of its two sides."""

import numpy as np

from grisea.brain.atlas import Region, load_regions
from grisea.image import Array, transform
from grisea.parallel import each

RIGHT = len(Region)  # added to the code of a voxel on the right


def region_codes(points: Array) -> Array:
    """At 3 x N points of the atlas's world."""
    regions = load_regions()
    voxels = (transform(np.linalg.inv(regions.affine), points) + np.float32(0.5)).astype(np.int32)
    codes = regions.data.ravel()[np.ravel_multi_index(tuple(voxels), regions.shape, "clip")]
    return codes + np.uint8(RIGHT) * (points[0] > 0)


def in_region(codes: Array, region: Region) -> Array:
    """On either side."""
    return codes % RIGHT == region.value


def regional_sums(codes: Array, shares: Array) -> Array:
    """CSF, GM and WM x left and right x regions."""
    bins = codes.astype(np.intp)
    return np.reshape(each(lambda row: np.bincount(bins, row, 2 * RIGHT), shares), (3, 2, RIGHT))


def regional_sizes(sums: Array, oriented: bool) -> dict[str, float | None]:
    csf, gm, wm = sums
    ventricles, hindbrain = csf[:, Region.VENTRICLE], (gm + wm)[:, Region.HINDBRAIN]
    pairs = {"GM": gm.sum(1), "WM": wm.sum(1), "CSF": csf.sum(1), "lateral_ventricle": ventricles}
    return {
        **{
            f"{name}_{side}": float(size) if oriented else None
            for name, pair in pairs.items()
            for side, size in zip(("left", "right"), pair, strict=True)
        },
        "lateral_ventricles": float(ventricles.sum()),
        "cerebellum_brainstem": float(hindbrain.sum()),
    }
