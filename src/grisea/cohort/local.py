"""Worker processes on this machine.

Those of `multiprocessing` would run the caller's script again, outlive a killed parent, and all
fail when one dies.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import Any

from grisea.startup import tune_process

# Ctrl-C reaches every process of the terminal, and is the parent's to handle.
SERVE = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from grisea.cohort.local import serve; serve()"
)


class WorkerDied(RuntimeError):
    pass


class LocalWorkers(ThreadPoolExecutor):
    """Each thread hands its calls to a process of its own, and starts another if that one dies."""

    def __init__(self, size: int) -> None:
        super().__init__(size, "grisea-worker")
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._starting = threading.Lock()
        self._stopped = False

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, (function, args, kwargs))

    def stop(self) -> None:
        """At once, whatever is running."""
        with self._starting:
            self._stopped = True
        self.shutdown(wait=False, cancel_futures=True)
        for process in self._processes.values():
            process.kill()
        self.shutdown()
        for process in self._processes.values():
            _close(process)

    def _call(self, call: tuple[Any, ...]) -> Any:
        message = pickle.dumps(call, pickle.HIGHEST_PROTOCOL)
        for _ in range(2):  # the first death may have had nothing to do with this call
            process = self._process()
            assert process.stdin and process.stdout
            try:
                pickle.dump(message, process.stdin)
                process.stdin.flush()
                value, error = pickle.loads(pickle.load(process.stdout))
            except (EOFError, OSError, pickle.UnpicklingError):
                _close(process)
                continue
            if error:
                raise error
            return value
        raise WorkerDied(f"exit status {process.returncode}")

    def _process(self) -> subprocess.Popen[bytes]:
        thread = threading.get_ident()
        with self._starting:
            if self._stopped:
                raise WorkerDied("stopped")
            if thread not in self._processes or self._processes[thread].poll() is not None:
                self._processes[thread] = subprocess.Popen(
                    [sys.executable, "-P", "-c", SERVE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                )
            return self._processes[thread]


def _close(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError), process:
        pass


def serve() -> None:
    """Answer calls from standard input, and end the moment that it closes."""
    tune_process()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the answers
    messages: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    for number in count():
        pickle.dump(_answer(messages.get()), answers)
        answers.flush()
        if not number:  # what the imports made need not be searched for garbage again
            gc.collect()
            gc.freeze()


def _answer(message: bytes) -> bytes:
    try:
        function, args, kwargs = pickle.loads(message)
        return pickle.dumps((function(*args, **kwargs), None), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps((None, error))
