"""A slice's brain, tumour included, and its line of symmetry."""

from dataclasses import replace

import numpy as np

from grisea.brain.background import measured
from grisea.brain.classical.anatomy import RIM_MM
from grisea.brain.classical.checks import MIN_VOXELS, NO_MASS, is_massive
from grisea.brain.classical.locate import of_slice
from grisea.brain.head import NO_HEAD
from grisea.brain.stripping.balls import dilate, erode
from grisea.brain.stripping.cavity import cavity
from grisea.brain.stripping.head import Head, survey
from grisea.brain.stripping.morphology import morphology
from grisea.brain.stripping.scalp import SCALP, bare, under_skin_mm
from grisea.errors import InputError
from grisea.filters.regions import fill_holes
from grisea.filters.smooth import flattened
from grisea.image import Array, Image, translation

from .mirror import Mirror, find_mirror
from .view import View, view_of

CLEAREST = ("flair", "t1c", "t1", "t2", "pd", "t2star")  # from the best at showing the skull
LEAST_COVERED = 0.1  # of the brain, by any sequence
FADING_MM = 3.0  # beyond this margin around the head is only noise
BONE = 0.04  # the share of a neck that is dark, at least
SHADING_MM = 40.0  # wider than a tumour
PLAINLY_SYMMETRIC = 0.6  # then what is brain on one side is taken for brain on the other


def at_1mm(image: Image, head: Head) -> Image:
    """From the grid of `head`'s image to its working grid. A masked edge stays sharp."""
    plane = np.array(image.shape) > 1
    steps, shape = np.ones(3), np.ones(3, int)
    steps[plane], shape[plane] = 1 / head.voxel_mm, head.data.shape
    data = head.data if image is head.image else head.on_working_grid(image.data)
    missing = None if image.missing is None else head.on_working_grid(image.missing) > 0
    nearest = [(np.arange(0.5, n) * step).astype(int) for n, step in zip(shape, steps, strict=True)]
    blank = image.data[np.ix_(*map(np.minimum, nearest, np.array(image.shape) - 1))].squeeze() == 0
    data = np.where(blank if missing is None else blank | missing, np.float32(0), data)
    affine = image.affine @ translation((steps - 1) / 2) @ np.diag([*steps, 1])
    return Image(data.reshape(shape), affine, None if missing is None else missing.reshape(shape))


def find_brain(images: dict[str, Image], oriented: bool, mask: Image | None) -> View:
    """`images` are at 1 mm. The clearest of those that cover most is stripped, and comes first."""
    order = sorted(images, key=lambda n: (-round(measured(images[n]).mean(), 1), CLEAREST.index(n)))
    brain = of_slice({order[0]: images[order[0]]}, oriented, mask)
    head = survey(brain.grid)
    sagittal = oriented and brain.grid.shape[0] == 1
    mirror = None if sagittal else find_mirror(np.minimum(head.data, head.tissue), head.center_mm)
    skin_mm = under_skin_mm(head)
    stripped = mask is None and (brain.masked or bare(head, skin_mm))
    if brain.masked:
        inside = brain.mask
    elif stripped:
        inside = head.on_image_grid(fill_holes(dilate(head.data > head.level(SCALP), 1)))
    else:
        inside = _stripped(head, skin_mm, mirror)
    inside = inside & np.any([measured(image) for image in images.values()], 0)
    if inside.sum() < MIN_VOXELS:
        raise InputError(f"{NO_HEAD} If you gave a mask, check that it covers the brain.")
    for name, image in images.items():
        if np.mean(image.data[inside] > image.data.min()) < LEAST_COVERED:
            raise InputError(
                f"Too little of the brain is in the {name} scan. Give slices of one place."
            )
    ordered = {name: images[name] for name in order} | brain.images
    return view_of(replace(brain, images=ordered, mask=inside), skin_mm, mirror, stripped)


def _stripped(head: Head, skin_mm: Array, mirror: Mirror | None) -> Array:
    body = dilate(skin_mm > 0, FADING_MM).reshape(head.image.shape)
    lit = (head.image.data - head.dark) * body
    even = survey(flattened(replace(head.image, data=lit), SHADING_MM))
    rough = morphology(even.image).mask
    plain = mirror is not None and mirror.likeness > PLAINLY_SYMMETRIC
    inside = cavity(even, rough, skin_mm, mirror.reflect if mirror and plain else None)
    inner = even.data[erode(inside.squeeze(), RIM_MM)]
    # A neck can have a brain's outline, but it falls apart at any threshold and is full of bone.
    if not is_massive(even, inside) or not (
        is_massive(even, rough) or np.mean(inner < np.median(inner) / 2) < BONE
    ):
        raise InputError(NO_MASS)
    return inside
