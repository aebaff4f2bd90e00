"""Derive the bundled atlas from the ICBM152 2009a maps that the nilearn wheel ships.

    pip install nilearn scikit-image && python scripts/build_atlas.py

Every region is drawn here from coordinates on the template; no labelled scan is used.
"""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.ndimage import distance_transform_edt as distance
from scipy.ndimage import gaussian_filter as smooth
from scipy.special import expit
from skimage.segmentation import watershed

from grisea.brain.atlas import ATLAS_FILE, FULL, Region, Tissue, Zone
from grisea.brain.classify import ramp
from grisea.image import Array, Image, translation

SOURCE = "datasets/data/mni_icbm152_{}_tal_nlin_sym_09a_converted.nii.gz"
SPACING_MM = 2
PADDING = ((8, 8), (4, 4), (30, 0))  # voxels, to hold the scalp and the top of the neck

# Ellipsoids on the right side, mirrored: centre, radii, and turn about the vertical in degrees.
NUCLEI = [
    ((11.5, -18.5, 7), (10.5, 17.5, 10), 22),  # thalamus
    ((25.5, 0, 2), (7.5, 20, 12.5), 20),  # putamen
]
PALE = [
    ((19.5, -4, -1), (5, 12, 6.5), 32),  # pallidum
    ((12, -19, 5), (10.5, 17, 10), 22),  # all the thalamus
    ((8, -17, -7), (10, 11, 7), 0),  # subthalamus, red nucleus and substantia nigra
]
ORBIT = [((31, 52, -36), (18, 28, 17), -15)]
VENTRICLE_SEEDS = [(8, 10, 12), (11, -10, 23), (25, -42, 14)]
STEM = [
    ((0, -21, -12), (19, 14, 10), 0),  # midbrain
    ((0, -28, -32), (19, 16, 19), 0),  # pons
    ((0, -40, -56), (11, 11, 20), 0),  # medulla
    ((0, -46, -80), (9, 9, 25), 0),  # top of the cord
    ((16, -46, -36), (9, 19, 8), 5),  # cerebellar peduncle and core
]
# Well inside the cerebellum. The template's dark tentorium bounds it within this distance.
CEREBELLUM, TENTORIUM_MM = [((23, -64, -38), (24, 23, 15), 0), ((0, -56, -22), (14, 12, 16), 0)], 12
MIDBRAIN_TOP_MM = -6
HORNS = [
    ((21, -68, 4), (4, 14, 4), -15),
    ((32, -20, -14), (6, 21, 9), -12),
    ((31, -38, 0), (8, 11, 12), 0),
]
# The horns are too thin to show in the template's maps. A ventricle can grow this far.
VENTRICLE_REACH_MM = 12


def load(name: str) -> Image:
    image = nib.load(files("nilearn") / SOURCE.format(name))
    data = image.get_fdata(dtype=np.float32)
    affine = image.affine @ translation([-low for low, _ in PADDING])
    return Image(np.pad(data / data.max(), PADDING), affine)


def region(world: Array, ellipsoids: Sequence[tuple[Any, Any, float]]) -> Array:
    """A soft union of ellipsoids."""
    shares = []
    for center, radii, degrees in ellipsoids:
        x, y, z = np.abs(world[0]) - center[0], world[1] - center[1], world[2] - center[2]
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        local = np.array([cos * x + sin * y, cos * y - sin * x, z])
        reach = np.linalg.norm(local / np.reshape(radii, (3, 1, 1, 1)), axis=0)
        shares.append(expit((1 - reach) * min(radii) / 0.6))
    return np.max(shares, 0)


def beyond_dura_mm(brain: Array) -> Array:
    """Signed distance from the template's mask with its dents bridged, as by the skull."""
    closed = distance(np.pad(distance(~brain) <= 10, 1, "edge"))[1:-1, 1:-1, 1:-1] > 10
    return smooth(distance(~closed) - distance(closed), 1.5)


def from_ventricles_mm(world: Array, csf: Array) -> Array:
    pools, _ = ndimage.label(ndimage.binary_erosion((csf > 0.6) & (abs(world[0]) > 3)))
    seeds = np.array([(side * x, y, z) for x, y, z in VENTRICLE_SEEDS for side in (-1, 1)])
    seeded = pools[tuple((seeds - world[:, 0, 0, 0]).astype(int).T)]
    return distance(~np.isin(pools, np.setdiff1d(seeded, 0)))


def inner_maps(world: Array, inside: Array, gm: Array, wm: Array) -> dict[int, Array]:
    tissue = np.minimum(gm + wm, 1)
    nuclei = 0.9 * region(world, NUCLEI) * ramp(gm, 0.25, 0.45)
    pale = region(world, PALE) * (0.9 - nuclei) * ramp(wm, 0.2, 0.4)
    stem = region(world, STEM) * (0.9 - nuclei - pale) * ramp(wm, 0.02, 0.2)
    rest = 1 - nuclei - pale - stem
    near_mm = from_ventricles_mm(world, inside - tissue)
    ventricle = expit((4 - near_mm) / 0.7)

    # The template's own partial volume lines the ventricles with a film of false grey matter.
    ball = np.linalg.norm(np.indices((5, 5, 5)) - 2, axis=0) <= 2.5
    film = (gm - ndimage.grey_opening(gm, footprint=ball)) * expit((6 - near_mm) / 0.7)
    gm, wm, tissue = gm - film, wm + film / 2, tissue - film / 2
    return {
        Tissue.CSF: (inside - tissue) * (1 - ventricle),
        Tissue.VENTRICLE: (inside - tissue) * ventricle,
        Tissue.GM: gm * rest,
        Tissue.WM: wm * rest,
        Tissue.NUCLEI: tissue * nuclei,
        Tissue.PALE: tissue * pale,
        Tissue.STEM: tissue * stem,
    }


