"""From maps on the straightened slices to each tissue's share of the scan's own voxels."""

import numpy as np

from grisea.align.resample import sample
from grisea.cord import shape
from grisea.cord.locate import Located
from grisea.cord.planes import covered
from grisea.cord.shape import CSF, WM
from grisea.cord.straighten import subdivisions
from grisea.image import Array, all_indices


def fractions_of(located: Located, cord: Array, gray: Array, fluid: Array) -> Array:
    """GM, WM and CSF. `gray` is a share of the cord, and `fluid` a share of the rest."""
    image, course = located.image, located.course
    (width, depth, _), parts = image.shape, subdivisions(image)[:, None]
    points = ((all_indices((width, depth) * parts[:, 0]) + 0.5) / parts - 0.5).astype(np.float32)
    tissue = np.stack([cord * gray, cord * (1 - gray)])
    fractions = np.zeros((3, *image.shape), np.float32)
    voxels = np.ravel_multi_index(tuple(np.rint(points).astype(int)), (width, depth))
    for z in range(image.shape[2]):
        places = course.places(points * image.voxel_mm[:2, None], z)
        field = np.flatnonzero((np.abs(places) < shape.FIELD_MM[:, None] / 2).all(0))
        inner, outer = (at(m, places[:, field]) for m in (tissue[..., z], fluid[None, ..., z]))
        for share, fraction in zip((*inner, (1 - inner.sum(0)) * outer[0]), fractions, strict=True):
            fraction[..., z].flat = np.bincount(voxels[field], share, width * depth) / parts.prod()
    if course.masked:  # all of the mask is cord, and nothing else is
        fractions[WM] += 1e-3
        fractions[:CSF] *= covered(image) / fractions[:CSF].sum(0)
        fractions[CSF] = 0
    elif image.missing is not None:
        fractions[CSF, image.missing] = 0
    return fractions.clip(0, 1)


def at(maps: Array, places: Array) -> Array:
    """Channels x X x Y maps of the textbook's field, at 2 x N places in it."""
    pixels = (places / shape.FIELD_MM[:, None] + 0.5) * np.array(maps.shape[1:])[:, None] - 0.5
    return sample(np.moveaxis(maps, 0, 2)[:, :, None], np.pad(pixels, ((0, 1), (0, 0))))
