import json
import re

import nibabel as nib
import numpy as np
import pytest

import grisea
from grisea.cohort.jobs import JOBS
from grisea.cohort.layout import Place, create
from grisea.cohort.review import correction_path, list_scans, mark_scan
from grisea.cohort.scans import find_tasks
from grisea.io.table import read_table

FIRST = "sub-1_ses-pre_run-1"


def by_scan(*folders):
    return {row["scan"]: row for row in grisea.run_group(*folders).rows}


def test_every_scan_has_a_row(study, command, put):
    raw, out = study
    put(raw, "sub-3_T1w")
    (raw / "sub-1/ses-post/anat/sub-1_ses-post_T1w.json").write_text('{"Manufacturer": "<i>"}')
    status, _, error = command("run", raw, out, "group")
    assert status == 0
    assert "1 of 5 scans failed" in error
    post, first, second, failed, missing = rows = read_table(out / "group_volumes.tsv")
    assert [row["status"] for row in rows] == ["ok", "ok", "ok", "failed", "missing"]
    assert "is damaged" in failed["cause"]
    assert failed["gm_ml"] is missing["gm_ml"] is None
    own = read_table(list_scans(out)[1].files["volumes.tsv"])[0]
    assert (own["name"], own["value"]) == ("GM", first["gm_ml"])
    assert (first["age"], first["given_status"], first["sequences"]) == ("70", "=<b>", "t1+flair")
    assert (first["scanner"], post["scanner"]) == ("GE 3 T", "<i> 3 T")
    assert float(first["contrast_to_noise"]) > float(second["contrast_to_noise"])
    baseline = (float(first["wm_ml"]) + float(second["wm_ml"])) / 2
    change = 100 * (float(post["wm_ml"]) / baseline - 1)
    assert float(post["wm_change_percent"]) == pytest.approx(change, abs=1e-3)
    assert (post["baseline"], post["warnings"]) == ("ses-pre", "other-sequences")
    assert "\t'=<b>" in (out / "group_volumes.tsv").read_text()
    links = re.findall('href="(.*?)"', (out / "group_report.html").read_text())
    assert len(set(links)) == 4
    assert all((out / link).is_file() for link in links)


def test_a_result_of_other_files_than_today_s_is_named(study, put):
    raw, _ = study
    put(raw, "sub-1_ses-pre_run-1_T1w")
    put(raw, "sub-1_ses-post_T2w")
    old = [name for name, row in by_scan(*study).items() if "old-result" in str(row["warnings"])]
    assert old == ["sub-1_ses-post", FIRST]


def test_a_session_s_own_age_counts_and_sets_the_order(study):
    raw, _ = study
    (raw / "sub-1/sub-1_sessions.tsv").write_text("session_id\tage\nses-pre\tn/a\nses-post\t68\n")
    rows = by_scan(*study)
    assert (rows[FIRST]["age"], rows[FIRST]["baseline"]) == ("70", "ses-post")


def test_ids_whose_zeros_a_spreadsheet_dropped_still_join(put, tmp_path):
    for name in ("007", "01", "1"):
        put(tmp_path / "raw", f"sub-{name}_T1w")
    (tmp_path / "raw/participants.tsv").write_text("participant_id;Age\n7;70,5\n1;60\n")
    create(tmp_path / "out", "tissue")
    ages = {name: row["age"] for name, row in by_scan(tmp_path / "raw", tmp_path / "out").items()}
    assert ages == {"sub-007": "70.5", "sub-01": None, "sub-1": "60"}


def test_marks(study):
    _, out = study
    mark_scan(out, FIRST, "fail", "moved\ta lot")
    rows = by_scan(*study)
    assert (rows[FIRST]["mark"], rows[FIRST]["note"]) == ("fail", "moved a lot")
    change = 100 * (rows["sub-1_ses-post"]["GM_ml"] / rows["sub-1_ses-pre_run-2"]["GM_ml"] - 1)
    assert rows["sub-1_ses-post"]["GM_change_percent"] == pytest.approx(change, abs=1e-3)
    path = out / f"sub-1/ses-pre/anat/{FIRST}_provenance.json"
    path.write_text(path.read_text().replace('"GM": ', '"GM": 1'))
    assert "old-mark" in by_scan(*study)[FIRST]["warnings"]
    mark_scan(out, FIRST, None)
    assert by_scan(*study)[FIRST]["mark"] is None
    for name, mark in [("sub-9", "pass"), ("sub-1/../sub-1_ses-post", "pass"), (FIRST, "maybe")]:
        with pytest.raises(grisea.InputError):
            mark_scan(out, name, mark)


