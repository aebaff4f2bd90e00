"""The bundled atlas: where each class of the head lies, in ICBM152 space."""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from grisea.filters.smooth import blur
from grisea.image import Image, all_indices, transform, translation
from grisea.model.template import Template

ATLAS_FILE = Path(__file__).with_name("data") / "atlas.npz"


class Tissue(IntEnum):
    """The atlas's first maps, which sum to one."""

    CSF = 0
    GM = 1
    WM = 2
    NUCLEI = 3  # thalamus and putamen: grey matter that is paler than cortex on T1
    STEM = 4  # brainstem and the cerebellum's core: white matter that looks partly grey
    VENTRICLE = 5  # the lateral ventricles: CSF with no skull, dura or vessels in it
    PALE = 6  # pallidum, lateral thalamus and subthalamus: grey matter that looks nearly white
    LESION = 7  # a share of the deep white matter, which may have any intensity
    SKULL = 8
    SCALP = 9  # with the face and the neck
    AIR = 10
    ORBIT = 11  # the eye and its fat, which can look like CSF and cortex


class Zone(IntEnum):
    """Its other maps."""

    DEEP = len(Tissue)  # white matter and ventricles, away from any grey matter
    NEAR_VENTRICLE = len(Tissue) + 1  # where a large ventricle could reach


class Region(IntEnum):
    """The parts that are measured on their own. Each takes in the CSF around it."""

    CEREBRUM = 0
    HINDBRAIN = 1  # cerebellum and brainstem
    VENTRICLE = 2  # where any CSF belongs to a lateral ventricle


INSIDE = slice(Tissue.SKULL)
AROUND = slice(Tissue.SKULL, Tissue.ORBIT)  # what is outside and holds no fluid
FULL = 255  # the stored value of a map that is 1

# Floors, so that the intensities can overrule the atlas: any tissue may lie anywhere in the skull,
# a ventricle anywhere near one, and a lesion in any white matter.
FLOOR, VENTRICLE_FLOOR, LESION_FLOOR = 0.01, 0.03, 0.03
# The fit looks at voxels this far apart, over this box of the atlas's world.
LATTICE_MM = 3.0
LATTICE_FROM_MM, LATTICE_TO_MM = np.array([-90, -123, -87]), np.array([90, 93, 99])


@cache
def load_atlas() -> Template:
    with np.load(ATLAS_FILE) as stored:
        maps = Image(stored["maps"], stored["affine"])
    to_priors = np.eye(len(Tissue), len(Tissue) + len(Zone), dtype=np.float32)
    to_priors[:, : len(Tissue)] += 1e-8
    for tissue in (Tissue.CSF, Tissue.GM, Tissue.WM, Tissue.SKULL, Tissue.SCALP, Tissue.AIR):
        to_priors[tissue, : len(Tissue)] += 1e-4
    to_priors[[Tissue.CSF, Tissue.GM, Tissue.WM], INSIDE] += FLOOR
    to_priors[Tissue.LESION, Tissue.WM] += LESION_FLOOR
    to_priors /= np.maximum(to_priors.sum(0), 1)
    to_priors[Tissue.VENTRICLE, Zone.NEAR_VENTRICLE] = VENTRICLE_FLOOR
    return Template(maps, to_priors / FULL)


@cache
def load_regions() -> Image:
    with np.load(ATLAS_FILE) as stored:
        return Image(stored["regions"], stored["affine"])


@cache
def intracranial() -> Image:
    """The chance of being inside the skull, on the fit's lattice."""
    shape = tuple(((LATTICE_TO_MM - LATTICE_FROM_MM) / LATTICE_MM).astype(int) + 1)
    affine = translation(LATTICE_FROM_MM) @ np.diag([LATTICE_MM] * 3 + [1])
    nodes = transform(affine, all_indices(shape))
    return Image(load_atlas().maps_at(nodes)[INSIDE].sum(0).reshape(shape) / FULL, affine)


@cache
def near_skull(reach_mm: float) -> Image:
    """On the fit's lattice: inside the skull, or up to `reach_mm` outside it."""
    inside = intracranial()
    two_sigma_tail = 0.0228
    return Image(blur(inside.data, reach_mm / 2 / inside.voxel_mm) > two_sigma_tail, inside.affine)
