"""Whom the server answers, what it reads, and what it leaves behind."""

import json
import os
import shutil
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import nrrd
import numpy as np
import pytest

import grisea
from grisea.gui import uploads
from grisea.gui.calls import call_for
from grisea.gui.jobs import JOBS
from grisea.gui.reach import Reach


def ask(address, method="GET", body=None, **headers):
    parts = urlsplit(address)
    if isinstance(body, dict):
        body, headers["Content-Type"] = json.dumps(body), "application/json"
    connection = HTTPConnection(parts.netloc)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, address.split(parts.netloc)[1], body, headers)
    with connection.getresponse() as response:
        return response.status, response.read(), response.headers


def post(server, route, **body):
    """The answer, or the last line of it."""
    return json.loads(ask(server.address + route, "POST", body)[1].splitlines()[-1])


def test_only_the_page_itself_is_answered(server):
    state, origin = server.address + "state", server.address.rsplit("/", 2)[0]
    assert origin.startswith("http://127.0.0.1:")
    assert ask(state)[0] == ask(state, Origin=origin)[0] == 200
    assert ask(state, Host="localhost:8000")[0] == 200  # through a tunnel
    for address in (
        f"{origin}/",
        f"{origin}/state",
        f"{origin}/{'x' * 32}/state",
        f"{origin}/%e9/",
    ):
        assert ask(address)[0] == 403
    assert ask(state, Host="other.example")[0] == 403
    assert ask(state, Origin="http://other.example")[0] == ask(state, Origin="null")[0] == 403
    assert ask(state, Sec_Fetch_Site="same-site", Sec_Fetch_Dest="script")[0] == 403
    assert "default-src 'self'" in ask(server.address)[2]["Content-Security-Policy"]


def test_the_browsers_ticket_works_once(server):
    status, _, headers = ask(server.ticket)
    assert status == 303 and server.address.endswith(headers["Location"])
    assert ask(server.ticket)[0] == 403


def test_nothing_outside_the_paths_is_read(server, root, inputs, tmp_path):
    outside, folder = inputs / "head_T1w.nii.gz", root / "links"
    folder.mkdir()
    (folder / "T1.nii.gz").symlink_to(outside)
    for path in (outside, root / os.path.relpath(outside, root), folder / "T1.nii.gz"):
        scans = [{"path": str(path), "role": "t1"}]
        assert "outside the paths" in post(server, "open", path=str(path))["error"]
        assert "outside the paths" in post(server, "scan", path=str(path), series=None)["error"]
        assert "outside the paths" in post(server, "run", job="tissue", scans=scans)["error"]
    assert "outside the paths" in post(server, "open", path=str(folder))["error"]
    assert "outside the paths" in post(server, "browse", path=str(root.parent))["error"]
    for name, cause in {"template": "outside the paths", "levels": "does not apply"}.items():
        options = {name: str(inputs)}
        assert cause in post(server, "run", job="cord", scans=[], options=options)["error"]

    nrrd.write(str(tmp_path / "a.nhdr"), np.arange(64.0).reshape(4, 4, 4), relative_data_path=False)
    ask(server.address + "drops/a1?name=a.nhdr", "PUT", (tmp_path / "a.nhdr").read_bytes())
    assert "that the page may read" in post(server, "drops/a1")["error"]
    (root / "pair").mkdir()
    nrrd.write(str(root / "pair/a.nhdr"), np.arange(64.0).reshape(4, 4, 4))
    assert post(server, "open", path=str(root / "pair"))["scans"][0]["shape"] == [4, 4, 4]


def test_uploads_are_limited_and_stay_in_their_folder(server):
    drop = server.address + "drops/b2?name="
    status, answer, _ = ask(drop + "T1.nii", "PUT", Content_Length=str(uploads.MAX_BYTES + 1))
    assert status == 400 and b"limited to 8 GiB" in answer
    assert "limited" in post(server, "room", bytes=1, files=uploads.MAX_FILES + 1)["error"]
    for name in ("../T1.nii", str(server.workspace / "T1.nii"), ""):
        assert ask(drop + quote(name), "PUT", b"")[0] == 400
    assert not list(server.workspace.rglob("T1.nii"))


