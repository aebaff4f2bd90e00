import csv
import json
import pickle
import shutil

import nibabel as nib
import numpy as np
import pytest
from necks import as_image, dice, neck, tissues, voxels

import grisea
from grisea.api.learning import scan_names
from grisea.cord import shape
from grisea.io.checkpoint import CHECKPOINT


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """From mixed scanners, each with a known warp."""
    root, paths = tmp_path_factory.mktemp("cohort"), []
    for seed, name in enumerate(["a", "<b>é", "c", "d", "e", "f"]):
        options = {"pixel_mm": (0.4, 0.5)[seed % 2], "fluid": 1.4 + 0.1 * seed}
        scan, gray, _ = neck(seed, bend=0.2, **options)
        paths.append(root / name / "T2star.nii")
        paths[-1].parent.mkdir()
        nib.save(scan, paths[-1])
        nib.save(as_image(gray, scan.affine), root / name / "gm.nii")
    return paths


@pytest.fixture(scope="module")
def learned(scans):
    return grisea.learn_cord(scans, reference="{folder}/gm.nii")


@pytest.fixture(scope="module")
def folder(learned, tmp_path_factory):
    grisea.save(learned, path := tmp_path_factory.mktemp("template"))
    return path


def best_overlap(maps):
    """With the true grey matter, once the template's cord has the true one's centre and size."""
    places, cord = shape.places(shape.FINEST_MM), maps[..., :2].sum(3).ravel()
    places = places - np.average(places, 1, cord)[:, None]
    radii = 2 * np.sqrt(np.average(places**2, 1, cord))
    return dice(maps[..., 0].ravel() > 0.5, tissues(*places * ([6.0, 4.1] / radii)[:, None])[0])


def test_the_true_template_is_recovered(learned):
    assert learned.classes == ("GM", "WM", "CSF", "other-1", "other-2", "other-3")
    assert best_overlap(shape.textbook().maps.data) < 0.83
    assert best_overlap(voxels(learned.maps)) > 0.9
    mean, classes = voxels(learned.mean), voxels(learned.maps).argmax(3)
    assert np.median(mean[classes == 0]) / np.median(mean[classes == 1]) == pytest.approx(1.2, 0.06)


def test_every_scan_is_segmented_and_no_warp_folds(learned):
    assert len(learned.agreement) == 6 and min(row["dice"] for row in learned.agreement) > 0.88
    assert all(s.provenance["quality"]["min_jacobian"] > 0 for s in learned.scans.values())
    assert sorted({row["spacing_mm"] for row in learned.history}) == [0.25, 0.4, 0.5, 0.8, 1]


def test_the_saved_template_gives_a_scan_the_same_result(scans, learned, folder):
    alone = grisea.segment_cord(scans[0], template=folder)
    assert np.array_equal(voxels(alone.labels), voxels(nib.load(folder / "a" / "dseg.nii.gz")))
    assert len(table(folder / "areas.tsv")) == 36
    assert json.loads((folder / "a" / "parameters.json").read_text())["sources"][0]["class"] == "GM"
    assert "Bland" in (folder / "report.html").read_text()


def test_an_interrupted_run_goes_on_to_the_same_template(scans, tmp_path):
    def stop(step):
        if "4 of" in step:
            raise KeyboardInterrupt

    def far_away(function, jobs):
        there = pickle.loads(pickle.dumps((function, jobs)))
        return pickle.loads(pickle.dumps(list(map(*there))))

    with pytest.raises(KeyboardInterrupt):
        grisea.learn_cord(scans[:2], checkpoint=tmp_path, progress=stop)
    steps = []
    resumed = grisea.learn_cord(scans[:2], checkpoint=tmp_path, progress=steps.append, map=far_away)
    assert "4 of" in next(step for step in steps if "Learning" in step)
    assert np.array_equal(voxels(resumed.maps), voxels(grisea.learn_cord(scans[:2]).maps))
    grisea.learn_cord(scans[1:2], checkpoint=tmp_path, progress=steps.append)
    assert sum("1 of" in step for step in steps) == 1


