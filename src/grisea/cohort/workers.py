"""Where work that spans scans is run: in processes here, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from grisea.cohort.local import LocalWorkers, WorkerDied
from grisea.errors import InputError
from grisea.io.extras import require
from grisea.parallel import usable_cores

WORKER_BYTES = 1.5e9  # what a worker may need for a 1 mm head in four sequences
CONNECT_SECONDS = 10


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
    """Local processes, or the workers of the Dask `scheduler`. Leaving cancels what is left.

    Its `map` is what `learn_cord` and its like take.
    """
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


def killed_its_worker(error: BaseException | None) -> bool:
    return isinstance(error, WorkerDied) or type(error).__name__ == "KilledWorker"
