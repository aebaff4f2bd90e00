"""What all results share, and saving them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import nibabel as nib

from grisea.errors import Notice
from grisea.io.folder import publishing
from grisea.io.scan import Source
from grisea.io.table import Rows, write_tsv
from grisea.io.write import write_image
from grisea.parallel import each, using_threads

# A file's content: an image, text, bytes, the rows of a table, or a function that writes it.
Content = nib.Nifti1Image | str | bytes | Rows | Callable[[Path], Any]
UNITLESS = {"brain_parenchymal_fraction": "fraction", "lesion_count": "count"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    warnings: tuple[Notice, ...]
    provenance: Mapping[str, Any] = field(repr=False)
    sources: tuple[Source, ...] = field(repr=False)  # which saving must not replace
    suffix: str = field(repr=False)  # of its image files

    def files(self) -> dict[str, Content]:
        """What `save` writes, by name."""
        raise NotImplementedError


def made_on_saving(make: Callable[[], Content]) -> Content:
    """Content that is costly, and so is made side by side with the other files' writing."""
    return lambda path: _write(make(), path)


def class_rows(classes: Mapping[str, tuple[int, str, str]]) -> Rows:
    """A `dseg.tsv`, from each abbreviation's label, name and colour."""
    return [
        {"index": code, "name": name, "abbreviation": short, "color": color}
        for short, (code, name, color) in sorted(classes.items(), key=lambda item: item[1])
    ]


def volume_rows(volumes: Mapping[str, float | None], unit: str, partial: bool) -> Rows:
    return [
        {
            "name": name,
            "value": None if value is None else round(value, 4),
            "unit": UNITLESS.get(name, unit),
            "coverage": "partial" if partial else "whole",
        }
        for name, value in volumes.items()
    ]


def save(result: Result, folder: str | PathLike[str], *, threads: int | None = None) -> None:
    """Write a result, whole or not at all. It replaces only an earlier result."""
    with using_threads(threads):
        publish(result.files(), Path(folder).expanduser(), result.provenance, result.sources)


def publish(
    files: Mapping[str, Content],
    folder: Path,
    provenance: Mapping[str, Any],
    sources: Iterable[Source],
    prefix: str = "",
) -> None:
    with publishing(folder, dict(provenance), sources, prefix) as staging:
        each(lambda item: _write(item[1], staging / item[0]), files.items())


def _write(content: Content, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, nib.Nifti1Image):
        write_image(content, path)
    elif isinstance(content, str):
        path.write_text(content, encoding="utf-8", errors="backslashreplace")
    elif isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, list):
        write_tsv(path, content)
    else:
        content(path)
