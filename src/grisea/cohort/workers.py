"""Where work that spans scans is run: in processes here, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from functools import partial
from typing import Any

from grisea.cohort.local import LocalWorkers, WorkerDied
from grisea.errors import InputError
from grisea.io.extras import require
from grisea.parallel import usable_cores, using_threads

WORKER_BYTES = 1.5e9  # what a worker may need for a 1 mm head in four sequences
CONNECT_SECONDS = 10
DIED = "A worker died, probably for lack of memory. Allow more, or lower --nprocs."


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
        local = LocalWorkers(worker_count(nprocs))
        try:
            yield local
        finally:
            local.stop()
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
