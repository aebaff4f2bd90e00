"""Settings for the processes that are grisea's own. They must come before NumPy is imported."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from importlib import import_module

# glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD: one heap, which keeps what is freed
# for the next array. Fresh pages would cost a twentieth of a run. Huge arrays would fragment it.
HEAP_SETTINGS = {-8: 1, -3: 2**25, -1: 2**29}
_own_process = False


def tune_process() -> None:
    global _own_process
    _own_process = True
    # Each of these would cost a run of seconds a tenth of one: idle BLAS threads, collecting
    # garbage during imports and at exit, and waiting for the GIL.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    sys.setswitchinterval(2e-4)
    if platform.libc_ver()[0] == "glibc":
        for setting, value in HEAP_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)


def import_without(module: str, unwanted: str) -> None:
    """Keep a library from loading a slow optional one, unless the program is someone else's."""
    if _own_process and module not in sys.modules and unwanted not in sys.modules:
        sys.modules[unwanted] = None  # type: ignore[assignment]
        try:
            import_module(module)
        finally:
            del sys.modules[unwanted]
