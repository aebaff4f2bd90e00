"""`grisea tumor` and `grisea compare --study tumor`: files, messages and refusals."""

import json

import highdicom
import nibabel as nib
import numpy as np
import pytest
from gliomas import LEVEL, as_shown, picture, slices, truth
from heads import dice
from PIL import Image as Picture

import grisea
from grisea.io.table import read_table

KMEANS = ("--method", "kmeans")
SHOWN = as_shown(truth()) > 0


def pixels(path):
    return np.array(Picture.open(path))


@pytest.mark.parametrize("method", ["model", "fcm-rules", "kmeans"])
def test_a_picture_gives_pictures_and_areas(command, tmp_path, method):
    path, out = picture(tmp_path / "<b>é.PNG"), tmp_path / "out"
    status, said, _ = command(
        "tumor", "--flair", path, "--pixel-mm", 1, "--method", method, "-o", out
    )
    assert status == 0 and said.startswith("Tumour found")
    mask = pixels(out / "label-tumor_mask.png") > 0
    assert dice(mask, SHOWN) > 0.85
    assert np.array_equal(mask, pixels(out / "dseg.png") > 0)
    assert set(np.unique(pixels(out / "desc-tissue_dseg.png")[~mask])) == {0, 1, 2, 3}
    whole, (focus,) = read_table(out / "volumes.tsv")[0], read_table(out / "foci.tsv")
    assert (float(whole["value"]), whole["unit"]) == (mask.sum(), "mm2")
    assert focus["side"] == "picture right"
    assert float(focus["diameter_mm"]) == pytest.approx(44, abs=6)
    assert "<b>" not in (out / "report.html").read_text("utf-8")


def test_no_tumor_is_said_everywhere_and_replaces_an_earlier_finding(command, tmp_path):
    out = tmp_path / "out"
    command("tumor", "--flair", picture(tmp_path / "sick.png"), *KMEANS, "-o", out)
    healthy = picture(tmp_path / "healthy.png", centers=())
    assert command("tumor", "--flair", healthy, *KMEANS, "-o", out)[:2] == (0, "No tumour found.\n")
    assert "No tumour found." in (out / "report.html").read_text("utf-8")
    assert json.loads((out / "provenance.json").read_text())["tumor"]["found"] is False
    assert not pixels(out / "label-tumor_mask.png").any() and not (out / "foci.tsv").exists()


