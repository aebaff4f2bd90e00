import errno
import hashlib
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grisea import InputError
from grisea.io.folder import check_output, publishing

FIRST = {"a": "1", "same": "0", "sub/b": "2"}
SECOND = {"a": "3", "same": "0", "other/c": "4"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new" / "résultat 1"


def publish(folder, files, provenance=None, inputs=()):
    with publishing(folder, provenance or {}, inputs) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    found = {path.relative_to(folder).as_posix(): path.read_text() for path in files}
    assert found.pop("provenance.json")
    return found


def test_the_provenance_lists_the_outputs(out):
    provenance = {"settings": {1: (2, 3)}}
    with publishing(out, provenance) as staging:
        (staging / "a").write_text("1")
        provenance["seconds"] = 2
        assert not (out / "a").exists()
    record = json.loads((out / "provenance.json").read_text())
    assert (record["program"], record["format"], record["seconds"]) == ("grisea", 1, 2)
    assert record["outputs"] == {"a": hashlib.sha256(b"1").hexdigest()}
    check_output(out, ["a"])


def test_a_new_result_replaces_the_old_and_nothing_else(out):
    publish(out, {**FIRST, "edited": "5"})
    (out / "notes").write_text("mine")
    (out / "edited").write_text("6")
    publish(out, SECOND)
    assert content(out) == {**SECOND, "notes": "mine", "edited": "6"}
    assert not (out / "sub").exists()


@pytest.mark.parametrize("name", ["a", "other/c", "provenance.json"])
def test_a_foreign_or_edited_file_is_never_replaced(out, name):
    publish(out, FIRST)
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text('{"program": "grisea", "format": 1}')
    before = content(out)
    with pytest.raises(InputError, match="in the way"):
        check_output(out, SECOND)
    with pytest.raises(InputError, match="in the way"):
        publish(out, SECOND)
    assert content(out) == before


def test_a_link_is_the_users(out, tmp_path):
    publish(out, FIRST)
    (out / "a").rename(tmp_path / "kept")
    (out / "a").symlink_to(tmp_path / "kept")
    with pytest.raises(InputError, match="in the way"):
        publish(out, SECOND)


def test_a_file_where_a_subfolder_must_go(out):
    publish(out, FIRST)
    (out / "other").write_text("mine")
    with pytest.raises(InputError):
        publish(out, SECOND)
    assert content(out) == {**FIRST, "other": "mine"}


@pytest.mark.parametrize("by", ["path", "hash"])
def test_an_earlier_output_that_is_an_input_stays(out, by):
    def citing(name):
        sha256 = hashlib.sha256((out / name).read_bytes()).hexdigest()
        return {"inputs": [out / name]} if by == "path" else {"provenance": {"t1": sha256}}

    publish(out, FIRST)
    with pytest.raises(InputError, match="is an input"):
        publish(out, SECOND, **citing("a"))
    publish(out, SECOND, **citing("sub/b"))
    publish(out, SECOND)
    assert content(out) == {**SECOND, "sub/b": "2"}


def test_an_input_in_the_way_is_found_before_computing(out):
    publish(out, FIRST)
    with pytest.raises(InputError, match="is an input"):
        check_output(out, ["a"], [out / "sub" / ".." / "a"])


def test_checking_and_failing_leave_nothing(out, tmp_path):
    check_output(out, FIRST)
    with pytest.raises(ZeroDivisionError), publishing(out, {}) as staging:
        (staging / "a").write_text(str(1 / 0))
    assert not any(tmp_path.iterdir())


def test_a_folder_that_cannot_be_written(out, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", tmp_path / "file" / "out"):
        with pytest.raises(InputError, match="Cannot write"):
            check_output(folder, FIRST)

    def refuse(**_):  # permissions do not stop root, as whom tests may run
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    with pytest.raises(InputError, match="Permission denied"):
        check_output(out, FIRST)


def test_a_full_disk(out):
    publish(out, FIRST)
    with pytest.raises(InputError, match="No space left"), publishing(out, {}) as staging:
        (staging / "a").write_text("3")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert content(out) == FIRST


def test_killed_at_any_step(out, tmp_path, monkeypatch):
    publish(out, FIRST)
    remains, replace = [], Path.replace

    def copy_then_replace(source, target):
        remains.append(shutil.copytree(out, tmp_path / f"killed{len(remains)}"))
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_then_replace)
        publish(out, SECOND)
    assert len(remains) == 8
    assert not any((folder / "provenance.json").exists() for folder in remains[1:])
    for folder in remains:
        check_output(folder, SECOND)
        assert content(folder) == FIRST


def test_runs_into_one_folder_take_turns(out):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(publish, [out] * 8, [FIRST, SECOND] * 4))
    assert content(out) in (FIRST, SECOND)


def test_results_with_prefixes_share_a_folder(tmp_path):
    for prefix, name in [("a_", "a_1"), ("b_", "b_1"), ("a_", "a_2")]:
        with publishing(tmp_path, {}, prefix=prefix) as staging:
            (staging / name).write_text(name)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"a_2", "a_provenance.json", "b_1", "b_provenance.json"}
