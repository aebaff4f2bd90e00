"""The default method for one slice, on tumours planted in a simulated head."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from heads import dice, phantom
from PIL import Image as Pillow
from scipy import ndimage

import grisea
from grisea.brain.phantom import SIGNAL
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING
from grisea.brain.tumor.section import brain_in_slice, find_in_slice
from grisea.errors import InputError
from grisea.image import Image, translation

SIGNALS = SIGNAL | {"t1c": (0.25, 0.8, 1.0, 0.1, 1.6, 0)}
# Oedema, the enhancing rim and the dead centre.
TUMOR = {
    "t1": (0.45, 0.45, 0.35),
    "t1c": (0.85, 1.7, 0.5),
    "t2": (0.75, 0.7, 0.85),
    "pd": (1.25, 1.2, 1.2),
    "flair": (1.6, 1.5, 1.3),
}
RADII_MM = (22, 14, 9)
# The axis across each plane, its index in the phantom, and a place for a tumour in it.
PLANES = {
    "axial": (2, 50, (125, 135)),
    "coronal": (1, 50, (125, 110)),
    "sagittal": (0, 58, (125, 105)),
}
MARGIN = 12


@cache
def shares(plane):
    """At 1 mm, with air around."""
    axis, index, _ = PLANES[plane]
    cut = ndimage.zoom(phantom().shares.take(index, axis + 1), (1, 2, 2), order=1)
    padded = np.pad(cut, ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)))
    padded[5] = 1 - padded[:5].sum(0)
    return padded


def brain(plane="axial"):
    return shares(plane)[:3].sum(0) > 0.5


def disc(radius, plane="axial", at=None):
    x, y = np.indices(brain(plane).shape)
    at = at or PLANES[plane][2]
    return np.hypot(x - at[0], y - at[1]) < radius


def pixels(name, plane="axial", radii=RADII_MM, places=(None,), seed=0):
    data = np.tensordot(SIGNALS[name], shares(plane), 1)
    for at in places:
        for radius, value in zip(radii, TUMOR[name], strict=False):
            data[disc(radius, plane, at) & brain(plane)] = value
    noise = np.random.default_rng([seed, len(name)]).normal(0, 0.025, (2, *data.shape))
    return 100 * np.hypot(ndimage.gaussian_filter(data, 0.6) + noise[0], noise[1])


def image(data, plane="axial", affine=None):
    data = np.expand_dims(np.float32(data), PLANES[plane][0])
    return Image(np.ascontiguousarray(data), np.eye(4) if affine is None else affine)


def find(*names, plane="axial", **options):
    return find_in_slice({n: image(pixels(n, plane, **options), plane) for n in names}, True)


def whole(found):
    return found.labels.squeeze() > 0


def warned(found):
    return {warning.name for warning in found.warnings}


@pytest.mark.parametrize("plane", PLANES)
@pytest.mark.parametrize(("name", "radius"), [("flair", 22), ("t1c", 14)])
def test_a_tumor_is_found_in_any_plane(plane, name, radius):
    assert dice(whole(find(name, plane=plane)), disc(radius, plane) & brain(plane)) > 0.85


@pytest.mark.parametrize("names", [("t1",), ("t2",), ("pd",), ("t1", "t2")])
def test_fainter_sequences_show_a_large_tumor_with_a_warning(names):
    found = find(*names)
    assert dice(whole(found), disc(22)) > 0.8
    assert warned(found) == {"faint-sequences"}
    assert not found.divided
    assert set(np.unique(found.labels)) == {0, EDEMA}


@pytest.mark.parametrize("plane", PLANES)
@pytest.mark.parametrize("name", TUMOR)
def test_a_healthy_slice_has_no_tumor(plane, name):
    assert not find(name, plane=plane, radii=()).labels.any()


def test_the_parts_and_the_healthy_tissues_are_told_apart():
    found = find("t1", "t1c", "t2", "flair")
    labels, tissue = found.labels.squeeze(), found.tissue.squeeze()
    outer, rim, center = map(disc, RADII_MM)
    for code, truth in ((EDEMA, outer & ~rim), (ENHANCING, rim & ~center), (CORE, center)):
        assert dice(labels == code, truth) > 0.8
    for code, index in ((1, 1), (2, 2)):
        assert dice(tissue == code, (shares("axial").argmax(0) == index) & ~outer) > 0.85
    assert found.divided
    assert not tissue[labels > 0].any()
    assert list(found.images) == ["t1", "t1c", "t2", "flair"]
    assert not found.warnings


def test_a_tumor_that_does_not_enhance_is_not_divided():
    images = {"t1c": image(pixels("t1c", radii=(22,))), "flair": image(pixels("flair"))}
    found = find_in_slice(images, True)
    assert dice(whole(found), disc(22)) > 0.9
    assert not found.divided


def test_what_was_bright_before_the_agent_does_not_enhance():
    images = {"t1": image(pixels("t1c", seed=1)), "t1c": image(pixels("t1c"))}
    assert not np.any(find_in_slice(images, True).labels == ENHANCING)


def test_two_foci_are_both_found():
    places = ((125, 145), (70, 75))
    found = find("flair", radii=(13,), places=places)
    assert dice(whole(found), disc(13, at=places[0]) | disc(13, at=places[1])) > 0.85


def test_a_cyst_against_the_skull_is_kept_in_the_brain():
    at = (140, 110)
    data = pixels("flair", radii=(24,), places=(at,))
    data[disc(18, at=at) & ndimage.binary_erosion(brain(), iterations=7)] = 15
    assert (
        dice(whole(find_in_slice({"flair": image(data)}, True)), disc(24, at=at) & brain()) > 0.85
    )


CHANGES = {
    "z-scored": lambda data: (data - data.mean()) / data.std(),
    "few levels": lambda data: np.rint(data / 6),
    "shaded": lambda data: data * np.exp(np.linspace(-0.25, 0.25, len(data)))[:, None],
    "stripped": lambda data: data * brain(),
    "lettered": lambda data: data + 250 * (disc(9, at=(12, 14)) & ~disc(6, at=(12, 14))),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["flair", "t1c"])
def test_the_tumor_does_not_depend_on_how_the_slice_was_saved(name, change):
    found = find_in_slice({name: image(CHANGES[change](pixels(name)))}, True)
    assert dice(whole(found), whole(find(name))) > 0.93


def test_the_midline_and_the_tumor_lie_in_the_world():
    """With pixels of 0.5 x 2 mm, far from the origin."""
    data = pixels("flair").repeat(2, 0)[:, ::2]
    affine = translation([300, -50, 20]) @ np.diag([0.5, 2, 5, 1])
    found = find_in_slice({"flair": image(data, affine=affine)}, True)
    assert dice(whole(found), disc(22).repeat(2, 0)[:, ::2]) > 0.9
    middle = np.argwhere(brain()).mean(0)
    assert abs(found.midline @ [300 + middle[0], -50 + middle[1], 20, 1]) < 2.5
    assert found.midline[0] > 0.99
    assert find("flair", plane="sagittal").midline is None


def test_the_midline_turns_with_the_head():
    def tilt(degrees):
        data = ndimage.rotate(pixels("flair"), degrees, order=1)
        a, b, _, _ = find_in_slice({"flair": image(data)}, False).midline
        return np.degrees(np.arctan2(b, a))

    assert tilt(10) - tilt(-10) == pytest.approx(20, abs=3)


def test_another_sequence_decides_where_one_is_missing():
    missing = np.indices(brain().shape)[1] > 95
    flair = replace(image(pixels("flair") * ~missing), missing=missing[..., None])
    found = find_in_slice({"t2": image(pixels("t2")), "flair": flair}, True)
    assert dice(whole(found), disc(22)) > 0.8


def test_a_t2_given_as_flair_is_read_as_a_t2():
    found = find_in_slice({"flair": image(pixels("t2", radii=()))}, True)
    assert "unexpected-contrast" in warned(found)
    assert not found.labels.any()


def test_a_given_mask_bounds_everything():
    mask = brain() & (np.indices(brain().shape)[1] < 145)
    found = find_in_slice({"flair": image(pixels("flair"))}, True, image(mask))
    assert np.array_equal(whole(found) | (found.tissue.squeeze() > 0), mask)
    assert dice(whole(found), disc(22) & mask) > 0.9


@pytest.mark.parametrize("plane", PLANES)
def test_the_brain_takes_in_the_tumor_and_no_scalp(plane):
    mask = brain_in_slice({"t1": image(pixels("t1", plane), plane)}, True).mask.squeeze()
    assert dice(mask, brain(plane)) > 0.92
    assert mask[disc(14, plane)].all()
    assert shares(plane)[4][mask].mean() < 0.01


def test_a_stripped_slice_with_a_blurred_edge_is_not_stripped_again():
    data = np.rint(ndimage.gaussian_filter(pixels("t1") * brain(), 1))
    assert dice(brain_in_slice({"t1": image(data)}, True).mask.squeeze(), brain()) > 0.97


@pytest.mark.parametrize("kind", ["noise", "grainy", "spotted", "drawing", "glow"])
def test_what_is_no_head_is_refused(kind):
    noise, ball = np.random.default_rng(0).random(brain().shape), disc(75, at=(100, 115))
    data = {
        "noise": noise,
        "grainy": ball * noise,
        "spotted": ball * (10 + noise) + 8 * disc(15),
        "drawing": ball * 10.0 + 8 * disc(15) - 6 * disc(10, at=(80, 90)),
        "glow": ndimage.gaussian_filter(ball * 1.0, 25),
    }[kind]
    with pytest.raises(InputError):
        find_in_slice({"flair": image(data)}, True)


def test_an_empty_mask_and_a_slice_from_elsewhere_are_refused():
    flair = image(pixels("flair"))
    with pytest.raises(InputError, match="mask"):
        find_in_slice({"flair": flair}, True, image(0 * brain()))
    elsewhere = image(pixels("t2"), affine=translation([0, 0, 30]))
    with pytest.raises(InputError, match="t2 scan"):
        find_in_slice({"flair": flair, "t2": elsewhere}, True)


def test_a_large_jpeg_gives_the_same_tumor(tmp_path):
    picture = Pillow.fromarray(np.uint8(pixels("flair").T[::-1]))
    picture.resize((3 * picture.width, 3 * picture.height)).save(tmp_path / "a.jpg", quality=60)
    mask = np.asanyarray(grisea.segment_tumor(flair=tmp_path / "a.jpg").mask.dataobj)
    assert dice(mask[1::3, 1::3, 0] > 0, disc(22)) > 0.9


@pytest.mark.parametrize(("folder", "least"), [("cheng_2d", 0.7), ("lgg_2d", 0.8)])
def test_real_pictures(data, tmp_path, folder, least):
    scores = []
    for path in sorted((data / folder).glob("*_mask.png"))[::3]:
        bands = Pillow.open(str(path).replace("_mask", "")).split()
        files = {n: tmp_path / f"{n}.png" for n in ("t1", "flair", "t1c")[-len(bands) :]}
        for band, file in zip(bands, files.values(), strict=True):
            band.save(file)
        ours = np.asanyarray(grisea.segment_tumor(**files).mask.dataobj)[..., 0].T[::-1] > 0
        truth = np.array(Pillow.open(path)) > 0
        if truth.any():
            scores.append(dice(ours, truth))
        else:
            assert not ours.any()
    assert np.median(scores) > least


@pytest.mark.parametrize(("radius", "found"), [(4, False), (13, True)])
def test_a_small_stripped_picture_of_unknown_scale_is_not_taken_for_a_whole_head(
    tmp_path, radius, found
):
    """The section is 80 mm wide. Blown up to a head's width, a cap of 8 mm would be a mass."""
    section = pixels("flair", radii=(radius / 0.6,)) * brain()
    Pillow.fromarray(np.uint8(section.T[::-1])).save(tmp_path / "a.png")
    assert grisea.segment_tumor(flair=tmp_path / "a.png").found == found
