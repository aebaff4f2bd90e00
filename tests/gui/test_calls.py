"""The library's calls for viewers: saved results, corrections, command lines and notebooks."""

import gzip
import json
import shlex
import shutil
import sys
from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from heads import voxels

import grisea


@pytest.fixture
def saved(tissue, tmp_path):
    grisea.save(tissue, tmp_path / "out")
    return grisea.open_result(tmp_path / "out")


def test_a_correction_moves_the_shares_of_the_changed_voxels(saved, tissue):
    correction, automatic = grisea.Correction(saved), saved.files["dseg.nii.gz"].read_bytes()
    assert correction.sizes(correction.read()) == pytest.approx(tissue.volumes, abs=1e-3)
    labels = correction.read().copy()
    labels[10:25, 20:40, 30] = 7
    sizes = correction.save(labels)

    stored = voxels(nib.load(saved.correction))
    assert np.array_equal(stored, labels[::-1]) and np.array_equal(correction.read(), labels)
    changed = stored != voxels(tissue.labels)
    lost = voxels(tissue.fractions["GM"])[changed].sum() * 0.027
    assert sizes["GM"] == pytest.approx(tissue.volumes["GM"] - lost, abs=1e-3) and lost > 1
    assert sizes["lesion"] == pytest.approx(tissue.volumes["lesion"] + 300 * 0.027, abs=0.03)
    assert sizes["brain"] == pytest.approx(sizes["GM"] + sizes["WM"], abs=1e-3)
    assert sizes["lesion_count"] is sizes["GM_left"] is None
    assert saved.files["dseg.nii.gz"].read_bytes() == automatic

    grisea.save(tissue, saved.correction.parent)
    assert saved.correction.exists()


def test_painting_over_an_exclusion_does_not_count_it_twice(tissue, tmp_path):
    volumes = {**tissue.volumes, "excluded": 5.0}
    grisea.save(replace(tissue, volumes=volumes), tmp_path)
    correction = grisea.Correction(grisea.open_result(tmp_path))
    labels = correction.read().copy()
    labels[labels == 3] = 1
    assert correction.sizes(labels)["intracranial"] == pytest.approx(volumes["intracranial"], 1e-3)
    labels[0, 0, 0] = 1
    assert correction.sizes(labels)["intracranial"] is None


def test_a_correction_that_does_not_fit_is_refused(saved):
    correction = grisea.Correction(saved)
    with pytest.raises(grisea.InputError, match="the label 9"):
        correction.save(np.full_like(saved.labels, 9))
    nib.load(saved.files["dseg.nii.gz"]).slicer[1:].to_filename(saved.correction)
    with pytest.raises(grisea.InputError, match="not on the grid"):
        correction.read()


def test_a_pictures_maps_come_back_with_their_own_values(inputs, tmp_path):
    result = grisea.segment_tissue(flair=inputs / "<b>slice.png", method="fcm", pixel_mm=1)
    grisea.save(result, tmp_path)
    saved = grisea.open_result(tmp_path)
    assert np.allclose(saved.fraction("GM"), voxels(result.fractions["GM"]), atol=1e-4)
    scan = saved.read(saved.scans["flair"]).image.data
    assert np.allclose(scan, voxels(result.corrected["flair"]), atol=0.01)


def test_other_folders_and_later_formats_are_refused(saved, inputs):
    with pytest.raises(grisea.InputError, match="holds no result"):
        grisea.open_result(inputs)
    folder = saved.correction.parent
    for change, cause in [({"format": 2}, "later version"), ({"command": "register"}, "one scan")]:
        (folder / "provenance.json").write_text(json.dumps({**saved.provenance, **change}))
        with pytest.raises(grisea.InputError, match=cause):
            grisea.open_result(folder)


def test_the_histogram_puts_each_class_at_its_intensity(saved):
    found = grisea.histogram(saved, {"t1": saved.read(saved.scans["t1"]).image.data})
    gray, white, fluid = (np.array(found["counts"][one.color]) for one in saved.classes[:3])
    assert fluid.argmax() < gray.argmax() < white.argmax()
    assert gray.sum() == np.sum(saved.labels == 1)


def test_a_survey_names_sequences_and_what_cannot_be_read(inputs, tmp_path):
    names = {"sub-1_T1w": "t1", "sub-1_ce-gad_T1w": "t1c", "t1ce": "t1c", "Flair": "flair"}
    names |= {"T2star": "t2star", "T1_mask": None, "patient12": None}
    for name in names:
        shutil.copy(inputs / "head_T1w.nii.gz", tmp_path / f"{name}.nii.gz")
    (tmp_path / "sub-1_T1w.json").write_text("{}")
    (tmp_path / "empty.nii").touch()
    found = grisea.survey(tmp_path)
    assert {scan.path.name.partition(".")[0]: scan.sequence for scan in found.scans} == names
    assert len(found.problems) == 1 and "empty.nii is empty" in found.problems[0]


@pytest.mark.parametrize(
    ("command", "names", "settings", "expected"),
    [
        (
            "tissue",
            {"t1": "it's (series 3)", "flair": "it's (series 5.1)"},
            {"method": "model", "mask": {"sha256": "0"}, "dicom_seg": True, "pixel_mm": None},
            "it's --series t1=3,flair=5.1 --mask MASK --dicom-seg",
        ),
        (
            "tissue",
            {"t1": "$a;b.nii"},
            {"method": "gmm", "seed": 1, "restarts": 1, "starts": {"t1": [1.0, 2.5, 3.0]}},
            "--t1 $a;b.nii --method gmm --seed 1 --restarts 1 --starts t1=1,2.5,3",
        ),
        ("tumor", {"t2": "a"}, {"seed": [0, 2, 3]}, "--t2 a --seed 0 2 --seed-slice 3"),
        ("cord segment", {"scan": "-a"}, {"slices": [0, 4]}, "./-a --slices 0:4"),
    ],
)
def test_command_lines(command, names, settings, expected):
    inputs = {key: {"name": name} for key, name in names.items()}
    line = grisea.command_line({"command": command, "inputs": inputs, "settings": settings})
    assert shlex.split(line)[:-2] == f"grisea {command} {expected}".split()


def test_a_notebook_gets_the_scan_and_its_coloured_labels(tissue, monkeypatch):
    volumes = grisea.view(tissue, sequence="t2").volumes
    scan, colors = (nib.Nifti1Image.from_bytes(gzip.decompress(one.data)) for one in volumes)
    assert np.array_equal(voxels(scan), voxels(tissue.corrected["t2"]))
    assert np.allclose([scan.affine, colors.affine], tissue.labels.affine)
    assert np.array_equal(voxels(colors)["A"] > 0, voxels(tissue.labels) > 0)
    assert set(voxels(colors)[voxels(tissue.labels) == 1].tolist()) == {(255, 193, 7, 255)}
    with pytest.raises(grisea.InputError, match="Choose from t1, t2"):
        grisea.view(tissue, sequence="flair")
    monkeypatch.setitem(sys.modules, "ipyniivue", None)
    with pytest.raises(grisea.InputError, match=r"grisea\[notebook\]"):
        grisea.view(tissue)
