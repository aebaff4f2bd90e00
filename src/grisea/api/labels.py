"""Label maps, and what their codes stand for."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grisea.errors import InputError, Notice
from grisea.image import Array, Image
from grisea.io.scan import Source, read_labels
from grisea.io.table import read_table
from grisea.measure import overlap_by_class

Codes = Mapping[str, int | Sequence[int]]  # by class, as in {"GM": 1, "WM": [2, 7]}
Classes = dict[str, list[int]]
MAX_LABELS = 200  # more than a whole-brain parcellation has, and fewer than an 8-bit scan
SYNONYMS = {
    "gray matter": "GM",
    "grey matter": "GM",
    "white matter": "WM",
    "cerebrospinal fluid": "CSF",
    "lesion": "L",
    **{short.lower(): short for short in ("GM", "WM", "CSF", "L")},
}


def read_label_map(source: Source, pixel_mm: float | None) -> tuple[Image, dict[str, str]]:
    """The rounded labels, which may all be 0, and their entry in the provenance."""
    labels = read_labels(source, pixel_mm=pixel_mm)
    name = Path(source).name if isinstance(source, str | PathLike) else "image in memory"
    if len(np.unique(labels.data.ravel()[:: 1 + labels.data.size // 500_000])) > MAX_LABELS:
        raise InputError(f"{name} has over {MAX_LABELS} values. Give a label map, not a scan.")
    return labels, {"name": name, "sha256": hashlib.sha256(labels.data.data).hexdigest()}


def classes_of(source: Source | None, codes: Codes | None) -> Classes:
    """From `codes`, or else from the TSV that goes with the file. Or none."""
    if codes is None:
        return _from_sidecar(source)
    return {_short(name): np.ravel(values).astype(int).tolist() for name, values in codes.items()}


def _short(name: str) -> str:
    return SYNONYMS.get(name.strip().lower().replace("_", " "), name.strip())


def _sidecars(path: Path) -> Iterator[Path]:
    """Nearest first. In BIDS, a map inherits the `dseg.tsv` at the top of its derivative."""
    stem = Path(path.name.removesuffix(".gz")).stem
    yield path.with_name(f"{stem}.tsv")
    if stem.endswith("_dseg"):
        subject = stem.partition("_")[0]
        yield from (up.with_name("dseg.tsv") for up in path.parents if up.name == subject)


def _from_sidecar(source: Source | None) -> Classes:
    if not isinstance(source, str | PathLike):
        return {}
    table = next(filter(Path.is_file, _sidecars(Path(source).expanduser().absolute())), None)
    if table is None:
        return {}
    classes: Classes = {}
    for row in read_table(table, ("index", "name")):
        index, name = row["index"] or "", row.get("abbreviation") or row["name"]
        if not (index.isdecimal() and name):
            raise InputError(f"Each row of {table.name} needs a whole index and a name. Mend it.")
        if int(index):
            classes.setdefault(_short(name), []).append(int(index))
    return classes


def score(
    result: Array, ours: Classes, reference: Image, theirs: Classes
) -> tuple[list[dict[str, Any]], list[Notice]]:
    """A row for each class that both name and the reference has, on the reference's grid."""
    if "L" in ours and "WM" in ours and "L" not in theirs:
        ours = ours | {"WM": ours["WM"] + ours["L"]}
    pairs = {name: (codes, theirs[name]) for name, codes in ours.items() if name in theirs}
    scores = overlap_by_class(result, reference.data, reference.voxel_mm, pairs)
    if not scores:
        raise InputError(
            f"The reference has none of the classes {', '.join(ours)}. Say what its labels are, "
            "as in --reference-codes CSF=1,GM=2,WM=3."
        )
    rows = [{"class": name, **asdict(each)} for name, each in scores.items()]
    return rows, _mismatches(result, reference.data, {name: pairs[name] for name in scores})


def _mismatches(
    result: Array, reference: Array, pairs: dict[str, tuple[list[int], list[int]]]
) -> list[Notice]:
    """Codes are suspect if most classes of the reference lie mainly in another of the result's."""
    wrong = 0
    for name, (_, codes) in pairs.items():
        found = result[np.isin(reference, codes)]
        counts = {other: int(np.isin(found, ours).sum()) for other, (ours, _) in pairs.items()}
        wrong += max(counts.values()) > max(counts[name], len(found) / 3)
    message = (
        "Most classes of the reference lie mainly in another class of the result. "
        "If its labels have other codes, give them with --reference-codes."
    )
    return [Notice("check-codes", message)] if wrong > len(pairs) / 2 else []
