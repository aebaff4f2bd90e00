from functools import cache

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage

from grisea import InputError
from grisea.brain.stripping.balls import dilate, seal
from grisea.brain.stripping.bet import bet
from grisea.brain.stripping.grow import grow
from grisea.brain.stripping.morphology import morphology
from grisea.brain.stripping.rays import Rays, best_radii
from grisea.brain.stripping.surface import enclosed, sphere
from grisea.image import Image

METHODS = {"bet": bet, "morphology": lambda i: morphology(i).mask, "grow": lambda i: grow(i).mask}
every_method = pytest.mark.parametrize("strip", METHODS.values(), ids=METHODS)

# Air, scalp, skull, CSF, gray matter, white matter.
CONTRASTS = {
    "T1": [0, 130, 10, 25, 85, 110],
    "T2": [0, 70, 10, 220, 100, 80],
    "PD": [0, 95, 10, 105, 100, 88],
}
AFFINE = np.diag([2, 2, 2.5, 1])
WHOLE = np.s_[0:, 0:, 0:]
AXIAL, CORONAL, SAGITTAL = np.s_[0:, 0:, 38:39], np.s_[0:, 52:53, 0:], np.s_[38:39, 0:, 0:]


@cache
def phantom(contrast="T1"):
    """Nested ellipsoids with a folded cortex, around a ventricle, and the true mask."""
    x, y, z = (np.indices((90, 106, 72)).T * np.diag(AFFINE)[:3] - [90, 104, 88]).T
    radius = np.sqrt(x**2 + (y / 1.2) ** 2 + z**2)
    folds = 7 * np.sin(x / 4) * np.sin(y / 4 + 1) * np.cos(z / 4)
    layers = np.array([3, 5, 4, 3, 2, 1, 0])[np.digitize(radius, [12, 65, 66, 68, 74, 80])]
    layers[(layers == 5) & (radius > 60 + folds)] = 4
    clean = ndimage.gaussian_filter(np.float32(CONTRASTS[contrast])[layers], 0.4)
    data = np.abs(np.random.default_rng(0).normal(clean, 3))
    return Image(np.ascontiguousarray(data, np.float32), AFFINE), layers >= 3


def dice(a, b):
    return 2 * np.sum(a & b) / (a.sum() + b.sum())


@every_method
@pytest.mark.parametrize("contrast", CONTRASTS)
@pytest.mark.parametrize("box", [WHOLE, AXIAL, CORONAL, SAGITTAL])
def test_volumes_and_slices_of_every_contrast(strip, contrast, box):
    image, truth = phantom(contrast)
    mask = strip(image.crop(box))
    assert (mask.shape, mask.dtype) == (truth[box].shape, bool)
    assert dice(mask, truth[box]) > 0.93


@every_method
def test_units_and_padding_do_not_matter(strip):
    image = phantom()[0].crop(AXIAL)
    padded = np.pad(image.data, ((30, 4), (7, 12), (0, 0)), "edge")
    again = strip(Image(padded / 1e4 - 1, AFFINE))[30:-4, 7:-12]
    assert dice(again, strip(image)) > 0.99


@every_method
def test_a_stripped_brain_is_kept(strip):
    image, truth = phantom("PD")
    stripped = Image(image.data * truth, AFFINE).crop(AXIAL)
    assert strip(stripped)[truth[AXIAL]].mean() > 0.99


@every_method
@pytest.mark.parametrize(
    ("data", "size_mm", "message"),
    [
        (np.ones((20, 20, 20)), 2, "uniform"),
        (np.arange(50).reshape(50, 1, 1), 2, "neither"),
        (np.indices((20, 20, 20))[0], 0.001, "voxel size"),
        (np.indices((20, 20, 20))[0], 1000, "voxel size"),
    ],
)
def test_what_is_no_head_is_refused(strip, data, size_mm, message):
    with pytest.raises(InputError, match=message):
        strip(Image(np.float32(data), np.diag([size_mm] * 3 + [1])))


@pytest.mark.parametrize(
    ("strip", "options"),
    [
        (bet, {"fraction": 1}),
        (bet, {"gradient": 2}),
        (morphology, {"radius_mm": -1}),
        (morphology, {"threshold": 1e6}),
        (grow, {"seeds": (1, 2)}),
        (grow, {"seeds": (500, 0, 0)}),
        (grow, {"seeds": (0, 0, 0)}),
        (grow, {"low": 90, "high": 80}),
    ],
)
def test_bad_settings(strip, options):
    with pytest.raises(InputError):
        strip(phantom()[0].crop(AXIAL), **options)


