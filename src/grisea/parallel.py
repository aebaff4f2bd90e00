"""Serial Numba kernels, run side by side on threads.

Work is cut into blocks that depend on its size alone and results return in order, so the
thread count never changes an answer.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from grisea.startup import import_without

T = TypeVar("T")
R = TypeVar("R")

# Everything that helps loops vectorise, but not the promise that there is no NaN.
FAST_MATH = {"afn", "arcp", "contract", "nsz", "reassoc"}

COLUMNS = 16384

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the machine code wherever Numba can write it."""
    import numba

    # Numba looks for BLAS, which no kernel uses, by importing all of scipy.linalg.
    import_without("numba.np.arraymath", "scipy.linalg.cython_blas")
    options: dict[str, Any] = {"nogil": True, "fastmath": FAST_MATH, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        return numba.njit(**options)(function)


@contextmanager
def on_compiling(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` whenever the enclosed work has to compile a kernel."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            tell()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Run the enclosed work on `count` threads (None: every usable core), and BLAS on one."""
    token = _threads.set(count)
    try:
        with threadpool_limits(1):
            yield
    finally:
        _threads.reset(token)


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """One pool per size and process, since threads do not survive a fork."""
    # Work that is already on the pool stays on its thread: waiting for the pool would deadlock.
    return ThreadPoolExecutor(count, "grisea", initializer=_threads.set, initargs=(1,))


def each(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` on the threads."""
    items = list(items)
    count = _threads.get() or usable_cores()
    if count == 1 or len(items) < 2:
        return [function(item) for item in items]
    futures = [_pool(count, os.getpid()).submit(function, item) for item in items]
    wait(futures)  # if one fails, none is left running
    return [future.result() for future in futures]


def in_blocks(function: Callable[..., R], length: int, step: int, *arguments: Any) -> list[R]:
    """Call `function(start, stop, *arguments)` on each `step` items of `length`, on the threads."""
    return each(
        lambda start: function(start, min(start + step, length), *arguments), range(0, length, step)
    )


def in_columns(function: Callable[..., Any], *arrays: Any) -> Any:
    """`function(*arrays)` for a function that treats each column alone, a cacheful at a time."""

    def part(start: int, stop: int) -> Any:
        return function(*(array[..., start:stop] for array in arrays))

    return np.concatenate(in_blocks(part, arrays[0].shape[-1], COLUMNS), -1)
