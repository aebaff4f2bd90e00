import json
import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import grisea
from grisea import InputError, Method

METHODS = ["kmeans", "gmm", "mvq", "meanshift", "fcm"]
PLANES = {"axial": np.s_[:, :, 38:39], "coronal": np.s_[:, 40:41], "sagittal": np.s_[42:43]}


def warned(result):
    return {warning.name for warning in result.warnings}


def values(image):
    return np.asarray(image.dataobj)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_the_tissues_on_any_thread_count(subject, method):
    one, two = (grisea.segment_tissue(t1=subject.scan(), method=method, threads=n) for n in (1, 2))
    assert subject.dice(one.labels) > 0.85
    total = sum(map(values, one.fractions.values()))
    np.testing.assert_allclose(total, values(one.mask), atol=1e-5)
    for name, image in one.fractions.items():
        assert np.array_equal(values(image), values(two.fractions[name]))


def test_em_has_two_gaussians_for_csf(subject):
    clusters = grisea.segment_tissue(t1=subject.scan(), method="gmm").provenance["clusters"]
    assert sorted(each["name"] for each in clusters) == ["CSF", "CSF", "GM", "WM"]


@pytest.mark.parametrize("sequence", ["t2", "pd", "flair"])
def test_names_follow_the_contrast(subject, sequence):
    result = grisea.segment_tissue(**{sequence: subject.scan(sequence)}, method="kmeans")
    assert subject.dice(result.labels) > 0.65
    assert "unexpected-contrast" not in warned(result)


def test_a_t2_given_as_t1_is_named_by_anatomy(subject):
    result = grisea.segment_tissue(t1=subject.scan("t2"), method="kmeans")
    assert subject.dice(result.labels) > 0.65
    assert "unexpected-contrast" in warned(result)


@pytest.mark.parametrize(
    "options",
    [
        {"starts": {"t1": (800, 500, 200)}},
        {"restarts": 3, "seed": 4},
        {"per_slice": True},
        {"as_published": True},
        {"denoise": "both"},
        {"enhance": "stretch"},
    ],
    ids=str,
)
def test_options_keep_the_names(subject, options):
    result = grisea.segment_tissue(t1=subject.scan(), method=Method("kmeans", **options))
    assert subject.dice(result.labels) > 0.8
    assert options.items() <= result.provenance["settings"].items()


def test_bias_correction_and_slices_each_resist_a_gradient(subject):
    scan = subject.wrap(subject.array() * np.exp(np.linspace(-0.6, 0.6, subject.mask.shape[2])))
    plain, corrected, slicewise = (
        subject.dice(grisea.segment_tissue(t1=scan, method=Method.parse(text)).labels)
        for text in ("kmeans", "kmeans+bias-correct", "kmeans+per-slice")
    )
    assert min(corrected, slicewise) > plain + 0.03


@pytest.mark.parametrize("method", METHODS)
def test_bright_vessels_take_no_class(subject, method):
    data = subject.array()
    data[subject.mask & (np.random.default_rng(0).random(data.shape) < 0.01)] = 5000
    assert subject.dice(grisea.segment_tissue(t1=subject.wrap(data), method=method).labels) > 0.83


def test_mvq_as_published_leaves_out_t2_and_has_a_background(subject):
    scans = {name: subject.scan(name) for name in ("t1", "t2", "flair")}
    result = grisea.segment_tissue(**scans, method=Method("mvq", as_published=True))
    assert list(result.corrected) == ["t1", "flair"]
    assert len(result.provenance["clusters"]) == 4
    assert "not-fused" in warned(result)


def test_other_sequences_decide_where_one_is_missing(subject):
    t2 = subject.array("t2")
    t2[:, :, 45:] = np.nan
    result = grisea.segment_tissue(t1=subject.scan(), t2=subject.wrap(t2), method="fcm")
    assert subject.dice(result.labels.slicer[:, :, 45:], np.s_[:, :, 45:]) > 0.8


