"""BIDS: file names, sidecars and filter files."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from grisea.errors import InputError
from grisea.io.sources import existing
from grisea.io.stored import reading

# In the order that a name must have, each with the long name that filter files use.
ENTITIES = {
    **{"sub": "subject", "ses": "session", "task": "task", "acq": "acquisition", "ce": "ceagent"},
    **{"rec": "reconstruction", "run": "run", "echo": "echo", "part": "part", "space": "space"},
    **{"chunk": "chunk", "seg": "segmentation", "res": "resolution", "label": "label"},
    "desc": "desc",
}
INDICES = ("run", "echo", "chunk")  # numbers, in which leading zeros do not count
# What users call each sequence, in lower case. The first names are grisea's.
SEQUENCE_NAMES = {
    "t1": ("t1", "t1w", "unit1"),
    "t1c": ("t1c", "t1ce"),
    "t2": ("t2", "t2w"),
    "t2star": ("t2star", "t2starw", "t2*", "megre", "medic"),
    "pd": ("pd", "pdw"),
    "flair": ("flair",),
}
SEQUENCE_OF = {name: key for key, names in SEQUENCE_NAMES.items() for name in names}
# Filter files are shared with other apps, whose keys these are.
FOREIGN_FILTERS = ("bold", "sbref", "fmap", "roi", "mask", "dwi", "pet", "asl")

T = TypeVar("T")
Filters = dict[str, dict[str, list[Any]] | None]  # by sequence and entity; None leaves it out


@dataclass(frozen=True)
class Name:
    entities: Mapping[str, str]
    suffix: str
    extension: str

    @classmethod
    def parse(cls, name: str) -> "Name":
        *pairs, last = name.split("_")
        suffix, dot, extension = last.partition(".")
        return cls(dict(pair.partition("-")[::2] for pair in pairs), suffix, dot + extension)

    def __str__(self) -> str:
        return "_".join(filter(None, [joined(self.entities), self.suffix])) + self.extension

    def value(self, key: str) -> str | int | None:
        """Of an entity, or of the other keys that a filter may have."""
        others = {"suffix": self.suffix, "extension": self.extension, "datatype": "anat"}
        return comparable(key, others.get(key, self.entities.get(key)))

    def passes(self, wanted: Mapping[str, list[Any]]) -> bool:
        return all(
            self.value(key) in values or ("*" in values and self.value(key) is not None)
            for key, values in wanted.items()
        )


def joined(entities: Mapping[str, str]) -> str:
    """Entities that BIDS does not order come last."""
    keys = [key for key in ENTITIES if key in entities] + [k for k in entities if k not in ENTITIES]
    return "_".join(f"{key}-{entities[key]}" if entities[key] else key for key in keys)


def comparable(key: str, value: Any) -> str | int | None:
    if value is None:
        return None
    text = str(value).strip().removesuffix(".0")
    return int(text) if key in INDICES and text.isdecimal() else text.lstrip(".")


def best_echo(sequence: str, echoes: Sequence[T]) -> T:
    """The last has the most T2 contrast, and the first the least."""
    return echoes[-1 if sequence in ("t2", "t2star", "flair") else 0]


def naturally(text: str) -> list[Any]:
    """A key that sorts sub-2 before sub-10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", text))]


def read_json(path: Path) -> dict[str, Any]:
    with reading(str(path)):
        try:
            content = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON ({error}). Mend it.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold one JSON object, in braces.")
    return content


def read_filters(path: str | PathLike[str] | None) -> Filters:
    """As in {"t1w": {"acquisition": "mprage", "run": [1, 2]}, "flair": null}."""
    if path is None:
        return {}
    path, filters = existing(path), {}
    short = {long: key for key, long in ENTITIES.items()}
    known = {*ENTITIES, "suffix", "extension", "datatype"}
    for name, wanted in read_json(path).items():
        if name.lower() in FOREIGN_FILTERS:
            continue
        if name.lower() not in SEQUENCE_OF or not isinstance(wanted, dict | None):
            raise InputError(
                f"{path.name} cannot filter {name!r}. Its keys may be t1w, t1c, t2w, t2starw, pdw "
                'and flair, each with null or with entities, as in {"t1w": {"run": 1}}.'
            )
        if unknown := [key for key in wanted or () if short.get(key, key) not in known]:
            raise InputError(f"{path.name} has the unknown entity {unknown[0]!r}. Check its name.")
        filters[SEQUENCE_OF[name.lower()]] = wanted and {
            short.get(key, key): [
                comparable(key, each) for each in (value if isinstance(value, list) else [value])
            ]
            for key, value in wanted.items()
        }
    return filters


@dataclass
class Sidecars:
    """The metadata of scans under `root`. Each folder is listed once."""

    root: Path
    _listed: dict[Path, list[tuple[Name, Path]]] = field(default_factory=dict)

    def of(self, scan: Path) -> dict[str, Any]:
        """A nearer sidecar overrules one that is inherited."""
        name, metadata = Name.parse(scan.name), dict[str, Any]()
        for other, path in self._reaching(scan.parent):
            if other.suffix == name.suffix and other.entities.items() <= name.entities.items():
                metadata |= read_json(path)
        return metadata

    def _reaching(self, folder: Path) -> list[tuple[Name, Path]]:
        if folder not in self._listed:
            inherits = folder.parts[:-1][: len(self.root.parts)] == self.root.parts
            above = self._reaching(folder.parent) if inherits else []
            paths = sorted(folder.glob("[!.]*.json"), key=lambda path: len(path.name))
            self._listed[folder] = above + [(Name.parse(path.name), path) for path in paths]
        return self._listed[folder]
