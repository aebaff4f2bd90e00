import sys

import nibabel as nib
import numpy as np
import pytest
from PIL import Image

import grisea
from grisea import InputError


def values(image):
    return np.asarray(image.dataobj)


@pytest.mark.parametrize("method", ["model", "wavelet", "gaussian", "both"])
def test_denoising_nears_the_truth_and_reports_what_it_removed(subject, method):
    noisy, clean = subject.array(noise=0.15), subject.array(noise=0)
    result = grisea.denoise(subject.wrap(noisy), method=method)
    assert np.mean((values(result.image) - clean) ** 2) < np.mean((noisy - clean) ** 2)
    np.testing.assert_allclose(values(result.image) + values(result.difference), noisy, atol=0.01)
    assert result.mse == pytest.approx(np.mean(values(result.difference) ** 2), rel=1e-3)
    assert result.psnr_db == pytest.approx(10 * np.log10(noisy.max() ** 2 / result.mse), rel=1e-4)


@pytest.mark.parametrize("method", ["window", "stretch", "equalize", "clahe"])
def test_enhancing(command, files, tmp_path, method):
    assert command("enhance", files["t1"], "--method", method, "-o", tmp_path)[0] == 0
    enhanced = values(nib.load(tmp_path / "desc-enhanced_image.nii.gz"))
    assert enhanced.min() == 0
    assert enhanced.max() == pytest.approx(1)


def test_a_missing_extra_gives_the_install_command(monkeypatch, subject):
    monkeypatch.setitem(sys.modules, "pywt", None)
    with pytest.raises(InputError, match=r"grisea\[filters\]"):
        grisea.denoise(subject.scan(), method="wavelet")


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("denoise --method wavelet --sigma-mm 1", "--sigma-mm does not apply"),
        ("denoise --noise-sd -1", "0 or more"),
        ("enhance --method equalize --width 3", "--width does not apply"),
        ("strip -g 0", "--gradient does not apply"),
        ("strip --method grow -f 0.4", "--fraction does not apply"),
        ("strip --method grow --seeds 1,2", "3 indices"),
        ("strip --method bet -f 3", "between 0 and 1"),
        ("cluster", "needs -k"),
        ("cluster -k 3 --method meanshift", "-k does not apply"),
    ],
)
def test_a_wrong_option_is_refused_by_name(command, files, tmp_path, words, named):
    status, _, error = command(*words.split(), files["head"], "-o", tmp_path)
    assert status == 2
    assert named in error


@pytest.mark.parametrize("options", ["morphology", "bet -f 0.45 -g 0.1 --second-pass", "grow"])
def test_stripping(command, subject, files, tmp_path, options):
    assert command("strip", files["head"], "-o", tmp_path, "--method", *options.split())[0] == 0
    mask = values(nib.load(tmp_path / "label-brain_mask.nii.gz")) > 0
    assert 2 * np.sum(mask & subject.mask) / (mask.sum() + subject.mask.sum()) > 0.88
    width, height = Image.open(tmp_path / "stages.png").size
    assert (width > 2 * height) == (options == "morphology")


@pytest.mark.parametrize("box", [np.s_[:], np.s_[:, :, 38:39]])
def test_a_stripped_scan_is_not_stripped_again(subject, box):
    scan = subject.scan().slicer[box]
    result = grisea.strip(scan, method="bet")
    assert np.array_equal(values(result.stripped), values(scan))
    assert [warning.name for warning in result.warnings] == ["already-stripped"]


def test_a_slice_with_a_blank_background_is_still_stripped(subject):
    data = subject.array(stripped=False) * (subject.phantom.shares[5] < 0.5)
    result = grisea.strip(
        subject.wrap(np.pad(data[:, :, 38:39], ((9, 9), (9, 9), (0, 0)))), method="morphology"
    )
    assert values(result.mask).sum() < 1.1 * subject.mask[:, :, 38].sum()