def test_mean_shift_invents_no_split(subject, tmp_path):
    result = grisea.segment_tissue(t1=subject.scan(), method=Method("meanshift", bandwidth=1.0))
    assert "gm-wm-merged" in warned(result)
    assert not np.isin(values(result.labels), (1, 2)).any()
    assert result.volumes["GM"] is result.volumes["WM"] is None
    assert np.array_equal(values(result.fractions["GMWM"]) == 1, values(result.labels) == 12)
    grisea.save(result, tmp_path)
    assert "undivided" in (tmp_path / "dseg.tsv").read_text()


def test_an_exclusion_is_left_out(subject):
    hole = np.zeros(subject.mask.shape)
    hole[30:40, 30:40, 30:40] = 1
    result = grisea.segment_tissue(t1=subject.scan(), exclude=subject.wrap(hole), method="kmeans")
    assert not values(result.labels)[hole > 0].any()
    assert result.volumes["excluded"] > 10


@pytest.mark.parametrize("text", ["kmeans", "kmeans+strip=bet", "model+strip=grow+enhance=window"])
def test_a_whole_head(subject, text):
    result = grisea.segment_tissue(t1=subject.scan(stripped=False), method=Method.parse(text))
    assert subject.dice(result.labels) > 0.75


@pytest.mark.parametrize("plane", PLANES)
@pytest.mark.parametrize("sequence", ["t1", "t2", "pd"])
def test_one_slice(subject, sequence, plane):
    scan = subject.scan(sequence, stripped=False).slicer[PLANES[plane]]
    result = grisea.segment_tissue(**{sequence: scan}, method="kmeans")
    assert subject.dice(result.labels, PLANES[plane]) > (0.8 if sequence == "t1" else 0.55)
    assert result.partial


def test_burnt_in_text_does_not_matter(subject, tmp_path):
    rows = np.pad(subject.array(stripped=False)[:, ::-1, 38].T, 16) / 4.5
    picture = Image.fromarray(np.uint8(ndimage.zoom(rows, 3, order=1)))
    picture.save(tmp_path / "clean.png")
    ImageDraw.Draw(picture).text((3, 3), "DOE^JANE 1950-01-01\nTR 500 TE 12", 255, font_size=16)
    picture.save(tmp_path / "text.png")
    clean, text = (
        values(grisea.segment_tissue(t1=tmp_path / name, method="kmeans").labels)
        for name in ("clean.png", "text.png")
    )
    assert np.mean((clean == text)[clean > 0]) > 0.97


@pytest.mark.parametrize("shape", [(70, 70, 70), (160, 160, 1)])
@pytest.mark.parametrize("kind", ["noise", "ball", "ramp"])
def test_what_is_no_head_is_refused(shape, kind):
    noise = np.random.default_rng(0).random(shape)
    radius = np.linalg.norm(np.indices(shape).T - np.array(shape) // 2, axis=-1).T
    ball = radius < 0.4 * shape[0]
    data = {"noise": noise, "ball": ball * (10 + noise), "ramp": np.indices(shape)[0] + noise}[kind]
    scan = nib.Nifti1Image(np.float32(data), np.diag([170 / shape[0]] * 3 + [1]))
    with pytest.raises(InputError):
        grisea.segment_tissue(t1=scan, method="kmeans")


@pytest.mark.parametrize("strip", [None, "grow"])
def test_a_slice_of_a_neck_is_refused(strip):
    random = np.random.default_rng(0)
    places = np.indices((160, 160)).transpose(1, 2, 0) - 80
    distances = np.sort(
        np.linalg.norm(places[:, :, None] - random.uniform(-60, 60, (30, 2)), axis=3)
    )
    muscles = distances[..., 1] - distances[..., 0] > 3
    texture = 100 + 60 * ndimage.gaussian_filter(random.normal(size=muscles.shape), 2)
    neck = np.where(muscles, texture, 30) * (np.linalg.norm(places, axis=2) < 62)
    scan = nib.Nifti1Image(np.float32(neck + random.random(neck.shape))[..., None], np.eye(4))
    with pytest.raises(InputError, match="Too little of this slice"):
        grisea.segment_tissue(t2star=scan, method=Method("kmeans", strip=strip))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--per-slice", "--per-slice does not apply"),
        ("--method kmeans --bandwidth 1", "--bandwidth does not apply"),
        ("--method mvq --restarts 3", "--restarts does not apply"),
        ("--method otsu", "--method takes one of"),
        ("--denoise median", "--denoise takes one of"),
        ("--method fcm --starts t1=1,2", "three intensities"),
        ("--method fcm --starts t1=a", "Cannot read"),
        ("--method fcm --starts t1=1,2,3 --restarts 2", "not both"),
    ],
)
def test_a_wrong_option_is_refused_by_name(command, files, tmp_path, options, named):
    status, _, error = command("tissue", "--t1", files["t1"], "-o", tmp_path, *options.split())
    assert status == 2
    assert named in error


