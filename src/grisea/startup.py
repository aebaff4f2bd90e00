"""Settings for the processes that are grisea's own. They must come before NumPy is imported."""

import atexit
import gc
import os
import sys
from importlib import import_module

_own_process = False


def tune_process() -> None:
    global _own_process
    _own_process = True
    # Each of these would cost a run of seconds a tenth of one or more: idle BLAS threads, huge
    # pages for short-lived arrays, and collecting garbage during imports and at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def import_without(module: str, unwanted: str) -> None:
    """Keep a library from loading a slow optional one, unless the program is someone else's."""
    if _own_process and module not in sys.modules and unwanted not in sys.modules:
        sys.modules[unwanted] = None  # type: ignore[assignment]
        try:
            import_module(module)
        finally:
            del sys.modules[unwanted]