def test_seeds_count_in_the_files_own_order(subject):
    scan = subject.scan(stripped=False).slicer[:, :, 45:46]
    turned = scan.as_reoriented([[2, -1], [0, -1], [1, 1]])
    white = subject.wrap(subject.labels == 2).slicer[:, :, 45:46]
    seed = np.argwhere(values(white.as_reoriented([[2, -1], [0, -1], [1, 1]])))[300]
    result = grisea.strip(turned, method="grow", seeds=seed, low=400, high=1000)
    assert values(result.mask)[tuple(seed)]


@pytest.mark.parametrize("options", ["-k 3", "-k 3 --method fcm --per-slice", "--method meanshift"])
def test_unnamed_classes_run_from_dark_to_bright(command, subject, files, tmp_path, options):
    assert command("cluster", files["t1"], files["t2"], "-o", tmp_path, *options.split())[0] == 0
    labels = values(nib.load(tmp_path / "dseg.nii.gz"))
    assert [np.median(labels[subject.labels == code]) for code in (0, 3, 1, 2)] == [0, 1, 2, 3]
    assert (tmp_path / "label-1_probseg.nii.gz").exists() == ("fcm" in options)


def test_any_picture_can_be_clustered(tmp_path):
    Image.fromarray(np.uint8(np.indices((30, 40))[1] // 10 * 60 + 5)).save(tmp_path / "bars.png")
    Image.new("L", (40, 30), 255).save(tmp_path / "all.png")
    result = grisea.cluster_images(tmp_path / "bars.png", k=4, mask=tmp_path / "all.png")
    assert [row["size_pixels"] for row in result.classes] == [300] * 4
    assert [row["center_image1"] for row in result.classes] == pytest.approx([5, 65, 125, 185])


@pytest.mark.parametrize("suffix", [".nii", ".PNG"])
@pytest.mark.parametrize(
    "words",
    [
        "tissue --t1 SCAN",
        "tissue --t2 SCAN --method kmeans",
        "strip SCAN --method morphology",
        "register SCAN SCAN",
        "cluster SCAN -k 2 --method fcm",
        "denoise SCAN",
        "enhance SCAN",
    ],
)
def test_every_output_is_checked_before_reading(command, subject, tmp_path, words, suffix):
    scan, data = tmp_path / f"scan{suffix}", subject.array(stripped=False)[:, :, 38:39]
    if suffix == ".nii":
        subject.wrap(data).to_filename(scan)
    else:
        Image.fromarray(np.uint16(data[:, ::-1, 0].T)).save(scan)
    arguments = [scan if word == "SCAN" else word for word in words.split()]
    assert command(*arguments, "-o", tmp_path / "first")[0] == 0
    scan.unlink()
    for written in (tmp_path / "first").iterdir():
        (folder := tmp_path / written.name).mkdir()
        (folder / written.name).write_text("mine")
        assert f"{written.name} is in the way" in command(*arguments, "-o", folder)[2]


def test_pictures_that_cannot_be_aligned_are_refused(files, tmp_path):
    small, large = tmp_path / "small.png", tmp_path / "large.png"
    Image.radial_gradient("L").save(small)
    Image.radial_gradient("L").resize((512, 512)).save(large)
    with pytest.raises(InputError, match="differ in size"):
        grisea.segment_tissue(t1=small, t2=large, method="kmeans")
    with pytest.raises(InputError, match="only one is a picture"):
        grisea.register(files["t1"], small)


def test_a_mask_that_leaks_into_bright_noise_is_noticed(subject, monkeypatch):
    monkeypatch.setattr("grisea.brain.classical.locate.skin_covered", lambda *_: 0)
    monkeypatch.setattr("grisea.brain.classical.locate.check_brain", lambda _: None)
    result = grisea.strip(subject.scan(stripped=False), method="morphology", threshold=-1e6)
    assert [warning.name for warning in result.warnings] == ["mask-leaks"]