@pytest.mark.parametrize("box", [WHOLE, CORONAL])
def test_bet_fraction_gradient_and_second_pass(box):
    image = phantom()[0].crop(box)
    usual, tilted = bet(image), bet(image, gradient=0.4)
    assert bet(image, fraction=0.3).sum() > usual.sum()
    assert tilted[..., :30].sum() > usual[..., :30].sum()
    assert tilted[..., 40:].sum() < usual[..., 40:].sum()
    twice = bet(image, second_pass=True)
    assert dice(twice, usual) > 0.97
    assert not np.any(twice & ~usual)


def test_bet_refuses_a_thin_slab():
    with pytest.raises(InputError, match="thick"):
        bet(phantom()[0].crop(np.s_[0:, 0:, 30:36]))


def test_morphology_erodes_harder_to_break_a_bridge():
    image, truth = phantom()
    data = image.data[AXIAL].copy()
    data[40:50, 8:16] = 60  # a dim plug through the skull
    data[ndimage.distance_transform_edt(~truth[AXIAL]) > 3.5] = 130  # and a thick scalp
    data[ndimage.distance_transform_edt(~truth[AXIAL]) > 9] = 1
    bridged = Image(data, AFFINE)
    result = morphology(bridged)
    assert dice(morphology(bridged, 50, 3).mask, truth[AXIAL]) < 0.85
    assert dice(result.mask, truth[AXIAL]) > 0.95
    assert np.array_equal(morphology(bridged, result.threshold, result.radius_mm).mask, result.mask)


def test_morphology_stages_nest():
    bright, eroded, largest, dilated, filled = morphology(phantom()[0].crop(AXIAL)).stages.values()
    for inner, outer in [
        (eroded, bright),
        (largest, eroded),
        (largest, dilated),
        (dilated, filled),
    ]:
        assert np.all(inner <= outer)
    assert filled[45, 52, 0] and not dilated[45, 52, 0]  # the ventricle


def test_grow_takes_only_what_its_seeds_reach():
    data = np.ones((90, 40, 1), np.float32)
    data[5:30, 10:30] = data[55:80, 10:30] = 100
    image, left, right = Image(data, AFFINE), (15, 20, 0), (70, 20, 0)
    one, both = (grow(image, seeds, 50, 150).mask for seeds in (left, [left, right]))
    assert [one[left], one[right], both[left], both[right]] == [True, False, True, True]


@pytest.mark.parametrize("radius", [0, 1, 2.3, 4])
def test_dilation_is_by_a_true_ball(radius):
    mask = np.random.default_rng(0).random((15, 20, 3)) > 0.99
    assert np.array_equal(dilate(mask, radius), ndimage.distance_transform_edt(~mask) <= radius)


def test_sealing_leaves_a_box_as_it_is():
    box = np.pad(np.ones((6, 6), bool), ((0, 2), (1, 9)))
    assert np.array_equal(seal(box, 4), box)


def test_the_sphere_encloses_a_ball_even_across_the_border():
    mesh, center = sphere(), np.array([20, 5, 8])
    assert len(mesh.vertices) == 2562
    mask = enclosed(mesh, center + 15 * mesh.vertices, (40, 30, 20))
    distance = np.linalg.norm(np.indices(mask.shape).T - center, axis=-1).T
    assert mask[distance < 14.9].all()
    assert not mask[distance > 15.01].any()


@every_method
def test_a_real_head(strip, data):
    scan, labels = (nib.load(data / f"colin27/colin/{name}.nii.gz") for name in ("T1", "labels"))
    truth = ndimage.binary_fill_holes(np.isin(labels.dataobj, [1, 2, 3, 8]))
    image = Image(np.ascontiguousarray(scan.dataobj, np.float32), scan.affine)
    assert dice(strip(image), truth) > 0.95


def test_an_outline_bridges_a_gap_and_ignores_a_spike():
    rays = Rays(np.array([40.0, 50.0]), 48, 35)
    x, y = np.indices((90, 100)) - rays.center[:, None, None]
    ring = (np.abs(np.hypot(x, y) - 20) < 1) & (x < 17)
    spike = 3 * (np.hypot(x, y - 30) < 1.5)
    radii = best_radii(rays.read(ring + spike), stiffness=0.1, steepest=5)
    assert np.abs(radii - 20).max() <= 1
    assert rays.centroid(radii) == pytest.approx(rays.center, abs=1)
    assert rays.enclosed(radii, x.shape).sum() == pytest.approx(np.pi * 20**2, rel=0.08)
