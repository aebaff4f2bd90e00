"""Tumours in a folder of pictures: a table and a contact sheet."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import nibabel as nib

from grisea.api.choice import MODEL
from grisea.api.inputs import SEQUENCES
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.api.tumor import TumorResult, segment_tumor
from grisea.api.tumor_method import TumorMethod
from grisea.errors import InputError, Notice
from grisea.io.album import pictures_in
from grisea.io.picture import write_png
from grisea.io.sources import existing
from grisea.io.table import Rows
from grisea.parallel import each
from grisea.report.contact import Thumbnail, contact_sheet, pages, pictures_report, thumbnail

Folder = str | PathLike[str]
FOUND, NONE, FAILED = "tumor", "no tumor", "failed"


@dataclass(frozen=True)
class _Outcome:
    """What is kept of one picture: compressed, so that thousands fit in memory."""

    row: dict[str, Any]
    thumbnail: Thumbnail
    pngs: dict[str, bytes] = field(default_factory=dict)  # by the name of their file
    warnings: tuple[Notice, ...] = ()
    inputs: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class PicturesResult(Result):
    summary: str  # one sentence
    table: Rows = field(repr=False)  # a row for each picture; its `outcome` may be "failed"
    _outcomes: list[_Outcome] = field(repr=False)

    def report(self) -> str:
        """One HTML page that needs no other file."""
        return pictures_report(self.table, [o.thumbnail for o in self._outcomes], self.provenance)

    def files(self) -> dict[str, Content]:
        files: dict[str, Content] = {"pictures.tsv": self.table, "report.html": self.report()}
        for number, page in enumerate(pages([o.thumbnail for o in self._outcomes]), 1):
            name = "contact-sheet.png" if number == 1 else f"contact-sheet-{number}.png"
            files[name] = partial(lambda page, path: contact_sheet(page).save(path), page)
        for outcome in self._outcomes:
            files |= outcome.pngs
        return files


def segment_tumor_pictures(
    *,
    t1: Folder | None = None,
    t1c: Folder | None = None,
    t2: Folder | None = None,
    t2star: Folder | None = None,
    pd: Folder | None = None,
    flair: Folder | None = None,
    method: str = MODEL,
    mask: Folder | None = None,
    pixel_mm: float | None = None,
    enhance: str | None = None,
    clusters: int | None = None,
    cluster: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> PicturesResult:
    """Run `segment_tumor` on every picture in a folder and its subfolders.

    In folders for several sequences, or of masks, pictures of one name show one slice.
    A picture that cannot be used gets a row with the cause.
    """
    chosen = TumorMethod(method, enhance=enhance, clusters=clusters, cluster=cluster)
    given = zip((*SEQUENCES, "mask"), (t1, t1c, t2, t2star, pd, flair, mask), strict=True)
    folders = {key: existing(folder) for key, folder in given if folder is not None}
    if not folders.keys() & SEQUENCES:
        raise InputError("Give a folder of pictures for at least one sequence, as in --t1c FOLDER.")
    settings = {"method": method, **chosen.options, "pixel_mm": pixel_mm}
    with running("tumor", threads, progress) as run:
        slices = _matched(folders)
        run.sources += [path for files in slices.values() for _, path in files]
        run.step("Finding the tumours")

        def one(name: str) -> _Outcome:
            if progress:
                progress(name)
            return _try(name, slices[name], folders, settings)

        outcomes = each(one, slices)
        table = _table([outcome.row for outcome in outcomes])
        if all(row["outcome"] == FAILED for row in table):
            raise InputError(f"No picture could be used. {table[0]['cause']}")
        summary, hashes = _summary(table), {o.row["picture"]: o.inputs for o in outcomes}
        inputs = {key: _entry(folder, key, hashes) for key, folder in folders.items()}
        details = {"inputs": inputs, "pictures": hashes, "summary": summary}
        record = run.record(settings, _warnings(outcomes), **details)
        return PicturesResult(summary=summary, table=table, _outcomes=outcomes, **record)


def _matched(folders: dict[str, Path]) -> dict[str, list[tuple[str, Path]]]:
    """Each slice's files, with their sequences. Between folders, suffixes need not match."""
    slices: dict[str, list[tuple[str, Path]]] = {}
    for key, folder in folders.items():
        if not (pictures := pictures_in(folder)):
            raise InputError(f"{folder} is no folder of pictures. Give one for every sequence.")
        for name, path in pictures.items():
            name = name.rpartition(".")[0] if len(folders) > 1 else name
            slices.setdefault(name, []).append((key, path))
    return slices


