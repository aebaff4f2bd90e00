"""The state of unfinished work, as named arrays in one file."""

from collections.abc import Mapping
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from grisea.image import Array
from grisea.io.drafts import replacing

CHECKPOINT = ".grisea-checkpoint.npz"


def write_checkpoint(folder: Path, key: str, arrays: Mapping[str, Array]) -> None:
    """`key` stands for all that the work depends on: the inputs, the settings and the version."""
    with replacing(folder / CHECKPOINT) as draft:
        np.savez(draft, key=key, **arrays)  # type: ignore[arg-type]


def read_checkpoint(folder: Path, key: str) -> dict[str, Array] | None:
    """None if there is none that is whole, and of this very work."""
    try:
        with (folder / CHECKPOINT).open("rb") as file, np.load(file) as stored:
            return dict(stored) if stored["key"] == key else None
    except (OSError, EOFError, KeyError, ValueError, BadZipFile):
        return None
