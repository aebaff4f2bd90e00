"""Locks between runs. They end with their process, however it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[bool]:
    """Hold a folder, or a file that is made for the purpose. False if another run has it.

    Over NFS, only a file's lock reaches other machines.
    """
    with ExitStack() as stack:
        held = True
        if sys.platform != "win32":
            import fcntl

            flags = os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT
            descriptor = os.open(path, flags, 0o666)
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except OSError as error:  # some network file systems have no locks
                held = not isinstance(error, BlockingIOError)
        yield held
