import shutil

import nibabel as nib
import numpy as np
import pytest
from PIL import Image

import grisea
from grisea import InputError
from grisea.io.table import read_table


def row_image(*labels):
    return nib.Nifti1Image(np.float32(labels).reshape(-1, 1, 1).repeat(2, 1), np.diag([2, 1, 1, 1]))


def by_class(result):
    return {row["class"]: row for row in result.scores}


def warned(result):
    return [warning.name for warning in result.warnings]


def test_scores_by_hand_with_mapped_codes():
    result = grisea.evaluate(
        row_image(1, 1, 1, 2, 3),
        row_image(2.02, 1.98, 0, 0, 0.988),
        result_codes={"GM": 1, "WM": 2, "CSF": 3},
        reference_codes={"csf": 1, "grey matter": 2, "WM": 3},
    )
    scores = by_class(result)
    assert list(scores) == ["GM", "CSF"]
    assert list(scores["GM"].values())[1:] == pytest.approx([0.8, 1, 2 / 3, 50, 2])


def test_two_masks_match_whatever_their_values():
    assert by_class(grisea.evaluate(row_image(0, 1), row_image(0, 255)))["mask"]["dice"] == 1


def test_an_empty_result_scores_0_and_an_empty_reference_is_refused():
    assert grisea.evaluate(row_image(0, 0), row_image(0, 1)).scores[0]["dice"] == 0
    with pytest.raises(InputError, match="none of the classes"):
        grisea.evaluate(row_image(0, 1), row_image(0, 0))


def test_swapped_codes_are_noticed():
    assert warned(grisea.evaluate(row_image(1, 2, 3), row_image(2, 3, 1))) == ["check-codes"]


def test_another_grid(subject):
    labels = subject.wrap(subject.labels)
    result = grisea.evaluate(subject.wrap(subject.labels).slicer[1:], labels)
    assert warned(result) == ["resampled"]
    assert [row["dice"] for row in result.scores] == [1, 1, 1]


def test_evaluate_reads_the_codes_beside_a_result(command, files, tmp_path):
    command("tissue", "--t1", files["t1"], "--method", "kmeans", "-o", tmp_path)
    arguments = "evaluate", tmp_path / "dseg.nii.gz", files["labels"], "-o", tmp_path / "scores"
    status, output, _ = command(*arguments, "--reference-codes", "GM=1,WM=2+7")
    assert status == 0
    assert [line.split()[0] for line in output.splitlines()] == ["class", "GM", "WM"]
    assert float(read_table(tmp_path / "scores" / "scores.tsv")[0]["dice"]) > 0.85


def test_a_scan_is_no_label_map(files):
    with pytest.raises(InputError, match=r"t1\.nii.*label map"):
        grisea.evaluate(files["t1"], files["labels"])


def test_the_multispectral_study_outlives_a_bad_subject(command, files, tmp_path):
    scans = f"{files['t1']};{files['t2']}"
    (tmp_path / "table.csv").write_text(
        f"Subject;T1;T2;Reference\n=<b>a;{scans};{files['labels']}\nb;gone.nii;;\n"
        f"c;{files['t1']};;gone.nii\n"
    )
    out = tmp_path / "out"
    status, _, error = command(
        "compare", tmp_path / "table.csv", "--study=multispectral", "-o", out
    )
    assert status == 0
    assert "subject-failed: b: " in error
    assert "reference-unusable: c" in error
    assert len(read_table(out / "runs.tsv")) == 16
    assert "\n'=<b>a\t" in (out / "scores.tsv").read_text()
    dice = [float(row["mean_dice"]) for row in read_table(out / "ranking.tsv")]
    assert dice == sorted(dice, reverse=True)
    page = (out / "report.html").read_text()
    assert "<b>" not in page
    for part in ("Per slice against", "Joint histogram", "Decision regions", "Fusion"):
        assert part in page


def test_the_stripping_study_on_slices_without_references(subject, tmp_path):
    for z in (36, 44):
        subject.scan(stripped=False).slicer[:, :, z : z + 1].to_filename(tmp_path / f"{z}.nii")
    (tmp_path / "table.tsv").write_text("t1\n36.nii\n44.nii\n")
    result = grisea.compare(tmp_path / "table.tsv", study="stripping", confidence=0.9)
    assert not result.scores
    assert [row["rank"] for row in result.ranking] == [None, None]
    for run in result.runs:
        assert run["unit"] == "mm2"
        area = run["GM"] + run["WM"] + run["CSF"]
        assert run["percent_of_image"] == pytest.approx(
            area / 6.25 / subject.mask[..., 0].size * 100
        )
        assert run["percent_of_image"] < run["percent_of_head"] < 100
        assert run["denoising_mse"] > 0
    line = next(row for row in result.summary if row["measure"] == "mse")
    errors = [run["mse"] for run in result.runs if run["method"] == line["method"]]
    assert line["half_width"] == pytest.approx(grisea.measure.t_interval(errors, 0.9).half_width)


def test_bids(files, tmp_path):
    for name, source in {
        "raw/sub-1/ses-a/anat/sub-1_ses-a_T1w.nii": "t1",
        "truth/sub-1/ses-a/anat/sub-1_ses-a_dseg.nii": "labels",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(files[source], tmp_path / name)
    methods = ["model", "fcm+fuzziness=1.5"]
    result = grisea.compare(tmp_path / "raw", methods=methods, references=tmp_path / "truth")
    assert [(run["subject"], run["method"]) for run in result.runs] == [
        ("sub-1_ses-a", method) for method in methods
    ]
    assert len(result.scores) == 6


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("t1\ngone.nii\n", {}, "no subject could be used"),
        ("age\n3\n", {}, "lists no scans"),
        ("subject,t1\na,x\na,y\n", {}, "two subjects"),
        ("t1\nx\n", {"methods": ["kmeans+fast"]}, "Cannot read 'fast'"),
        ("t1\nx\n", {"methods": ["kmeans+strip=x"]}, "--strip takes"),
        ("t1\nx\n", {"study": "third"}, "--study takes"),
        ("t1\nx\n", {"confidence": 99}, "confidence"),
    ],
)
def test_compare_refuses(tmp_path, table, options, message):
    (tmp_path / "table.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        grisea.compare(tmp_path / "table.csv", **options)


def test_a_bids_map_inherits_the_codes_of_its_derivative(tmp_path):
    reference = tmp_path / "sub-1" / "anat" / "sub-1_dseg.nii"
    reference.parent.mkdir(parents=True)
    row_image(2, 3, 1).to_filename(reference)
    (tmp_path / "dseg.tsv").write_text("index\tname\n1\tCSF\n2\tGM\n3\tWM\n")
    result = grisea.evaluate(row_image(1, 2, 3), reference, result_codes={"GM": 1, "WM": 2})
    assert [row["dice"] for row in result.scores] == [1, 1]


def test_distances_in_pixels_are_not_passed_off_as_mm(tmp_path):
    Image.fromarray(np.eye(8, dtype=np.uint8)).save(mask := tmp_path / "mask.png")
    assert warned(grisea.evaluate(mask, mask)) == ["in-pixels"]
    assert not grisea.evaluate(mask, mask, pixel_mm=0.5).warnings


def test_a_name_is_no_markup_on_a_terminal(command, files, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    (table := tmp_path / "table.csv").write_text(f"subject,t1\n[/x],{files['t1']}\n")
    assert command("compare", table, "--methods", "kmeans", "-o", tmp_path / "out")[0] == 0
