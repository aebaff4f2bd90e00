"""Settings for the processes that are grisea's own. They must come before NumPy is imported."""

import atexit
import gc
import os


def tune_process() -> None:
    # Each of these would cost a run of seconds a tenth of one or more: idle BLAS threads, huge
    # pages for short-lived arrays, and collecting garbage during imports and at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