def test_corrections(study):
    _, out = study
    scan, before = list_scans(out)[1], by_scan(*study)[FIRST]
    image = nib.load(scan.files["dseg.nii.gz"])
    labels, gm = np.asarray(image.dataobj), nib.load(scan.files["label-GM_probseg.nii.gz"])

    def corrected(affine=image.affine):
        nib.Nifti1Image(labels, affine).to_filename(correction_path(out, FIRST))
        return by_scan(*study)[FIRST]

    assert corrected() == before | {"corrected": "yes"}
    erased = (labels > 0) & (np.arange(labels.shape[2]) > 45)
    labels[erased], labels[0, 0, :10] = 0, 7
    row, voxel_ml = corrected(), 0.027
    lost = gm.get_fdata()[erased].sum() * voxel_ml
    assert row["GM_ml"] == pytest.approx(before["GM_ml"] - lost, abs=1e-3)
    assert row["automatic_GM_ml"] == before["GM_ml"]
    assert row["lesion_ml"] == pytest.approx(before["lesion_ml"] + 10 * voxel_ml, abs=1e-3)
    inside = before["intracranial_ml"] + (10 - erased.sum()) * voxel_ml
    assert row["intracranial_ml"] == pytest.approx(inside, abs=1e-2)
    assert row["brain_parenchymal_fraction"] == pytest.approx(row["brain_ml"] / inside, abs=1e-4)
    refused = before | {"warnings": "unusable-correction"}
    assert corrected(np.eye(4)) == refused
    labels[0, 0, 0] = 99
    assert corrected() == refused


def test_an_outlier_is_one_for_its_age_and_comes_first(finished, tmp_path):
    provenance, lines = list_scans(finished / "out")[1].provenance, ["id,t1,flair,age"]
    create(out := tmp_path / "out", "tissue")
    random = np.random.default_rng(0)
    for number in range(60):
        age = 20 + number
        gm = 800 - 4 * age + random.uniform(-10, 10) + {50: 120, 5: -60}.get(number, 0)
        provenance["cohort"]["volumes"]["GM"] = gm
        provenance["cohort"]["files"] = {"report.html": f"sub-{number}.html"}
        Place(out, {"sub": str(number)}).write("provenance.json", provenance)
        lines.append(f"{number},x.nii,y.nii,{age}")
    Place(out, {"sub": "59"}).write("failure.json", {"cause": "<script>"})
    Place(out, {"sub": "58"}).path("provenance.json").write_text(json.dumps(provenance)[:99])
    (tmp_path / "t.csv").write_text("\n".join(lines[:1] + lines[2:]))
    result = grisea.run_group(tmp_path / "t.csv", out)
    assert [row["scan"] for row in result.rows if row["warnings"]] == ["sub-5", "sub-50"]
    assert [row["scan"] for row in result.rows if row["cause"]] == ["sub-58", "sub-59"]
    assert "such as sub-0" in result.warnings[-1].message
    page = result.report()
    assert page.index("-50.html") < page.index("-5.html") < page.index("-1.html")
    assert "<script>" not in page


@pytest.fixture
def pretend(finished, tmp_path):
    """Give each scan of a source one real result's record, and sum them up."""

    def group(source, settings=lambda number, settings: settings, **options):
        provenance = list_scans(finished / "out")[1].provenance
        record = provenance["cohort"]
        create(out := tmp_path / "out", "tissue")
        for number, task in enumerate(find_tasks(source, JOBS["tissue"])):
            own = record | {"settings": settings(number, record["settings"])}
            own["inputs"] = {"t1": record["inputs"]["t1"]}
            Place(out, task.entities).write("provenance.json", provenance | {"cohort": own})
        return grisea.run_group(source, out, **options)

    return group


def test_labels_with_signs_that_bids_forbids_stay_their_own_people(pretend, tmp_path):
    raw = tmp_path / "raw"
    for person, session in [("C-7", "1"), ("P_01", "1"), ("P_02", "2")]:
        (anat := raw / f"sub-{person}/ses-{session}/anat").mkdir(parents=True)
        (anat / f"sub-{person}_ses-{session}_T1w.nii").touch()
    (raw / "sub-9/func").mkdir(parents=True)
    (raw / "participants.tsv").write_text("participant_id,age\nsub-C-7,1\nsub-P_01,2\nP_02,3\n")
    result = pretend(raw)
    found = [(row["participant_id"], row["age"], row.get("baseline")) for row in result.rows]
    assert found == [("sub-C-7", "1", None), ("sub-P_01", "2", None), ("sub-P_02", "3", None)]
    assert (result.warnings[0].name, "sub-9" in result.warnings[0].message) == ("no-scan", True)
    assert len(pretend(raw, participants=["C-7", "sub-P_02"]).rows) == 2


@pytest.mark.parametrize(
    ("dates", "baselines", "warned"),
    [
        (("2021-01-02", "2020-03-04"), ["ses-b", None], []),
        (("2/1/2021", "4/3/2020"), [None, "ses-a"], ["unread-date"]),
    ],
)
def test_dates_set_the_baseline_or_are_named(pretend, tmp_path, dates, baselines, warned):
    (table := tmp_path / "t.csv").write_text("id,ses,t1,date\n1,a,x,{}\n1,b,y,{}".format(*dates))
    # The order in which options were given makes no other settings.
    result = pretend(table, lambda n, settings: dict(sorted(settings.items(), reverse=bool(n))))
    assert [row["baseline"] for row in result.rows] == baselines
    assert [warning.name for warning in result.warnings] == warned
