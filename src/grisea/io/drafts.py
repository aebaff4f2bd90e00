"""Writing to a user's disk: failures that name their cause, and files that arrive in one step."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grisea.errors import InputError


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {path}: {error.strerror or error}. "
            "Choose a folder that you may write to and that has free space."
        ) from error


def check_writable(folder: Path) -> None:
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path whose file then replaces `path` in one step. It needs no lock."""
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}-{path.name}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
