"""The grey matter's outline: the template's butterfly, bent until its picture is the scan's.

The horns are so thin that most of their voxels are blurred with white matter, and voxel by voxel
they would fade away. So the whole shape is blurred as a scanner would, and compared with the scan.
The comparison is of slopes, which shading hardly changes, and only inside the cord.
Arrays are X x Y x slices.
"""

import numpy as np

from grisea.align.resample import sample_with_gradient
from grisea.cord import shape
from grisea.cord.planes import blur_slices, core_of
from grisea.image import Array, Image, bounding_box, transform
from grisea.model.field import SmoothField
from grisea.model.template import Template

REACH_MM = (7.5, 5.0)  # from the cord's centre
BLUR_MM = 0.33  # the sigma of a scan's point spread
RIM_MM = 0.55  # the cord's outer layer, where CSF shows
BEND_MM = (2.0, 3.0)  # the shortest wave, and the length of cord over which the waves stay alike
# The cost of bending, against that of the misfit. Waves longer than about 8 mm all cost the same.
STIFFNESS, STRETCH_PER_MM2 = 0.2, 0.6
SHARPNESS = 2.2  # the power of the template's odds that makes one person's shape of the average
OUTLIER = 6.0  # a misfit of this many variances, as from a vessel or a lesion, counts half
CURVATURE = 0.15  # the squared slope of a blurred border, over that of a sharp one
STEPS = 6  # more change little
MIDDLE_MM = 1.5  # within this of the midline, there is grey matter in every line from front to back


def gray_matter(scan: Image, cord: Array, displacement: Array, template: Template) -> Array:
    """Its share of each node of the straightened `scan`, whose `cord` is a mask.

    `displacement` is the mixture's warp, from which the bending starts.
    """
    places = shape.places(shape.FINEST_MM).reshape(2, *scan.shape[:2], 1)
    within = (np.abs(places[0]) < REACH_MM[0]) & (np.abs(places[1]) < REACH_MM[1])
    box = (*bounding_box(within)[:2], slice(0, scan.shape[2]))
    start, near = (places + displacement)[:, *box], scan.crop(box)
    inner = core_of(cord[box], RIM_MM, near.voxel_mm) & np.isfinite(near.data)
    pairs = np.stack([inner & np.roll(inner, -1, axis) for axis in (0, 1)])
    seen = _slopes(np.nan_to_num(near.data)) * pairs

    def drawn(gray: Array) -> Array:
        return _slopes(blur_slices(gray, BLUR_MM, near.voxel_mm)) * pairs

    log_odds = _butterfly(template)
    # It is then held, or thin bright horns could stand in for thick faint ones.
    contrast = _contrast(drawn(_share(log_odds, start)[0]), seen)
    bend, nodes = SmoothField.in_slices(2, near, *BEND_MM), np.arange(inner.size)
    penalty = STIFFNESS * (bend.frequency_squared + STRETCH_PER_MM2) ** 2
    for _ in range(STEPS):
        gray, gradient = _share(log_odds, start + bend.values)
        misfit = seen - contrast * drawn(gray)
        squares = (misfit**2).sum(0)
        variance = squares.sum((0, 1)) / (inner.sum((0, 1), np.float32) + 1) + 1e-9
        misfit *= (1 + OUTLIER) / (OUTLIER * variance + squares)
        pull = blur_slices(_inflow(misfit), BLUR_MM, near.voxel_mm) * contrast * gradient
        size = np.abs(gradient)
        curvature = CURVATURE * contrast**2 / variance * inner * size * size.sum(0)
        step = bend.newton_step(nodes, pull.reshape(2, -1), curvature.reshape(2, -1), penalty)
        bend = bend.moved(step)
    whole = np.zeros(scan.shape, np.float32)
    whole[box] = _share(log_odds, start + bend.values)[0]
    return whole


def _butterfly(template: Template) -> Image:
    """The log odds of grey matter. Learning may have let the thin commissure fade."""
    maps = template.maps
    gray = maps.data[..., shape.GM].copy()
    x = maps.affine[0, 0] * np.arange(len(gray)) + maps.affine[0, 3]
    middle = np.abs(x) < MIDDLE_MM
    gray[middle] /= gray[middle].max(1, keepdims=True) + 1e-6
    return Image(SHARPNESS * np.log((gray + 1e-3) / (1.001 - gray.clip(0, 1))), maps.affine)


def _share(log_odds: Image, places: Array) -> tuple[Array, Array]:
    """Of grey matter at 2 x ... places in the template, and its gradient per mm."""
    points = np.pad(places.reshape(2, -1), ((0, 1), (0, 0)))
    voxels = transform(np.linalg.inv(log_odds.affine), points)
    value, slope = sample_with_gradient(log_odds.data, voxels, np.ones_like(points[:1]))
    share = 0.5 + 0.5 * np.tanh(value / 2)
    slope = slope[:2] * share * (1 - share) / log_odds.voxel_mm[:2, None].astype(np.float32)
    return share.reshape(places.shape[1:]), slope.reshape(places.shape)


def _contrast(drawn: Array, seen: Array) -> Array:
    """Of each slice, by least squares. The scan's average slice counts as one more."""
    products, squares = (np.einsum("cxyz,cxyz->z", drawn, other) for other in (seen, drawn))
    return (products + products.mean()).clip(0) / (squares + squares.mean() + 1e-9)


def _slopes(values: Array) -> Array:
    return np.stack([np.roll(values, -1, axis) - values for axis in (0, 1)])


def _inflow(slopes: Array) -> Array:
    """The transpose of `_slopes`."""
    return np.roll(slopes[0], 1, 0) + np.roll(slopes[1], 1, 1) - slopes.sum(0)
