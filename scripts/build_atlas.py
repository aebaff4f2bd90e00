"""Derive the bundled atlas from the ICBM152 2009a maps that the nilearn wheel ships.

    pip install nilearn && python scripts/build_atlas.py

Every region is drawn here from coordinates on the template; no labelled scan is used.
"""

from importlib.resources import files

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.ndimage import gaussian_filter as smooth
from scipy.special import expit

from grisea.brain.atlas import ATLAS_FILE, FULL, Tissue, Zone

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
VENTRICLE_SEEDS = [(8, 10, 12), (11, -10, 23), (25, -42, 14)]
STEM = [
    ((0, -21, -12), (19, 14, 10), 0),  # midbrain
    ((0, -28, -32), (19, 16, 19), 0),  # pons
    ((0, -40, -56), (11, 11, 20), 0),  # medulla
    ((0, -46, -80), (9, 9, 25), 0),  # top of the cord
    ((16, -46, -36), (9, 19, 8), 5),  # cerebellar peduncle and core
]


def load(name):
    image = nib.load(files("nilearn") / SOURCE.format(name))
    data = image.get_fdata(dtype=np.float32)
    affine = image.affine @ nib.affines.from_matvec(np.eye(3), [-low for low, _ in PADDING])
    return np.pad(data / data.max(), PADDING), affine


def region(world, ellipsoids):
    """A soft union of ellipsoids."""
    shares = []
    for center, radii, degrees in ellipsoids:
        x, y, z = np.abs(world[0]) - center[0], world[1] - center[1], world[2] - center[2]
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        local = cos * x + sin * y, cos * y - sin * x, z
        reach = np.sqrt(
            sum((axis / radius) ** 2 for axis, radius in zip(local, radii, strict=True))
        )
        shares.append(expit((1 - reach) * min(radii) / 0.6))
    return np.max(shares, 0)


def ball(radius):
    offsets = np.indices((2 * int(radius) + 1,) * 3) - int(radius)
    return np.linalg.norm(offsets, axis=0) <= radius


def ramp(values, low, high):
    return np.clip((values - low) / (high - low), 0, 1)


def build():
    (t1, affine), (gm, _), (wm, _) = load("t1"), load("gm"), load("wm")
    world = np.indices(t1.shape, np.float32) + affine[:3, 3, None, None, None]
    brain = t1 > 0
    lowest = np.flatnonzero(brain.any((0, 1)))[0] + 2
    for volume in (brain, gm, wm):  # the cord runs on below the template
        volume[..., :lowest] = volume[..., lowest, None]

    # The template's mask is tight. The skull's inner face bridges its dents, a little further out.
    outside_mm = ndimage.distance_transform_edt(~brain)
    closed = (
        ndimage.distance_transform_edt(np.pad(outside_mm <= 10, 1, "edge"))[1:-1, 1:-1, 1:-1] > 10
    )
    outside_mm = ndimage.distance_transform_edt(~closed) - ndimage.distance_transform_edt(closed)
    outside_mm = smooth(outside_mm, 1.5)
    inside = expit((2.0 - outside_mm) / 1.0)
    gm, wm = (smooth(np.float32(brain), 1) ** 0.3 * m for m in (gm, wm))
    gm = np.where(wm > 0.9, 0, gm)
    tissue = np.minimum(gm + wm, 1)
    inside = np.maximum(inside, tissue)

    nuclei = 0.9 * region(world, NUCLEI) * ramp(gm, 0.25, 0.45)
    pale = region(world, PALE) * (0.9 - nuclei) * ramp(wm, 0.2, 0.4)
    stem = region(world, STEM) * (0.9 - nuclei - pale) * ramp(wm, 0.02, 0.2)
    rest = 1 - nuclei - pale - stem

    pools, _ = ndimage.label(ndimage.binary_erosion((inside - tissue > 0.6) & (abs(world[0]) > 3)))
    seeds = np.array([(side * x, y, z) for x, y, z in VENTRICLE_SEEDS for side in (-1, 1)])
    lateral = np.isin(pools, np.setdiff1d(pools[tuple((seeds - affine[:3, 3]).astype(int).T)], 0))
    from_ventricle_mm = ndimage.distance_transform_edt(~lateral)
    ventricle = expit((4 - from_ventricle_mm) / 0.7)

    # The template's own partial volume lines the ventricles with a film of false grey matter.
    film = (gm - ndimage.grey_opening(gm, footprint=ball(2.5))) * expit(
        (6 - from_ventricle_mm) / 0.7
    )
    gm, wm, tissue = gm - film, wm + film / 2, tissue - film / 2

    # Above a plane from the brow to the nape, skull, scalp and air follow in turn.
    # Below it lie the face and the neck, which the template does not show.
    vault = expit((world[2] - (-28 + 0.33 * world[1])) / 6)
    beyond_skull, beyond_scalp = expit((outside_mm - 8.5) / 1.5), expit((outside_mm - 16) / 2.5)
    outer = 1 - inside
    maps = {
        Tissue.CSF: (inside - tissue) * (1 - ventricle),
        Tissue.VENTRICLE: (inside - tissue) * ventricle,
        Tissue.GM: gm * rest,
        Tissue.WM: wm * rest,
        Tissue.NUCLEI: tissue * nuclei,
        Tissue.PALE: tissue * pale,
        Tissue.STEM: tissue * stem,
        Tissue.SKULL: outer * (1 - beyond_skull) * (0.6 + 0.4 * vault),
        Tissue.AIR: outer * beyond_scalp * (0.4 + 0.6 * vault),
    }
    maps[Tissue.SCALP] = np.maximum(1 - sum(maps.values()), 0)
    maps = {key: smooth(share, 0.7) for key, share in maps.items()}

    gray = smooth(maps[Tissue.GM] + maps[Tissue.NUCLEI] + maps[Tissue.PALE], 2)
    surface = smooth(maps[Tissue.CSF] + maps[Tissue.STEM] + outer, 3)
    maps[Zone.DEEP] = ramp(gray, 0.2, 0.1) * ramp(surface, 0.2, 0.1)
    maps[Tissue.LESION] = 0.1 * maps[Tissue.WM] * maps[Zone.DEEP]
    maps[Tissue.WM] -= maps[Tissue.LESION]
    maps[Zone.NEAR_VENTRICLE] = ramp(smooth(maps[Tissue.VENTRICLE], 6), 0, 0.05)

    stack = np.stack(
        [maps[key][::SPACING_MM, ::SPACING_MM, ::SPACING_MM] for key in sorted(maps)], -1
    )
    np.savez_compressed(
        ATLAS_FILE,
        maps=np.rint(FULL * np.clip(stack, 0, 1)).astype(np.uint8),
        affine=affine @ np.diag([SPACING_MM] * 3 + [1]),
    )


if __name__ == "__main__":
    build()
