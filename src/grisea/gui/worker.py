"""The process that segments. It waits with the library loaded, and can be ended at any moment."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import grisea
from grisea.child import Child, WorkerDied, tell
from grisea.errors import InputError
from grisea.gui.calls import Call

COMPILING = "Compiling for this machine, which is done once"
ENDED = "The run was ended from outside, most likely for lack of memory. Downsample the scan."


class Cancelled(Exception):
    pass


class Worker:
    """If the server is killed, it deletes the `workspace` in its place."""

    def __init__(self, workspace: Path, threads: int | None) -> None:
        clear_up = partial(shutil.rmtree, workspace, ignore_errors=True)
        self._child = Child(partial(_prepare, workspace), clear_up)
        self._threads, self._busy, self._cancelled = threads, Lock(), False
        self._child.start()

    def run(self, call: Call, folder: Path) -> Iterator[str]:
        """Yield each step, until `folder` has the `result`, and any `scans` and `stages`."""
        if not self._busy.acquire(blocking=False):
            raise InputError("Another run is under way. Wait for it, or cancel it.")
        self._cancelled = False
        try:
            yield from self._child.run(partial(_segment, call, folder, self._threads))
        except WorkerDied:
            raise Cancelled if self._cancelled else InputError(ENDED) from None
        finally:
            self._busy.release()
            with suppress(WorkerDied):  # the page has been quit
                self._child.start()

    def cancel(self) -> None:
        if self._busy.locked():
            self._cancelled = True
            self._child.kill()

    def close(self) -> None:
        self._child.close()


def _prepare(workspace: Path) -> None:
    """Spend the imports, and what Numba does at its first call, while the user chooses."""
    import grisea.report.tissue
    from grisea.parallel import wake_numba

    tempfile.tempdir = str(workspace)  # so that a cancelled run leaves no unpacked DICOM behind
    for name in ("segment_tissue", "segment_tumor", "segment_cord", "save"):
        getattr(grisea, name)
    wake_numba()


def _segment(call: Call, folder: Path, threads: int | None) -> str:
    from grisea.parallel import on_compiling

    with on_compiling(partial(tell, COMPILING)):
        result = getattr(grisea, call.function)(**call.arguments, threads=threads, progress=tell)
        tell("Writing")
        grisea.save(result, folder / "result", threads=threads)
    if isinstance(result, grisea.TumorResult):  # whose folder has no scans
        _store(folder / "scans.npz", dict([*grisea.aligned_scans(result).items()][1:]))
        _store(folder / "stages.npz", dict(result.stages))
    return "Opening"


def _store(path: Path, images: dict[str, Any]) -> None:
    import nibabel as nib
    import numpy as np

    np.savez(path, **{key: nib.as_closest_canonical(one).dataobj for key, one in images.items()})
