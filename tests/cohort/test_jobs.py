"""The jobs besides tissue, and learning on workers."""

import shutil

import nibabel as nib
import numpy as np
import pytest
from necks import neck
from PIL import Image as Picture

import grisea
from grisea.cohort.layout import create
from grisea.cohort.outputs import KINDS, checked_outputs, kept
from grisea.cohort.review import list_scans
from grisea.cohort.task import Task
from grisea.cohort.work import Plan, work
from grisea.cohort.workers import worker_map


def test_tumor_from_a_table(finished, tmp_path, command):
    t1 = finished / "raw/sub-1/ses-post/anat/sub-1_ses-post_T1w.nii.gz"
    (table := tmp_path / "t.tsv").write_text(f"id\tt1\texclude\na\t{t1}\t\nb\t{t1}\tx.nii\n")
    _, _, log = command("run", table, tmp_path / "out", "participant", "--job=tumor", "--nprocs=1")
    assert "sub-b: failed: The tumor job takes no exclude" in log
    assert "sub-a: done: warning t1-only" in log
    scan, _ = list_scans(tmp_path / "out")
    assert kept(scan.files, checked_outputs(KINDS)) == scan.files
    image = nib.load(scan.files["dseg.nii.gz"])
    labels = np.zeros(image.shape, np.uint8)
    labels[20:30, 20:30, 20:30] = 2
    nib.Nifti1Image(labels, image.affine).to_filename(scan.correction)
    row, _ = grisea.run_group(table, tmp_path / "out").rows
    assert (row["whole_ml"], row["automatic_whole_ml"]) == (27, round(scan.volumes["whole"], 4))


def test_cord_echoes_are_one_scan_and_a_correction_changes_its_mean_area(tmp_path):
    raw, out = tmp_path / "raw", tmp_path / "out"
    (anat := raw / "sub-1/anat").mkdir(parents=True)
    neck(slices=5)[0].slicer[:, :, ::-1].to_filename(first := anat / "sub-1_echo-1_MEGRE.nii")
    shutil.copy(first, anat / "sub-1_echo-2_MEGRE.nii")
    assert grisea.run_participants(raw, out, job="cord", nprocs=1).done == ("sub-1",)
    (scan,) = list_scans(out)
    assert kept(scan.files, checked_outputs(KINDS)) == scan.files
    image = nib.load(scan.files["dseg.nii.gz"])
    labels = np.asarray(image.dataobj)
    labels[..., 0] = 0
    labels[:10, :10, 0] = 2
    nib.Nifti1Image(labels, image.affine).to_filename(scan.correction)
    (row,) = grisea.run_group(raw, out).rows
    drawn_mm2 = 100 * np.prod(image.header.get_zooms()[:2])
    assert row["cord_mm2"] == pytest.approx(
        (4 * scan.volumes["cord_mm2"] + drawn_mm2) / 5, rel=0.05
    )


def test_a_template_is_the_same_when_learned_on_workers():
    scans = [neck(seed, slices=2)[0] for seed in range(2)]
    with worker_map(1) as map:
        spread = grisea.learn_cord(scans, map=map)
    np.testing.assert_array_equal(spread.maps.dataobj, grisea.learn_cord(scans).maps.dataobj)


def test_a_remedy_that_a_cohort_lacks_is_redirected(tmp_path):
    Picture.fromarray(np.eye(64, dtype=np.uint8)).save(tmp_path / "a.png")
    create(out := tmp_path / "out", "cord")
    plan = Plan(out, "cord", {}, None, {"version": grisea.__version__})
    task = Task("a", None, {"sub": "a"}, {"t2star": tmp_path / "a.png"})
    assert "has no --pixel-mm: use `grisea convert`" in work(plan, task, False).cause