def test_a_scan_without_orientation_has_no_side():
    scan = slices("flair")["flair"]
    bare = nib.AnalyzeImage(scan.get_fdata(dtype=np.float32), np.diag([-2, 2, 2, 1]))
    assert grisea.segment_tumor(flair=bare, method="kmeans").foci[0]["side"] is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--flair a.png --method otsu", "one of model, fcm-rules, kmeans"),
        ("--flair a.png --cluster 2", "--cluster does not apply to the method model"),
        ("--flair a.png --method kmeans --cluster 0", "--cluster takes 1 to 3"),
        ("--flair a.png --method kmeans --clusters 1", "--clusters takes 2 to"),
        ("--flair a.png --method kmeans --enhance window", "stretch, equalize, clahe"),
        ("--flair a.png --method kmeans --cluster 1 --seed 9 9", "not both"),
        ("--flair a.png --method kmeans --seed 1 1", "outside the brain"),
        ("--flair a.png --method kmeans --seed 9 999", "no voxel of this 200 x 232 image"),
        ("--flair a.png --method kmeans --seed-slice 3", "goes with --seed"),
        ("--t2 a.png --method fcm-rules", "a.png: fcm-rules needs"),
        ("--t1c a.png --flair a.png", "the same scan"),
        ("--flair a.png --dicom-seg", "not DICOM"),
        ("--flair noise.png --method kmeans", "noise.png: No brain"),
        ("--flair noise.png --method fcm-rules", "noise.png: No brain"),
        (".", "Say which sequence"),
        ("--flair . --method kmeans --seed 9 9", "--seed does not apply to a folder"),
        ("--flair . --t1c a.png", "a.png is no folder of pictures"),
    ],
)
def test_refusals_name_the_cause(command, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    picture(tmp_path / "a.png")
    Picture.fromarray(np.random.default_rng(0).integers(0, 255, (99, 99), np.uint8)).save(
        "noise.png"
    )
    status, _, error = command("tumor", *words.split(), "-o", "out")
    assert status == 2 and cause in error and not (tmp_path / "out").exists()


def test_a_dicom_study_gives_a_seg_of_the_tumor(command, data, tmp_path):
    case = data / "formats" / "dicom_siemens_sag_head_t1"
    study = next(path for path in case.iterdir() if path.name != "expected.nii.gz")
    assert command("tumor", study, *KMEANS, "--cluster", 1, "--dicom-seg", "-o", tmp_path)[0] == 0
    seg = highdicom.seg.segread(tmp_path / "dseg.dcm")
    assert [segment.SegmentLabel for segment in seg.SegmentSequence] == ["Tumor"]
    assert seg.pixel_array.sum() == nib.load(tmp_path / "label-tumor_mask.nii.gz").get_fdata().sum()
    assert seg.pixel_array.any()


def test_a_folder_gives_a_table_and_a_sheet_whatever_one_picture_is(command, tmp_path):
    picture(tmp_path / "yes" / "a.JPG")
    picture(tmp_path / "=no.png", centers=())
    for stray in ("broken.png", "._hidden.png", "notes.txt"):
        (tmp_path / stray).write_text("text")
    out = tmp_path / "out"
    for _ in range(2):  # the result is not taken for input
        status, said, _ = command("tumor", "--flair", tmp_path, *KMEANS, "-o", out)
        assert (status, said) == (0, "Tumour found: 1. No tumour found: 1. Unusable pictures: 1.\n")
    none, broken, found = read_table(out / "pictures.tsv")
    assert [row["outcome"] for row in (none, broken, found)] == ["no tumor", "failed", "tumor"]
    assert "broken.png is damaged" in broken["cause"]
    assert "\n'=no.png" in (out / "pictures.tsv").read_text()
    mask = pixels(out / "mask" / "yes" / "a.JPG.png") > 0
    assert dice(mask, SHOWN) > 0.85 and int(found["whole_pixels"]) == mask.sum()
    colored = np.ptp(pixels(out / "contact-sheet.png"), axis=2) > 60
    assert [tile.any() for tile in np.hsplit(colored, 3)] == [False, False, True]


def test_folders_of_several_sequences_are_matched_by_name(tmp_path):
    picture(tmp_path / "t1c" / "a.png", "t1c")
    picture(tmp_path / "t1c" / "b.png", "t1c")
    picture(tmp_path / "pd" / "a.tif", "pd")
    folders = {name: tmp_path / name for name in ("t1c", "pd")}
    a, b = grisea.segment_tumor_pictures(**folders, method="fcm-rules").table
    assert a["enhancing_pixels"] == pytest.approx(np.pi * (14**2 - 8**2), rel=0.25)
    assert b["cause"].startswith("pd has 0 pictures named b")


def test_a_folder_with_no_usable_picture_or_with_dicom_is_refused(tmp_path):
    (tmp_path / "a.png").write_text("text")
    with pytest.raises(grisea.InputError, match="No picture could be used"):
        grisea.segment_tumor_pictures(t1c=tmp_path)
    (tmp_path / "IM1").write_bytes(bytes(128) + b"DICM")
    with pytest.raises(grisea.InputError, match="no folder of pictures"):
        grisea.segment_tumor_pictures(t1c=tmp_path)


def test_compare_sets_the_methods_side_by_side(command, tmp_path):
    for name, scan in slices("t1c", "flair").items():
        nib.save(scan, tmp_path / f"{name}.nii")
    brats = np.array([0, 1, 2, 4], np.uint8)[truth()[..., LEVEL : LEVEL + 1]]
    nib.save(nib.Nifti1Image(brats, scan.affine), tmp_path / "truth.nii")
    picture(tmp_path / "healthy.png", centers=())
    Picture.fromarray(np.zeros(SHOWN.shape, np.uint8)).save(tmp_path / "empty.png")
    table, out = tmp_path / "subjects.csv", tmp_path / "out"
    table.write_text(
        "subject,t1c,flair,reference\nsick,t1c.nii,flair.nii,truth.nii\nwell,,healthy.png,empty.png"
    )
    assert command("compare", table, "--study", "tumor", "-o", out)[0] == 0
    scores = {(r["method"], r["class"]): float(r["dice"]) for r in read_table(out / "scores.tsv")}
    assert len(scores) == 9 and scores["kmeans", "enhancing"] == 0
    assert min(scores["fcm-rules", part] for part in ("whole", "core", "enhancing")) > 0.8
    for row in read_table(out / "ranking.tsv"):
        assert float(row["mean_dice"]) == pytest.approx(scores[row["method"], "whole"])
    for run in read_table(out / "runs.tsv"):
        assert int(run["voxels"]) == pytest.approx(int(run["reference_voxels"]), rel=0.25)
    assert (out / "report.html").read_text("utf-8").count(">Located tumour<") == 6
    assert "Add --study tumor" in command("compare", table, "--methods", "fcm-rules", "-o", out)[2]
    chosen = grisea.compare(table, study="tumor", methods="kmeans+enhance=equalize+clusters=4")
    assert [row["method"] for row in chosen.ranking] == ["kmeans+enhance=equalize+clusters=4"]
