import json

import pytest

from grisea import InputError
from grisea.cohort.jobs import JOBS
from grisea.cohort.scans import find_tasks, passed_over


@pytest.fixture
def found(put, tmp_path):
    """For one session's files: each scan's name, with its files' endings or its problem."""

    def find(names, filters=None, job="tissue", **options):
        for name in names.split():
            put(tmp_path, f"sub-1_{name}")
        if filters is not None:
            (path := tmp_path / "filter.json").write_text(json.dumps(filters))
            options["bids_filter_file"] = path
        return {
            task.name: task.problem
            or [p.name[6:].removesuffix(".nii.gz") for p in task.files.values()]
            for task in find_tasks(tmp_path, JOBS[job], **options)
        }

    return find


def test_a_t1_is_paired_by_run_or_with_the_only_one(found):
    assert found("run-1_T1w run-2_T1w run-01_T2w run-02_T2w run-9_FLAIR part-phase_T1w") == {
        "sub-1_run-1": ["run-1_T1w", "run-01_T2w", "run-9_FLAIR"],
        "sub-1_run-2": ["run-2_T1w", "run-02_T2w", "run-9_FLAIR"],
    }


def test_of_echoes_the_one_with_the_sequence_s_contrast_is_taken(found):
    assert found("T1w echo-2_MEGRE echo-10_MEGRE echo-1_PDw echo-2_PDw") == {
        "sub-1": ["T1w", "echo-10_MEGRE", "echo-1_PDw"]
    }


def test_a_dot_in_a_label_does_not_hide_a_scan(found):
    assert found("acq-0.8mm_T1w.nii") == {"sub-1_acq-0.8mm": ["acq-0.8mm_T1w.nii"]}


def test_sessions_are_not_mixed_and_need_no_t1(found):
    assert found("ses-10_T2w ses-2_T1w ses-2_ce-gad_T1w ses-2_T1w.json") == {
        "sub-1_ses-2": ["ses-2_T1w", "ses-2_ce-gad_T1w"],
        "sub-1_ses-10": ["ses-10_T2w"],
    }


@pytest.mark.parametrize("names", ["T1w acq-a_T2w acq-b_T2w", "T1w T1w.nii", "T1w UNIT1"])
def test_what_is_unclear_is_not_guessed(found, names):
    assert "could each" in found(names)["sub-1"]


@pytest.mark.parametrize(
    ("filters", "files"),
    [
        ({"t2w": {"acquisition": "b", "datatype": "anat"}, "bold": {}}, ["T1w", "acq-b_T2w"]),
        ({"T2w": {"acq": None}}, ["T1w", "T2w"]),
        ({"t2w": {"run": [2, 3], "extension": ".nii.gz"}}, ["T1w", "acq-a_run-02_T2w"]),
        ({"t2w": {"run": "*"}}, ["T1w", "acq-a_run-02_T2w"]),
        ({"t2w": None}, ["T1w"]),
    ],
)
def test_a_filter_settles_it(found, filters, files):
    assert found("T1w T2w acq-a_run-02_T2w acq-b_T2w", filters) == {"sub-1": files}


def test_a_session_whose_t1_is_filtered_out_is_left_out(found):
    names = "ses-1_T1w ses-2_T1w ses-2_T2w"
    assert list(found(names, {"t1w": {"session": "1"}})) == ["sub-1_ses-1"]
    assert list(found(names, participants="sub-1", sessions=["ses-2"])) == ["sub-1_ses-2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"filters": {"t3": {}}}, "cannot filter 't3'"),
        ({"filters": {"t1w": {"aqc": "a"}}}, "unknown entity 'aqc'"),
        ({"filters": {"t1w": {"run": 5}}}, "passes the filter"),
        ({"filters": []}, "one JSON object"),
        ({"participants": ["1", "01"]}, "sub-01"),
    ],
)
def test_bids_refusals(found, options, cause):
    with pytest.raises(InputError, match=cause):
        found("T1w", **options)


def from_table(folder, text):
    (folder / "t.csv").write_text(text)
    return find_tasks(folder / "t.csv", JOBS["tissue"])


def test_a_table(tmp_path):
    first, second = tasks = from_table(
        tmp_path,
        "Study\nSubject ID;Visit;T1w file;Mask;Age;FLIAR\n"
        "Zoë_1;ses-A;a\\t1.nii;m.nii;70,5;f.nii\n;;;;;\n../2;;;;;\n",
    )
    assert first.name == "sub-Zoe1_ses-A"
    assert first.files == {"t1": tmp_path / "a" / "t1.nii", "mask": tmp_path / "m.nii"}
    assert (first.facts["age"], first.facts["participant_id"]) == ("70.5", "Zoë_1")
    assert (second.name, "has none of" in second.problem) == ("sub-2", True)
    assert "'fliar'" in next(passed_over(tmp_path / "t.csv", tasks, True)).message


def test_ids_as_programs_and_other_scripts_spell_them(tmp_path):
    first, second, third = from_table(tmp_path, "id,run,t1\n7.0,2.0,x\n李1,,y\n王1,,z\n")
    assert first.name == "sub-7_run-2"
    assert second.name != third.name
    assert second.name.isascii()


def test_without_ids_a_scan_s_name_does_not_depend_on_its_row(tmp_path):
    tasks = from_table(tmp_path, "t1\ndata/b/T1.nii.gz\ndata/a/T1.nii.gz\n")
    assert [task.name for task in tasks] == ["sub-bT1", "sub-aT1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,t1\na_1,x\nA-1,y\n", "like an earlier row"),
        ("id,t1,age\na,x,1\n,y,2\n", "Row 2 .* needs a participant_id"),
        ("id,t1,run\na,x,first\n", "whole number"),
        ("id,t1,t1w\na,x,y\n", "both t1 and t1w"),
        ("id,age\na,1\n", "no scan to segment"),
    ],
)
def test_table_refusals(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        from_table(tmp_path, text)
