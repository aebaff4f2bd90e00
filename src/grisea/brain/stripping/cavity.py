"""The cranial cavity in a slice: one smooth outline along the inside of the skull.

Morphology keeps only what looks like brain. An outline also takes in what does not, such as a
tumour or a cyst that lies against the skull, and it leaves out the marrow beyond.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from grisea.filters.regions import fill_holes, main_regions
from grisea.image import Array

from .balls import erode
from .head import Head
from .rays import Rays, best_radii
from .scalp import SKIN_MM

RAYS, REACH_MM = 120, 125
STIFFNESS, STEEPEST_MM = 0.02, 8  # between neighbouring rays
# No ball of the first radius fits in the even tissue of an orbit or a nose, nor one of the second
# in their fat. Even tissue is at most this bright.
SURE_MM, MASS_MM, EVEN_TO = 3.5, 8.0, 1.4
SCRAP = 0.05  # of the largest sure part: smaller ones are muscles
# The outline earns the fall in brightness across it, as a share of the brain's; and for each mm
# that it encloses, these. Dark is bone or air, and bright is fat.
SURE, LIKELY, DARK, BRIGHT, SKIN = 0.05, 0.01, -0.15, -0.1, -0.5
DARK_FROM, BRIGHT_FROM = (0.3, 0.6), (1.3, 1.7)


def cavity(
    head: Head, rough: Array, depths_mm: Array, reflect: Callable[[Array], Array] | None = None
) -> Array:
    """`rough` is morphology's mask, on the image's grid as the result is.

    On the working grid, `depths_mm` is under the skin, and `reflect` swaps the sides: what is
    brain on one is likely so on the other.
    """
    smooth = (ndimage.gaussian_filter(head.data, 0.7) - head.dark) / (head.tissue - head.dark)
    region = (head.on_working_grid(rough) > 0.5) & (depths_mm > SKIN_MM)
    if region.any():
        smooth /= np.median(smooth[region])
    sure = _sure(smooth, region if reflect is None else region | reflect(region))
    if not sure.any():
        return rough
    rays = Rays(np.argwhere(sure).mean(0), RAYS, REACH_MM)
    values = rays.read(smooth / np.median(smooth[sure]))
    before_sure = np.maximum.accumulate(rays.read(sure)[:, ::-1], 1)[:, ::-1] > 0.5
    looks = np.interp(values, [*DARK_FROM, *BRIGHT_FROM], [DARK, 0, 0, BRIGHT]) + LIKELY
    worth = np.where(before_sure, SURE, looks) + SKIN * (rays.read(depths_mm) < SKIN_MM)
    radii = best_radii(_fall(np.minimum(values, 1)) + worth.cumsum(1), STIFFNESS, STEEPEST_MM)
    return head.on_image_grid(rays.enclosed(radii + 1, sure.shape))


def _sure(values: Array, region: Array) -> Array:
    """What cannot be a leak into the face: wide sheets of brain, and thick masses."""
    tissue = region & (values > DARK_FROM[1])
    even = erode(tissue & (values < EVEN_TO), SURE_MM)
    return main_regions(even | erode(fill_holes(tissue), MASS_MM), SCRAP)


def _fall(values: Array) -> Array:
    """From a band that is bright throughout, which marrow is too thin to be, to the darkest."""
    inner = ndimage.minimum_filter1d(values, 5, origin=2)
    return np.maximum(inner - ndimage.minimum_filter1d(values, 4, origin=-2), 0)
