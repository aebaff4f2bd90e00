"""A child process that makes calls for this one, and can be ended at any moment.

Those of `multiprocessing` would run the caller's script again, and outlive a killed parent.
"""

import gc
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

from grisea.startup import tune_process

# Ctrl-C reaches every process of the terminal, and is the parent's to handle.
SERVE = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from grisea.child import serve; serve()"
)
_telling = Lock()


class WorkerDied(RuntimeError):
    pass


def _nothing() -> None:
    pass


class Child:
    """It calls `prepare` when it starts, and `orphaned` if it has to end because this one has."""

    def __init__(
        self, prepare: Callable[[], Any] = _nothing, orphaned: Callable[[], Any] = _nothing
    ) -> None:
        self._hooks = prepare, orphaned
        self._process: subprocess.Popen[bytes] | None = None
        self._changing, self._closed = Lock(), False

    def start(self) -> subprocess.Popen[bytes]:
        """Unless it is running."""
        with self._changing:
            if self._closed:
                raise WorkerDied("closed")
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", SERVE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                )
                _send(_packed(self._hooks), self._process.stdin)
            return self._process

    def run(self, call: Callable[[], Any]) -> Iterator[Any]:
        """Yield what `call` passes to `tell`, and last its value. Leaving early kills the child."""
        message, process, kind = _packed(call), self.start(), "told"
        assert process.stdout
        try:
            _send(message, process.stdin)
            while kind == "told":
                kind, value = pickle.loads(pickle.load(process.stdout))
                if kind == "told":
                    yield value
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise WorkerDied(f"exit status {_end(process)}") from None
        finally:
            if kind == "told":
                _end(process)
        if kind == "raised":
            raise value
        yield value

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    def close(self) -> None:
        """Kill it, and start no other."""
        with self._changing:
            self._closed = True
        if self._process:
            _end(self._process)


def tell(news: Any) -> None:
    """From a call in the child to the parent."""
    _answer(_packed(("told", news)))


def serve() -> None:
    """Make the calls that come on standard input, and end the moment that it closes."""
    tune_process()
    pipe, _ = _pipes()
    calls: SimpleQueue[bytes] = SimpleQueue()
    prepare, orphaned = pickle.loads(pickle.load(pipe))

    def listen() -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    calls.put(pickle.load(pipe))
            orphaned()
        finally:
            os._exit(0)

    Thread(target=listen, daemon=True).start()
    prepare()
    for number in count():
        _answer(_outcome(calls.get()))
        gc.collect()  # a failure's traceback holds the scan's arrays in a cycle
        if not number:  # what the imports made need not be searched for garbage again
            gc.freeze()


def _outcome(call: bytes) -> bytes:
    try:
        return _packed(("returned", pickle.loads(call)()))
    except Exception as error:
        error.add_note(traceback.format_exc())
        return _packed(("raised", error))


@cache
def _pipes() -> tuple[IO[bytes], IO[bytes]]:
    """From and to the parent, moved to where no library reads or prints."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _answer(message: bytes) -> None:
    with _telling, suppress(OSError):  # the parent has gone, which `listen` sees to
        _send(message, _pipes()[1])


def _packed(value: Any) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def _send(message: bytes, pipe: IO[bytes] | None) -> None:
    """Pickled once more, so that it is taken whole from the pipe before anything is imported."""
    assert pipe
    pickle.dump(message, pipe)
    pipe.flush()


def _end(process: subprocess.Popen[bytes]) -> int:
    process.kill()
    with suppress(OSError), process:
        pass
    return process.wait()