def test_a_dropped_result_is_kept_when_corrected_and_its_report_runs_nothing(
    server, tissue, output, tmp_path
):
    grisea.save(tissue, tmp_path)
    for path in tmp_path.iterdir():
        ask(f"{server.address}drops/c3?name=old/{path.name}", "PUT", path.read_bytes())
    address = f"{server.address}results/{post(server, 'drops/c3')['results'][0]['id']}"
    assert "sandbox" in ask(address + "/report")[2]["Content-Security-Policy"]
    (output / "head_T1w_tissue").mkdir()  # the user's
    answer = json.loads(ask(address + "/correction", "POST", bytes([0, 0, 0, 0, 3]))[1])
    assert (answer["changed"], answer["folder"]) == (1, str(output / "head_T1w_tissue-2"))
    assert (output / "head_T1w_tissue-2/desc-manual_dseg.nii.gz").exists()
    ask(address, "DELETE")
    assert (output / "head_T1w_tissue-2/dseg.nii.gz").exists()


def test_a_studys_series_are_given_as_the_command_takes_them(server, root, data):
    study = shutil.copytree(data / "formats/dicom_mixed_orientations/dicom", root / "study")
    first, second = post(server, "open", path=str(study))["scans"]
    assert first["series"] != second["series"]
    scans = [{"path": str(study), "series": second["series"], "role": "t1"}]
    error = post(server, "run", job="tissue", scans=scans)["error"]
    assert error.startswith(f"study (series {second['series']})")


def test_the_form_offers_what_the_library_has():
    from grisea.api import method, strip, tumor_method
    from grisea.api.steps import STEPS

    assert list(JOBS["tissue"]["methods"]) == list(method.OPTIONS)
    assert tuple(JOBS["strip"]["methods"]) == strip.METHODS
    offered = {name: tuple(one["fields"]) for name, one in JOBS["tumor"]["methods"].items()}
    assert offered == {name: (*own, "dicom_seg") for name, own in tumor_method.OPTIONS.items()}
    for kind in ("denoise", "enhance", "strip"):
        choices = JOBS["tissue"]["methods"]["model"]["fields"][kind]["choices"]
        assert set(choices) == {"", *STEPS[kind]}


def test_a_form_s_masks_and_options_go_to_the_call_and_not_the_method(tmp_path):
    study, mask, atlas = (tmp_path / name for name in ("study", "mask.nii", "atlas"))
    scans = [{"path": study, "series": "3", "role": "t1"}, {"path": mask, "role": "exclude"}]
    own = {"atlas": atlas, "mni": True, "dicom_seg": True}
    form = {"job": "tissue", "scans": scans, "options": {"strip": "bet", **own}}
    reach = Reach((tmp_path,), tmp_path)
    inputs = {"study": study, "series": "t1=3", "exclude": mask}
    assert call_for(form, reach).arguments == {
        "method": grisea.Method(strip="bet"),
        **inputs,
        **own,
    }
    with pytest.raises(grisea.InputError, match="not 'exclude'"):
        call_for({"job": "tumor", "scans": scans}, reach)


def test_a_result_that_another_tab_closed_is_no_fault(server):
    assert ask(server.address + "results/999", "DELETE")[0] == 200
    assert b"has been closed" in ask(server.address + "results/999/download")[1]


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("ending", ["quit", "SIGTERM", "SIGKILL"])
def test_uploads_are_deleted_on_exit(tmp_path, ending):
    words = [sys.executable, "-c", "from grisea.cli import main; main()", "gui", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    ) as process:
        address = process.stdout.readline().split()[-1]
        ask(address + "drops/d4?name=T1.nii", "PUT", b"voxels")
        uploaded = list(tmp_path.rglob("T1.nii"))
        if ending == "quit":
            ask(address + "quit", "POST")
        else:
            process.send_signal(getattr(signal, ending))
        assert "Traceback" not in process.stdout.read()  # which ends when the worker has, too
    assert uploaded and not list(tmp_path.iterdir())
    assert process.returncode == 0 or ending == "SIGKILL"


def test_a_missing_path_or_a_taken_port_is_refused(command, server, tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    status, _, said = command("gui", tmp_path / "absent")
    assert status == 2 and "does not exist" in said
    status, _, said = command("gui", "--port", urlsplit(server.address).port)
    assert status == 2 and "Choose another" in said
