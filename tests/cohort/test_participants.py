import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import grisea
from grisea.cohort.layout import Place
from grisea.cohort.outputs import KINDS, checked_outputs, kept
from grisea.cohort.review import list_scans, mark_scan
from grisea.cohort.workers import workers
from grisea.io.locks import locked

GRISEA = Path(sys.executable).with_name("grisea")
FIRST = "sub-1/ses-pre/anat/sub-1_ses-pre_run-1"
SCANS = ("sub-1_ses-post", "sub-1_ses-pre_run-1", "sub-1_ses-pre_run-2")


def results(folder):
    """All but the provenance, which holds times, and the failures, which hold paths."""
    files = (path for path in folder.glob("sub-*/**/*") if path.is_file())
    return {
        path.relative_to(folder): path.read_bytes()
        for path in files
        if not path.name.endswith(("provenance.json", "failure.json"))
    }


def start(*words, **options):
    return subprocess.Popen(
        [GRISEA, "run", *words], stderr=subprocess.PIPE, text=True, process_group=0, **options
    )


def test_a_scan_s_files_are_the_single_command_s(finished, tmp_path):
    anat = finished / "raw/sub-1/ses-pre/anat"
    t1, flair = anat / "sub-1_ses-pre_run-1_T1w.nii.gz", anat / "sub-1_ses-pre_FLAIR.nii.gz"
    result = grisea.segment_tissue(t1=t1, flair=flair)
    grisea.save(result, tmp_path)
    scan = list_scans(finished / "out")[1]
    assert scan.volumes == result.volumes
    for name in result.files():
        assert scan.files[name] == finished / "out" / f"{FIRST}_{name}"
        assert scan.files[name].read_bytes() == (tmp_path / name).read_bytes()


