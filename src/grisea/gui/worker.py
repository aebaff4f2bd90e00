"""The process that segments. It waits with the library loaded, and can be ended at any moment."""

import gc
import multiprocessing
import shutil
import signal
import tempfile
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock
from typing import Any

import grisea
from grisea.errors import InputError
from grisea.gui.jobs import Call
from grisea.startup import tune_process

COMPILING = "Compiling for this machine, which is done once"
ENDED = "The run was ended from outside, most likely for lack of memory. Downsample the scan."


class Cancelled(Exception):
    pass


class Worker:
    def __init__(self, workspace: Path, threads: int | None) -> None:
        self._workspace, self._threads = workspace, threads
        self._busy, self._changing = Lock(), Lock()
        self._cancelled = self._closed = False
        self._start()

    def run(self, call: Call, folder: Path) -> Iterator[str]:
        """Yield each step, until `folder` has the `result`, and any `scans` and `stages`."""
        if not self._busy.acquire(blocking=False):
            raise InputError("Another run is under way. Wait for it, or cancel it.")
        self._cancelled, kind = False, "step"
        try:
            if not self._process.is_alive():
                self._restart()
            self._pipe.send((call, folder, self._threads))
            while (message := self._pipe.recv())[0] == "step":
                yield message[1]
            kind, text = message
        except (EOFError, OSError):
            raise Cancelled if self._cancelled else InputError(ENDED) from None
        finally:
            if kind == "step":  # it has died, or nobody listens any more
                self._restart()
            if kind != "done":
                shutil.rmtree(folder, ignore_errors=True)
            self._busy.release()
        if kind != "done":
            raise (InputError if kind == "refused" else RuntimeError)(text)

    def cancel(self) -> None:
        if self._busy.locked():
            self._cancelled = True
            self._process.kill()

    def close(self) -> None:
        self._closed = True
        self._restart()

    def _restart(self) -> None:
        with self._changing:
            self._process.kill()
            self._process.join()
            if not self._closed:
                self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._workspace), daemon=True)
        self._process.start()
        theirs.close()


def _serve(pipe: Connection, workspace: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_process()
    tempfile.tempdir = str(workspace)  # so that a cancelled run leaves no unpacked DICOM behind
    _warm_up()
    try:
        while True:
            pipe.send(_answer(pipe, *pipe.recv()))
            gc.collect()  # a failure's traceback holds the scan's arrays in a cycle
    except (EOFError, OSError):  # the server was killed, and could not clear up
        shutil.rmtree(workspace, ignore_errors=True)


def _warm_up() -> None:
    """Spend the imports, and what Numba does at its first call, while the user chooses."""
    import numpy as np

    from grisea.align.resample import sample

    for name in ("segment_tissue", "segment_tumor", "segment_cord", "save"):
        getattr(grisea, name)
    sample(np.zeros((2, 2, 2), np.float32), np.zeros((3, 2), np.float32))


def _answer(pipe: Connection, call: Call, folder: Path, threads: int | None) -> tuple[str, str]:
    from grisea.parallel import on_compiling

    def progress(step: str) -> None:
        pipe.send(("step", step))

    try:
        with on_compiling(lambda: progress(COMPILING)):
            result = getattr(grisea, call.function)(
                **call.arguments, threads=threads, progress=progress
            )
            progress("Writing")
            grisea.save(result, folder / "result", threads=threads)
        if isinstance(result, grisea.TumorResult):  # whose folder has no scans
            _store(folder / "scans.npz", dict([*grisea.aligned_scans(result).items()][1:]))
            _store(folder / "stages.npz", dict(result.stages))
    except InputError as error:
        return "refused", str(error)
    except Exception as error:
        traceback.print_exc()
        return "failed", repr(error)
    return "done", ""


def _store(path: Path, images: dict[str, Any]) -> None:
    import nibabel as nib
    import numpy as np

    np.savez(path, **{key: nib.as_closest_canonical(one).dataobj for key, one in images.items()})
