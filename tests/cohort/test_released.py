"""Folders as each release wrote them, from a head that was simulated at 4 mm.

Each archive has `raw`, and `out` with OUTPUTS: a failed scan, the group's files, and two sessions,
of which the first is marked and corrected.
"""

import shutil
from pathlib import Path

import pytest

import grisea
from grisea.cohort import participants
from grisea.io.table import read_table

OUTPUTS = "dseg,GM_probseg,volumes"
POST, PRE = "sub-1_ses-post", "sub-1_ses-pre"


@pytest.fixture(params=["0.2.0"])
def released(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"released-{request.param}.zip"), tmp_path)
    return tmp_path / "raw", tmp_path / "out", request.param


def test_it_gives_the_table_that_it_gave(released):
    raw, out, _ = released
    before = read_table(out / "group_volumes.tsv")
    grisea.run_group(raw, out)
    assert [row["corrected"] for row in before] == ["no", "yes", "no"]
    for old, new in zip(before, read_table(out / "group_volumes.tsv"), strict=True):
        assert old.items() <= new.items()


def test_only_another_version_would_redo_it(released, monkeypatch):
    raw, out, version = released
    monkeypatch.setattr(participants, "__version__", version)
    assert grisea.run_participants(raw, out, participants="1", outputs=OUTPUTS).kept == (POST, PRE)


def test_when_it_is_redone_the_review_stays(released):
    raw, out, _ = released
    correction = grisea.correction_path(out, PRE)
    drawn = correction.read_bytes()

    def redone(**options):
        result = grisea.run_participants(raw, out, sessions="pre", nprocs=1, **options)
        assert (result.done, list(result.failed)) == ((PRE,), ["sub-2_ses-pre"])
        row = grisea.run_group(raw, out).rows[1]
        assert (row["mark"], row["note"], correction.read_bytes()) == ("pass", "fine", drawn)
        return row["corrected"], row["warnings"]

    corrected, warnings = redone(outputs="dseg", method="kmeans")
    assert corrected == "yes" and "old-mark" in warnings and "old-correction" in warnings

    # Another scan on the same grid must not get these labels, until they are edited.
    post, pre = sorted(raw.glob("sub-1/*/anat/*"))
    shutil.copy(post, pre)
    corrected, warnings = redone(outputs="dseg")
    assert corrected == "no" and "unusable-correction" in warnings
    shutil.copy(correction.with_name(f"{PRE}_dseg.nii.gz"), correction)
    assert grisea.run_group(raw, out).rows[1]["corrected"] == "yes"
