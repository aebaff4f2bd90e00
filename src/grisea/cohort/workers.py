"""Where work that spans scans is run: in processes here, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from queue import LifoQueue
from typing import Any

from grisea.child import Child, WorkerDied
from grisea.errors import InputError
from grisea.io.extras import require
from grisea.parallel import usable_cores, using_threads

WORKER_BYTES = 1.5e9  # what a worker may need for a 1 mm head in four sequences
CONNECT_SECONDS = 10
DIED = "A worker died, probably for lack of memory. Allow more, or lower --nprocs."


class LocalWorkers(ThreadPoolExecutor):
    """Each thread hands its call to a process. One that dies costs no other call."""

    def __init__(self, size: int) -> None:
        super().__init__(size, "grisea-worker")
        self._children = [Child() for _ in range(size)]
        self._idle: LifoQueue[Child] = LifoQueue()  # so that none is started without need
        for child in self._children:
            self._idle.put(child)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, partial(function, *args, **kwargs))

    def close(self) -> None:
        """At once, whatever is running."""
        self.shutdown(wait=False, cancel_futures=True)
        for child in self._children:
            child.close()
        self.shutdown()

    def _call(self, call: Callable[[], Any]) -> Any:
        child = self._idle.get()
        try:
            return next(child.run(call))
        except WorkerDied:  # the first death may have had nothing to do with this call
            return next(child.run(call))
        finally:
            self._idle.put(child)


def worker_count(nprocs: int | None) -> int:
    """By default one for each core, as far as the memory goes."""
    if nprocs is not None:
        if nprocs < 1:
            raise InputError(f"--nprocs must be at least 1, not {nprocs}.")
        return nprocs
    if not hasattr(os, "sysconf"):
        return usable_cores()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return max(1, min(usable_cores(), int(memory / WORKER_BYTES)))


@contextmanager
def workers(nprocs: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """Local processes, or the workers of the Dask `scheduler`. Leaving cancels what is left."""
    if scheduler is None:
        with closing(LocalWorkers(worker_count(nprocs))) as local:
            yield local
        return
    if nprocs is not None:
        raise InputError("With --scheduler, the cluster decides on processes. Leave out --nprocs.")
    distributed = require("distributed", "cluster", "--scheduler")
    remedy = "Check that it is running, and the address that it printed."
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}. {remedy}") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except CancelledError as error:
            raise InputError(f"The Dask scheduler at {scheduler} was lost. {remedy}") from error


@contextmanager
def worker_map(
    nprocs: int | None = None, scheduler: str | None = None
) -> Iterator[Callable[..., Any]]:
    """A `map` over `nprocs` processes or a Dask `scheduler`, for `learn_cord` and its like."""
    with workers(nprocs, scheduler) as executor:
        try:
            yield lambda function, items: executor.map(partial(_on_one_thread, function), items)
        except Exception as error:
            if killed_its_worker(error):
                raise InputError(DIED) from error
            raise


def _on_one_thread(function: Callable[[Any], Any], item: Any) -> Any:
    with using_threads(1):
        return function(item)


def killed_its_worker(error: BaseException | None) -> bool:
    return isinstance(error, WorkerDied) or type(error).__name__ == "KilledWorker"
