"""Output folders: a result appears whole or not at all, and other people's files are left alone.

A result's `provenance.json` lists its files and their hashes under `outputs`. A file is grisea's
to replace or remove only while it has the hash listed there. The provenance leaves first and
arrives last, so a folder that has one holds a whole result.

Several results can share a folder, each with a `prefix` before the name of its provenance.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nibabel.spatialimages import SpatialImage

from grisea.errors import InputError
from grisea.io.drafts import check_writable, writing
from grisea.io.locks import locked
from grisea.io.stored import Source, file_sha256
from grisea.parallel import each

PROVENANCE, FORMAT = "provenance.json", 1
WORK = ".grisea-partial"  # holds `new`, the result on its way in, and `old`, the one on its way out

Folder = str | os.PathLike[str]


def check_output(
    folder: Folder,
    names: Iterable[str],
    inputs: Iterable[Source] = (),
    prefix: str = "",
    command: str | None = None,
) -> None:
    """Before computing: would `names` replace an input, a foreign file, or another's result?"""
    folder = Path(folder)
    check_writable(folder)
    if folder.exists():
        with writing(folder), locked(folder):
            _roll_back(folder, prefix)
            owned = _owned(folder, prefix)
            if command:
                _check_same_command(folder / (prefix + PROVENANCE), command, owned)
            _check_free(folder, [*names, prefix + PROVENANCE], owned, _paths(inputs))


@contextmanager
def publishing(
    folder: Folder, provenance: dict[str, Any], inputs: Iterable[Source] = (), prefix: str = ""
) -> Iterator[Path]:
    """Yield an empty folder whose files, subfolders too, replace the earlier result in `folder`.

    `provenance` is written when the block ends, so the block may still add to it. It gains
    `program`, `format`, `outputs` and its own `checksum`.

    An earlier output is this run's input if it is among `inputs`, or if its hash occurs anywhere
    in `provenance`. It is never replaced, and from then on it is the user's file.
    """
    folder = Path(folder)
    with writing(folder), _created(folder), locked(folder):
        _roll_back(folder, prefix)
        staging = _work(folder, prefix) / "new"
        try:
            staging.mkdir(parents=True)
            yield staging
            _publish(folder, provenance, _paths(inputs), prefix)
        finally:
            _roll_back(folder, prefix)


@contextmanager
def publishing_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a path whose file then becomes `path`. A different file there needs `overwrite`."""
    folder = path.parent
    with writing(path), _created(folder), locked(folder):
        _roll_back(folder)
        draft = folder / WORK / path.name
        try:
            draft.parent.mkdir()
            yield draft
            if os.path.lexists(path) and not overwrite and file_sha256(path) != file_sha256(draft):
                raise InputError(f"{path} exists. Choose another name, or add --overwrite.")
            draft.replace(path)
        finally:
            _roll_back(folder)


def interrupted(folder: Path, prefix: str) -> bool:
    """Whether a run is writing here, or was killed while it was. `check_output` clears up."""
    return _work(folder, prefix).exists()


def _work(folder: Path, prefix: str) -> Path:
    return folder / (WORK + prefix)


def _publish(folder: Path, provenance: dict[str, Any], inputs: set[Path], prefix: str) -> None:
    work, last = _work(folder, prefix), prefix + PROVENANCE
    new, old = work / "new", work / "old"
    outputs = _hashes(new, [name for name in _files(new) if name != last])
    owned = _owned(folder, prefix)
    _check_same_command(folder / last, provenance.get("command"), owned)
    cited = json.dumps(provenance)
    inputs = inputs | _paths(
        folder / name for name, sha in owned.items() if sha in cited and sha != outputs.get(name)
    )
    _check_free(folder, [*outputs, last], owned, inputs)
    record = {"program": "grisea", "format": FORMAT, **provenance, "outputs": outputs}
    text = json.dumps({**record, "checksum": _checksum(json.loads(json.dumps(record)))}, indent=2)
    (new / last).write_text(text + "\n", encoding="utf-8")
    stale = [name for name in owned if (folder / name).resolve() not in inputs]
    _move(stale, folder, old)
    _move([*outputs, last], new, folder)
    _prune(folder, stale)


def _roll_back(folder: Path, prefix: str = "") -> None:
    """Undo an unfinished publication, and clear the work away. Safe to interrupt and repeat."""
    work, last = _work(folder, prefix), prefix + PROVENANCE
    new, old = work / "new", work / "old"
    if (new / last).exists():
        arrived = [name for name in _intact(folder, new / last) if not (new / name).exists()]
        _move(arrived, folder, new)
        earlier = sorted(_files(old), key=lambda name: name == last)
        _move([name for name in earlier if not os.path.lexists(folder / name)], old, folder)
        _prune(folder, arrived)
        (new / last).unlink()
    if work.exists():
        shutil.rmtree(work)


def _check_same_command(path: Path, command: str | None, owned: dict[str, str]) -> None:
    """Running a command again asks for its result to be replaced. Running another does not."""
    earlier = (_record(path) or {}).get("command")
    if len(owned) > 1 and earlier not in (command, "demo"):
        raise InputError(
            f"{path.parent} holds the result of `grisea {earlier}`, which this one would replace. "
            "Choose another folder, or delete that result."
        )


def _check_free(
    folder: Path, names: Iterable[str], owned: dict[str, str], inputs: set[Path]
) -> None:
    for name in names:
        path = folder / name
        if path.resolve() in inputs:
            raise InputError(
                f"{path} is an input, and the result would replace it. Choose another folder."
            )
        if os.path.lexists(path) and name not in owned:
            raise InputError(
                f"{path} is in the way: grisea did not write it, or it has changed since. "
                "Move it, or choose another folder."
            )


def _owned(folder: Path, prefix: str) -> dict[str, str]:
    """The hashes of the earlier result's untouched files, the provenance first."""
    provenance = folder / (prefix + PROVENANCE)
    if _record(provenance) is None:
        return {}
    return {provenance.name: file_sha256(provenance), **_intact(folder, provenance)}


def _intact(folder: Path, provenance: Path) -> dict[str, str]:
    root, listed = folder.resolve(), (_record(provenance) or {}).get("outputs", {})
    present = [
        name
        for name in listed
        if (path := root / name).is_file() and path.resolve() == path and path.is_relative_to(root)
    ]
    return {name: sha for name, sha in _hashes(root, present).items() if sha == listed[name]}


def _hashes(folder: Path, names: list[str]) -> dict[str, str]:
    return dict(zip(names, each(file_sha256, (folder / name for name in names)), strict=True))


def _record(provenance: Path) -> dict[str, Any] | None:
    """A provenance file's content, if it is as grisea wrote it."""
    try:
        record = json.loads(provenance.read_bytes())
    except (FileNotFoundError, IsADirectoryError, ValueError):
        return None
    ours = isinstance(record, dict) and record.pop("checksum", None) == _checksum(record)
    return record if ours else None


def _checksum(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def _paths(sources: Iterable[Source]) -> set[Path]:
    names = (item.get_filename() if isinstance(item, SpatialImage) else item for item in sources)
    return {Path(name).expanduser().resolve() for name in names if name}


def _files(root: Path) -> list[str]:
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)


def _prune(folder: Path, gone: Iterable[str]) -> None:
    """Remove the subfolders that these files have left empty."""
    for name in gone:
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (folder / parent).rmdir()


@contextmanager
def _created(folder: Path) -> Iterator[None]:
    """Make the folder, and take it away again if nothing ends up in it."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()