def test_scans_that_do_not_fit_are_named_and_left_out(scans, tmp_path, command):
    noise = np.random.default_rng(0).random((60, 60, 4))
    nib.save(as_image(noise, np.diag([0.5, 0.5, 4, 1])), tmp_path / "noise.nii")
    (tmp_path / "cut.nii").write_bytes(scans[0].read_bytes()[:999])
    shutil.copy(scans[0], tmp_path / "<i>good.nii")
    bad, out = [tmp_path / "noise.nii", tmp_path / "cut.nii"], tmp_path / "out"
    arguments = *bad, tmp_path / "<i>good.nii", "--classes", 5, "-o", out
    status, _, errors = command("cord", "learn", *arguments)
    assert status == 0 and "left-out: noise" in errors and "left-out: cut" in errors
    assert [path.name for path in out.iterdir() if path.is_dir()] == ["-i-good"]
    assert nib.load(out / "template_probseg.nii.gz").shape[3] == 5
    assert not (out / CHECKPOINT).exists()
    status, _, errors = command("cord", "learn", *bad, "-o", tmp_path / "none")
    assert status == 2 and "None of the scans" in errors and not (tmp_path / "none").exists()


def test_means_over_slices_and_levels(scans, folder, tmp_path, command):
    scan = shutil.copy(scans[1], tmp_path / "<b>neck.nii")
    (tmp_path / "levels.csv").write_text("Slice;Level\n0;C4\n1;C4\n2;C4\n3;<u>C3\n4;\n")
    options = "--template", folder, "--slices", "1:4", "--levels", tmp_path / "levels.csv"
    assert command("cord", "segment", scan, *options, "-o", tmp_path / "out")[0] == 0
    areas, means = (table(tmp_path / "out" / name) for name in ("areas.tsv", "means.tsv"))
    assert list(areas[0])[:5] == ["scan", "slice", "cord_mm2", "gm_mm2", "wm_mm2"]
    groups = {"slices 1 to 4": areas[1:5], "level C4": areas[1:3], "level <u>C3": areas[3:4]}
    assert {row["over"]: float(row["cord_mm2"]) for row in means} == pytest.approx(
        {over: np.mean([float(r["cord_mm2"]) for r in rows]) for over, rows in groups.items()},
        abs=0.01,
    )
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<b>" not in page and "<u>" not in page and "&lt;u&gt;C3" in page


def test_levels_and_references_may_be_label_images(scans, learned, folder):
    labels = learned.scans["a"].labels
    levels = as_image(np.isin(voxels(labels), (1, 2)) * np.array([4, 4, 3, 3, 0, 0]), labels.affine)
    result = grisea.segment_cord(scans[0], template=folder, levels=levels, reference=labels)
    assert [row["level"] for row in result.areas] == ["4", "4", "3", "3", None, None]
    assert [(row["region"], row["dice"]) for row in result.agreement] == [("GM", 1), ("cord", 1)]
    assert "Bland" in result.report()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "Upgrade"),
        ({"kind": "atlas"}, "another kind"),
        ({"maps": []}, "is not what"),
    ],
)
def test_a_template_that_is_not_ours_is_refused(scans, folder, tmp_path, change, cause):
    shutil.copy(folder / "template_probseg.nii.gz", tmp_path)
    description = json.loads((folder / "template.json").read_text())
    (tmp_path / "template.json").write_text(json.dumps(description | change))
    with pytest.raises(grisea.InputError, match=cause):
        grisea.segment_cord(scans[0], template=tmp_path)


def test_a_segmentation_does_not_replace_its_template(scans, folder, command):
    status, _, errors = command("cord", "segment", scans[0], "--template", folder, "-o", folder)
    assert (
        status == 2 and "holds the result of" in errors and (folder / "a" / "dseg.nii.gz").exists()
    )


def test_mistakes_in_naming_files_are_fatal_at_once(scans):
    for given, options, cause in [
        ([scans[0], scans[0]], {}, "given twice"),
        ([scans[0], "absent.nii"], {}, "does not exist"),
        (scans, {"reference": scans[:2]}, "2 files for 6 scans"),
        (scans, {"levels": "{folder}/none.tsv"}, "matches no file"),
        (scans[:1], {"reference": "absent.nii"}, "does not exist"),
    ]:
        with pytest.raises(grisea.InputError, match=cause):
            grisea.learn_cord(given, **options)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["s/1/anat/T2.nii.gz", "s/2/anat/T2.nii.gz"], ["1", "2"]),
        (["1/anat/a.nii", "2/anat/b.nii"], ["1_a", "2_b"]),
        (["x/a.nii", "x/a.nii.gz"], ["a-1", "a-2"]),
        (["x/a.nii", "x/y/a.nii"], ["a", "y_a"]),
    ],
)
def test_scans_are_named_by_what_differs(tmp_path, paths, names):
    for path in paths:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("x")
    assert scan_names([tmp_path / path for path in paths]) == names