def outer_maps(world: Array, outside: Array, out_mm: Array) -> dict[int, Array]:
    """Above a plane from the brow to the nape, skull, scalp and air follow in turn.

    Below it lie the face and the neck, which the template does not show.
    """
    vault = expit((world[2] - (-28 + 0.33 * world[1])) / 6)
    orbit = 0.9 * outside * region(world, ORBIT) * expit(out_mm - 3)
    outside = outside - orbit
    return {
        Tissue.ORBIT: orbit,
        Tissue.SKULL: outside * expit((8.5 - out_mm) / 1.5) * (0.6 + 0.4 * vault),
        Tissue.AIR: outside * expit((out_mm - 16) / 2.5) * (0.4 + 0.6 * vault),
    }


def zones(maps: dict[int, Array], outside: Array) -> dict[int, Array]:
    gray = smooth(maps[Tissue.GM] + maps[Tissue.NUCLEI] + maps[Tissue.PALE], 2)
    surface = smooth(maps[Tissue.CSF] + maps[Tissue.STEM] + outside, 3)
    return {
        Zone.DEEP: ramp(gray, 0.2, 0.1) * ramp(surface, 0.2, 0.1),
        Zone.NEAR_VENTRICLE: ramp(smooth(maps[Tissue.VENTRICLE], 6), 0, 0.05),
    }


def regions(world: Array, t1: Array, maps: dict[int, Array]) -> Array:
    stem = (region(world, STEM) > 0.5) & (world[2] < MIDBRAIN_TOP_MM)
    cerebellum = region(world, CEREBELLUM) > 0.5
    below = world[2] < -32 + 0.3 * np.minimum(world[1] + 70, 0)
    below &= world[1] < -28
    near = (distance(~cerebellum) < TENTORIUM_MM) | (distance(~stem) < 4) | below
    seeds = np.select([stem | cerebellum, ~near | (world[2] > 2)], [2, 1])
    seeds[(world[2] >= MIDBRAIN_TOP_MM) & (world[1] > -36)] = 1
    hindbrain = watershed(-smooth(t1, 1), seeds) == 2

    # Nearer to a lateral ventricle than to any other CSF, so that large ones still lie within it.
    ventricle = (maps[Tissue.VENTRICLE] > 0.4) | (region(world, HORNS) > 0.5)
    away_mm = distance(~ventricle)
    other = (maps[Tissue.CSF] > 0.35) & (away_mm > 3)
    lateral = away_mm < np.minimum(distance(~other), VENTRICLE_REACH_MM)
    return np.select([hindbrain, lateral], [Region.HINDBRAIN, Region.VENTRICLE]).astype(np.uint8)


def build() -> None:
    t1 = load("t1")
    brain, gm, wm = t1.data > 0, load("gm").data, load("wm").data
    world = np.indices(t1.shape, np.float32) + t1.affine[:3, 3, None, None, None]
    lowest = np.flatnonzero(brain.any((0, 1)))[0] + 2
    for volume in (brain, gm, wm):  # the cord runs on below the template
        volume[..., :lowest] = volume[..., lowest, None]
    gm, wm = (smooth(brain.astype(np.float32), 1) ** 0.3 * share for share in (gm, wm))
    gm = np.where(wm > 0.9, 0, gm)

    out_mm = beyond_dura_mm(brain)
    inside = np.maximum(expit(2 - out_mm), np.minimum(gm + wm, 1))  # the mask is 2 mm too tight
    maps = inner_maps(world, inside, gm, wm) | outer_maps(world, 1 - inside, out_mm)
    maps[Tissue.SCALP] = np.maximum(1 - sum(maps.values()), 0)
    maps = {key: smooth(share, 0.7) for key, share in maps.items()}
    maps |= zones(maps, 1 - inside)
    maps[Tissue.LESION] = 0.1 * maps[Tissue.WM] * maps[Zone.DEEP]
    maps[Tissue.WM] -= maps[Tissue.LESION]

    stack = np.stack([maps[key][(np.s_[::SPACING_MM],) * 3] for key in sorted(maps)], -1)
    np.savez_compressed(
        ATLAS_FILE,
        maps=np.rint(FULL * np.clip(stack, 0, 1)).astype(np.uint8),
        regions=regions(world, t1.data, maps)[(np.s_[::SPACING_MM],) * 3],
        affine=t1.affine @ np.diag([SPACING_MM] * 3 + [1]),
    )


if __name__ == "__main__":
    build()
