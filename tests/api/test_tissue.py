"""The default method's results, files and report."""

import csv
import gc
import json
import re
import subprocess
import sys
import weakref

import nibabel as nib
import numpy as np
import pytest
from heads import clean_result, dice, nifti, phantom, scan, tissue_dice, voxels, warned

import grisea
from grisea.align.linear import rotation
from grisea.align.resample import resample
from grisea.brain.atlas import FULL, Tissue, load_atlas
from grisea.image import translation


def command(*words):
    program = [sys.executable, "-c", "from grisea.cli import main; main()"]
    return subprocess.run([*program, *map(str, words)], capture_output=True, text=True)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def test_the_atlas_sums_to_one_and_is_symmetric():
    maps = load_atlas().maps.data[..., : len(Tissue)].astype(int)
    assert np.abs(maps.sum(-1) - FULL).max() <= 5
    assert np.abs(maps - maps[::-1]).mean() < 0.5


def test_labels_and_volumes_match_the_truth():
    result, truth = clean_result(), phantom()
    assert tissue_dice(voxels(result.labels), truth.labels.data) > 0.94
    true_ml = truth.shares[:3].sum((1, 2, 3)) * truth.labels.voxel_ml
    assert result.volumes["brain"] == pytest.approx(true_ml[1:].sum(), rel=0.04)
    assert result.volumes["intracranial"] == pytest.approx(true_ml.sum(), rel=0.03)
    assert not result.warnings
    assert result.provenance["convergence"]["converged"]


def test_fractions_sum_to_the_mask_and_to_the_volumes():
    result = clean_result()
    shares = {name: voxels(image) for name, image in result.fractions.items()}
    np.testing.assert_allclose(sum(shares.values()), voxels(result.mask), atol=1e-5)
    np.testing.assert_array_equal(voxels(result.labels) > 0, voxels(result.mask))
    for name, share in shares.items():
        assert share.min() >= 0
        ml = result.volumes["lesion" if name == "L" else name]
        assert share.sum(dtype=float) * scan().voxel_ml == pytest.approx(ml)


def test_the_bias_is_removed():
    biased = phantom().scan("t1", noise=0.01, bias=0.8).data
    corrected = voxels(grisea.segment_tissue(t1=nifti(biased)).corrected["t1"])
    white = phantom().shares[2] > 0.99
    before, after = (data[white].std() / data[white].mean() for data in (biased, corrected))
    assert before > 0.1
    assert after < 0.03


@pytest.mark.parametrize("sequence", ["t2", "pd", "flair"])
def test_any_sequence_alone(sequence):
    result = grisea.segment_tissue(**{sequence: nifti(scan(sequence).data)})
    assert tissue_dice(voxels(result.labels), phantom().labels.data) > 0.85
    assert not result.warnings


def test_a_moved_sequence_is_aligned_and_an_aligned_one_is_left_alone():
    motion = translation([6, -9, 4]) @ rotation(np.radians([5, -4, 7]))
    moved = resample(scan("t2"), scan(), np.linalg.inv(motion))
    result = grisea.segment_tissue(
        t1=nifti(), t2=nifti(moved.data), flair=nifti(scan("flair").data)
    )
    np.testing.assert_allclose(result.provenance["motions"]["t2"], motion, atol=0.15)
    np.testing.assert_array_equal(result.provenance["motions"]["flair"], np.eye(4))
    assert tissue_dice(voxels(result.labels), phantom().labels.data) > 0.94
    assert not result.warnings


def test_the_thread_count_changes_nothing():
    one, three = (grisea.segment_tissue(t1=nifti(), threads=count) for count in (1, 3))
    np.testing.assert_array_equal(voxels(one.fractions["GM"]), voxels(three.fractions["GM"]))
    np.testing.assert_array_equal(voxels(one.corrected["t1"]), voxels(three.corrected["t1"]))


@pytest.mark.parametrize("sequence", ["t1", "t2", "flair"])
def test_strip_keeps_the_brain_in_any_contrast(sequence):
    result = grisea.strip(nifti(scan(sequence).data))
    mask, truth = voxels(result.mask) > 0, phantom().labels.data
    assert dice(mask, truth > 0) > 0.95
    assert mask[(truth == 1) | (truth == 2)].mean() > 0.995
    np.testing.assert_array_equal(voxels(result.stripped), scan(sequence).data * mask)


def test_the_command_writes_the_contract_quietly(tmp_path):
    source, out = tmp_path / "é <b>head<i>.nii.gz", tmp_path / "out"
    flipped = nifti().as_reoriented([[2, -1], [0, 1], [1, -1]])
    nib.save(flipped, source)
    clean_result()  # compiles
    done = command("tissue", "--t1", source, "-o", out)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert {path.name for path in out.iterdir()} == {
        *("dseg.nii.gz", "dseg.tsv", "label-brain_mask.nii.gz", "desc-biascorr_T1w.nii.gz"),
        *(f"label-{name}_probseg.nii.gz" for name in ("GM", "WM", "CSF", "L")),
        *("lesions.tsv", "volumes.tsv", "report.html", "provenance.json"),
    }
    labels = nib.load(out / "dseg.nii.gz")
    assert (labels.shape, labels.get_data_dtype()) == (flipped.shape, np.uint8)
    np.testing.assert_allclose(labels.affine, flipped.affine)
    np.testing.assert_array_equal(
        voxels(nib.as_closest_canonical(labels)), voxels(clean_result().labels)
    )
    volumes = {row["name"]: float(row["value"]) for row in table(out / "volumes.tsv")}
    assert volumes == pytest.approx(clean_result().volumes, abs=1e-3)
    assert [row["abbreviation"] for row in table(out / "dseg.tsv")] == ["GM", "WM", "CSF", "L"]
    record = json.loads((out / "provenance.json").read_text())
    assert {"version", "inputs", "settings", "convergence", "warnings", "timings"} < set(record)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "é &lt;b&gt;head" in page
    assert "<b>" not in page
    assert f"{volumes['GM']:.1f}" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))


@pytest.mark.parametrize(
    ("words", "cause"),
    [((), "at least one of --t1"), (("--t1", "nowhere.nii"), "nowhere.nii")],
)
def test_bad_input_is_exit_2_and_writes_nothing(tmp_path, words, cause):
    done = command("tissue", *words, "-o", tmp_path / "out")
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_demo_says_that_it_is_simulated():
    result = grisea.demo()
    assert warned(result) == {"simulated"}
    assert "simulated from the bundled atlas" in result.report()
    assert 1200 < result.volumes["brain"] < 1600


def test_help_loads_no_numerical_library():
    check = "import sys, grisea.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_running_out_of_memory_names_the_remedy(monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr("grisea.api.model.assemble", exhaust)
    with pytest.raises(grisea.InputError, match="does not fit in memory"):
        grisea.segment_tissue(t1=nifti())


def test_a_saved_result_is_freed_without_the_garbage_collector(tmp_path):
    result = grisea.segment_tissue(t1=nifti())
    maps = weakref.ref(result._segmentation)
    gc.disable()
    try:
        grisea.save(result, tmp_path)
        del result
        assert maps() is None
    finally:
        gc.enable()
