"""Serial Numba kernels, run side by side on threads.

Work is cut into blocks that depend on its size alone and results return in order, so the
thread count never changes an answer.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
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


@cache
def wake_numba() -> None:
    """Spend now the tenth of a second that its first call takes, all of it holding the GIL."""
    kernel(_nothing)()


def _nothing() -> None:
    pass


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
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """All but one of `count` threads. Each process has its own, as none survives a fork."""
    return ThreadPoolExecutor(count - 1, "grisea", initializer=_threads.set, initargs=(count,))


def together(*calls: Callable[[], Any]) -> list[Any]:
    """The results of a few calls. The first may use the threads that the others leave idle.

    If several fail, the earliest in the list raises its error, whichever failed sooner.
    """
    count = _threads.get() or usable_cores()
    if count == 1:
        return [call() for call in calls]
    outcomes: list[Future[Any]] = [Future() for _ in calls]
    jobs, helpers = list(zip(calls, outcomes, strict=True)), _helpers(count, os.getpid())
    waiting = deque(jobs[1:])
    asked = [helpers.submit(_work_off, waiting) for _ in jobs[1:count]]
    try:
        _work_off(deque(jobs[:1]))
        _work_off(waiting)
    finally:
        waiting.clear()
        for helper in asked:  # none is left running, and none that is busy elsewhere is awaited
            if not helper.cancel():
                helper.result()
    return [outcome.result() for outcome in outcomes]


def _work_off(waiting: deque[tuple[Callable[[], Any], Future[Any]]]) -> None:
    with suppress(IndexError):
        while True:
            call, outcome = waiting.popleft()
            try:
                outcome.set_result(call())
            except Exception as error:
                outcome.set_exception(error)


def each(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` on the threads. Of several items, each keeps to one thread."""

    def alone(item: T) -> R:
        _threads.set(1)
        return function(item)

    items = list(items)
    if len(items) == 1:
        return [function(items[0])]
    return together(*(partial(copy_context().run, alone, item) for item in items))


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