def _try(
    name: str, files: list[tuple[str, Path]], folders: dict[str, Path], settings: dict[str, Any]
) -> _Outcome:
    try:
        for key, folder in folders.items():
            if (count := [k for k, _ in files].count(key)) != 1:
                raise InputError(f"{folder.name} has {count} pictures named {name}. It needs one.")
        options: dict[str, Any] = {**dict(files), **settings}
        return _kept(name, segment_tumor(**options, threads=1))
    except Exception as error:  # whatever it is, it must not cost the other pictures
        cause = str(error) if isinstance(error, InputError) else f"{name}: {error!r}"
        row = {"picture": name, "outcome": FAILED, "cause": cause}
        notice = Notice("picture-failed", "Not segmented. The table gives the cause.")
        return _Outcome(row, Thumbnail(name, "Failed: see the table", None), warnings=(notice,))


def _kept(name: str, result: TumorResult) -> _Outcome:
    largest = {k: v for focus in result.foci[:1] for k, v in focus.items() if k != "focus"}
    sizes = {f"{part}_{result.unit}": size for part, size in result.volumes.items()}
    row = {"picture": name, "outcome": FOUND if result.found else NONE, "foci": len(result.foci)}
    row |= sizes | {name: value for name, value in largest.items() if name not in sizes}
    row["warnings"] = ", ".join(warning.name for warning in result.warnings) or None
    file = name if name.endswith(".png") else f"{name}.png"
    pngs = {f"dseg/{file}": _png(result.labels), f"mask/{file}": _png(result.mask)}
    caption = result.summary.removeprefix("Tumour found: ").replace("mm²", "sq mm").rstrip(".")
    picture = Thumbnail(name, caption, thumbnail(result._finding))
    return _Outcome(row, picture, pngs, result.warnings, result.provenance["inputs"])


def _png(image: nib.Nifti1Image) -> bytes:
    file = BytesIO()
    write_png(image, file)
    return file.getvalue()


def _table(rows: Rows) -> Rows:
    """Every row with every column, in the order of the fullest."""
    columns = dict.fromkeys([*max(rows, key=len), "cause"])
    return [columns | row for row in rows]


def _summary(table: Rows) -> str:
    found, none, failed = ([r["outcome"] for r in table].count(o) for o in (FOUND, NONE, FAILED))
    return f"Tumour found: {found}. No tumour found: {none}. Unusable pictures: {failed}."


def _entry(folder: Path, key: str, hashes: dict[str, Mapping[str, Any]]) -> dict[str, str]:
    joined = "".join(inputs[key]["sha256"] for inputs in hashes.values() if key in inputs)
    return {"name": folder.resolve().name, "sha256": hashlib.sha256(joined.encode()).hexdigest()}


def _warnings(outcomes: list[_Outcome]) -> list[Notice]:
    """One of each name, on the first picture that raised it."""
    raised: dict[str, list[tuple[str, str]]] = {}
    for outcome in outcomes:
        for warning in outcome.warnings:
            raised.setdefault(warning.name, []).append((outcome.row["picture"], warning.message))
    return [
        Notice(name, f"{picture}{f' and {len(more)} more' * bool(more)}: {message}")
        for name, ((picture, message), *more) in raised.items()
    ]