def test_the_command_writes_the_usual_files(command, files, tmp_path):
    options = [
        "--method",
        "fcm",
        "--fuzziness",
        "1.8",
        "--starts",
        "t1=200,500,800",
        "--strip",
        "bet",
    ]
    status, _, error = command("tissue", "--t1", files["t1"], "-o", tmp_path, *options)
    assert status == 0
    assert "already-stripped" in error
    written = json.loads((tmp_path / "provenance.json").read_text())["outputs"]
    assert {"dseg.nii.gz", "label-GM_probseg.nii.gz", "volumes.tsv", "report.html"} <= set(written)


def test_the_default_path_imports_nothing_classical():
    code = "import sys, grisea.cli, grisea.api.tissue, grisea.api.strip; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    words = ("classical", "cluster", "stripping", "enhance")
    ours = [name for name in modules if name.startswith("grisea") and "cli" not in name]
    assert not [name for name in ours if any(word in name for word in words)]


def test_a_picture_on_a_gray_background_keeps_its_scale(subject, tmp_path):
    rows = ndimage.zoom(np.pad(subject.array(stripped=False)[:, ::-1, 38].T, 16), 2, order=1)
    labels = []
    for gray in (0, 400):
        Image.fromarray(np.uint16(rows + gray)).save(tmp_path / "slice.png")
        result = grisea.segment_tissue(t1=tmp_path / "slice.png", method="kmeans")
        labels.append(values(result.labels))
    assert np.array_equal(*labels)


def test_air_that_is_brighter_than_csf_needs_a_mask(subject):
    signed = np.where(subject.head, subject.array(stripped=False), 500)
    scan, mask = (subject.wrap(a).slicer[PLANES["axial"]] for a in (signed, subject.mask))
    with pytest.raises(InputError, match="background is brighter"):
        grisea.segment_tissue(t1=scan, method="kmeans")
    result = grisea.segment_tissue(t1=scan, mask=mask, method="kmeans")
    assert subject.dice(result.labels, PLANES["axial"]) > 0.8


def test_values_whose_squares_overflow(subject):
    scan = subject.wrap(subject.array() * 1e20)
    assert subject.dice(grisea.segment_tissue(t1=scan, method="kmeans").labels) > 0.8
    assert len(grisea.cluster_images(scan, k=3).classes) == 3


def test_sequences_that_do_not_match_are_noticed(subject):
    t1, t2 = subject.array()[PLANES["axial"]], subject.array("t2")
    for z, expected in ((38, False), (44, True)):
        scans = {"t1": subject.wrap(t1), "t2": subject.wrap(t2[:, :, z : z + 1])}
        result = grisea.segment_tissue(**scans, method="kmeans")
        assert ("poor-alignment" in warned(result)) == expected


def test_slices_of_different_places_are_refused(subject):
    t1, t2 = subject.scan().slicer[:, :, 38:39], subject.scan("t2").slicer[:, :, 44:45]
    with pytest.raises(InputError, match="t2 scan misses the first slice"):
        grisea.segment_tissue(t1=t1, t2=t2, method="kmeans")