def test_the_folder_is_a_valid_derivative(study):
    raw, out = study
    validator, deno = pytest.importorskip("bids_validator_deno"), pytest.importorskip("deno")
    grisea.run_participants(raw, out, sessions="post", mni=True, nprocs=1)
    scan = list_scans(out)[0]
    assert kept(scan.files, checked_outputs(KINDS)) == scan.files
    (modulated,) = kept(scan.files, checked_outputs("GM_modulated")).values()
    assert "_ses-post_space-MNI152NLin2009aSym_label-GM_desc-modulated_" in modulated.name
    scan.correction.write_bytes(scan.files["dseg.nii.gz"].read_bytes())
    mark_scan(out, scan.name, "pass")
    grisea.run_group(raw, out)
    script = Path(validator.__file__).with_name("bids-validator.js")
    offline = [deno.find_deno_bin(), "run", "--allow-read", "--allow-env", script]
    ended = subprocess.run(
        [*offline, out, "--ignoreWarnings"],
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr


def test_pybids_finds_the_maps(finished):
    layout = pytest.importorskip("bids").BIDSLayout(finished / "out", False, is_derivative=True)
    (gm,) = layout.get(subject="1", session="pre", run=1, label="GM", suffix="probseg")
    assert Path(gm.path) == finished / "out" / f"{FIRST}_label-GM_probseg.nii.gz"
    (t1c,) = layout.get(ceagent="enhanced", desc="biascorr", extension=".nii.gz")
    assert t1c.get_metadata() == {"SkullStripped": False}


def test_only_what_is_missing_or_changed_is_redone(study, finished, put):
    raw, out = study
    assert grisea.run_participants(raw, out, participants="1").kept == SCANS  # though copied
    Path(f"{out / FIRST}_dseg.nii.gz").unlink()
    put(raw, "sub-1_ses-post_T1w", "t1", 0.04)
    put(raw, "sub-2_ses-pre_T1w", "t1")
    result = grisea.run_participants(raw, out, nprocs=1)
    assert (result.done, result.failed) == ((*SCANS[:2], "sub-2_ses-pre"), {})
    assert [scan.status for scan in list_scans(out)] == ["ok"] * 4
    before, after = results(finished / "out"), results(out)
    assert {name.parts[1] for name in before if before[name] != after[name]} == {"ses-post"}


def test_new_settings_keep_only_what_is_named_and_the_user_s_own(study, command):
    raw, out = study
    mark_scan(out, SCANS[0], "fail")
    list_scans(out)[0].correction.write_text("mine")
    labels = ["--participant_label", "sub-1", "2", "--session-label=post", "pre"]
    (raw / "sub-1/ses-pre").rename(raw / "sub-1/away")
    status, output, error = command(
        "run", raw, out, "participant", *labels, "--outputs", "dseg", "label-GM_probseg"
    )
    assert (status, output) == (3, "1 done, 0 up to date, 1 failed.\n")
    assert "sub-2_ses-pre: failed: sub-2_ses-pre_T1w.nii.gz is damaged" in error
    assert {path.name[15:] for path in (out / "sub-1/ses-post/anat").iterdir()} == {
        *("dseg.nii.gz", "dseg.tsv", "label-GM_probseg.nii.gz"),
        *("provenance.json", "mark.json", "desc-manual_dseg.nii.gz"),
    }
    scan = list_scans(out)[0]
    assert (scan.mark, scan.warnings, scan.correction.read_text()) == ("fail", (), "mine")


def test_a_scan_that_breaks_no_longer_counts_but_is_not_lost(study, put, finished):
    raw, out = study
    put(raw, "sub-1_ses-post_ce-other_T1w")
    assert "could each" in grisea.run_participants(raw, out, sessions="post").failed[SCANS[0]]
    assert (list_scans(out)[0].status, list_scans(out)[0].volumes) == ("failed", {})
    assert results(out) == results(finished / "out")


def test_after_a_full_disk_ctrl_c_and_a_kill_two_runs_at_once_give_the_same_bytes(
    finished, tmp_path
):
    resource = pytest.importorskip("resource")
    words = finished / "raw", tmp_path, "participant", "--nprocs", "1", "--participant-label", "1"
    with start(
        *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5,) * 2)
    ) as run:
        assert "free space" in run.stderr.read()
    assert (run.returncode, list_scans(tmp_path)) == (2, [])
    for count, (send, how) in enumerate([(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)], 1):
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        with start(*words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
            next(line for line in run.stderr if ": done" in line)
            send(run.pid, how)
            assert "Traceback" not in run.stderr.read()  # which ends when the workers have, too
        assert run.returncode != 0
        assert len(list_scans(tmp_path)) >= count
    Path(f"{tmp_path / FIRST}_dseg.tsv").unlink()
    missing = 4 - len(list_scans(tmp_path))
    runs = [start(*words), start(*words)]
    assert sum(run.communicate()[1].count(": done") for run in runs) == missing
    assert [run.returncode for run in runs] == [0, 0]
    assert results(tmp_path) == results(finished / "out")


def test_a_scan_that_another_run_holds_is_put_off_and_then_waited_for(study):
    raw, out = study
    for name in SCANS[1:]:
        (out / f"sub-1/ses-pre/anat/{name}_failure.json").write_text('{"cause": "earlier"}')
    order, lock = [], locked(Place(out, {"sub": "1", "ses": "pre", "run": "1"}).lock)
    lock.__enter__()

    def progress(count, total, outcome):
        order.append(outcome and outcome.name)
        if count == 1:
            lock.__exit__(None, None, None)

    result = grisea.run_participants(raw, out, participants="1", nprocs=1, progress=progress)
    assert (order, result.kept) == ([None, SCANS[2], SCANS[1]], SCANS)
    assert list_scans(out)[1].status == "ok"


def test_a_dead_worker_is_replaced_and_costs_only_its_own_call():
    with workers(2) as pool:
        doomed, others = pool.submit(os._exit, 9), pool.map(abs, range(-3, 1))
        assert list(others) == [3, 2, 1, 0]
        assert "exit status 9" in str(doomed.exception())
        assert isinstance(pool.submit(int, "x").exception(), ValueError)
        running = pool.submit(time.sleep, 600)
    assert running.done()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("raw raw participant", "not a cohort's results"),
        ("raw out participant --job tumor", "holds tissue results"),
        ("raw out group --job tumor", "holds tissue results"),
        ("raw new group", "not a folder of grisea's results"),
        ("raw new subject", "participant or group"),
        ("raw new participant --job liver", "--job takes"),
        ("raw new participant --method guess", "--method takes"),
        ("raw new participant --outputs dsge", "cannot name 'dsge'"),
        ("raw new participant --outputs mni", "Add --mni"),
        ("raw new participant --mni --method fcm", "--mni does not apply"),
        ("raw new participant --mni --job cord", "--mni does not apply"),
        ("raw new participant --atlas raw", "raw"),
        ("raw new participant --nprocs 0", "at least 1"),
        ("raw new participant --participant-label 7", "sub-7"),
    ],
)
def test_refusals(finished, command, monkeypatch, words, cause):
    monkeypatch.chdir(finished)
    status, _, error = command("run", *words.split())
    assert status == 2
    assert cause in error
    assert not Path("new").exists()


def test_a_later_format_is_refused(study):
    raw, out = study
    description = json.loads((path := out / "dataset_description.json").read_text())
    path.write_text(json.dumps(description | {"grisea": {"format": 2}}))
    for call in (grisea.run_participants, grisea.run_group, lambda _, folder: list_scans(folder)):
        with pytest.raises(grisea.InputError, match="later version"):
            call(raw, out)
