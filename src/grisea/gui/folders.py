"""What a path holds, as the page lists it."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import grisea
from grisea.errors import InputError
from grisea.gui.reach import Reach

MAX_LISTED = 2000
OPTION_OF = {"atlas": "atlas", "cord": "template"}  # by the kind of template
NOT_IMAGES = (".json", ".txt", ".tsv", ".csv", ".md", ".html", ".pdf", ".py", ".bval", ".bvec")


def kind_of(path: Path) -> str:
    """A "file", "folder", "template", "result" or "cohort"."""
    try:
        if not path.is_dir():
            return "file"
        from grisea.io.folder import PROVENANCE
        from grisea.io.template import DESCRIPTION

        if (path / DESCRIPTION).is_file():
            return "template"
        if (path / PROVENANCE).is_file():
            return "result"
        return "cohort" if grisea.is_cohort(path) else "folder"
    except (InputError, OSError):  # which opening it will tell
        return "folder"


def results_in(path: Path) -> list[Path]:
    """The result itself, or those in a folder that holds nothing else."""
    from grisea.io.bids import naturally

    inner = [path] if kind_of(path) == "result" else list(path.glob("[!.]*"))
    alone = all(kind_of(one) == "result" for one in inner)
    return sorted(inner, key=lambda one: naturally(one.name)) if alone else []


def root_row(root: Path) -> dict[str, Any]:
    """A folder with others in it is browsed, and not opened whole."""
    nested = any(path.is_dir() for path in root.glob("[!.]*"))
    return {"path": str(root), "kind": kind_of(root), "nested": nested}


def listing(folder: Path | None, reach: Reach) -> dict[str, Any]:
    """Without a folder, the paths that the page was started with."""
    from grisea.io.bids import naturally
    from grisea.io.stored import reading

    paths = list(reach.roots)
    if folder is not None:
        with reading(str(folder)):
            names = (path.name for path in folder.iterdir())
            shown = (n for n in names if n[0] != "." and not n.lower().endswith(NOT_IMAGES))
            paths = [folder / name for name in sorted(shown, key=naturally)]
    items = [
        {
            "name": path.name,
            "path": str(path),
            "kind": kind_of(path) if reach.holds(path) else "file",
        }
        for path in paths[:MAX_LISTED]
    ]
    return {
        "path": folder and str(folder),
        "parent": str(folder.parent) if folder and folder not in reach.roots else None,
        "items": sorted(items, key=lambda item: item["kind"] == "file"),
        "more": max(len(paths) - MAX_LISTED, 0),
    }


def scans_in(path: Path, reach: Reach) -> dict[str, Any]:
    found = grisea.survey(reach.readable(path))
    stacks = Counter(scan.path for scan in found.scans)
    people = {(s.path, s.image.series.person) for s in found.scans if s.image.series}
    scans = []
    for scan in found.scans:
        image, series = scan.image, scan.image.series
        name = (
            scan.path.name
            if scan.path.parent == path or scan.path == path
            else str(scan.path.relative_to(path))
        )
        scans.append(
            {
                "path": str(scan.path),
                "series": series.number if series and stacks[scan.path] > 1 else None,
                "name": f"{series.number}: {series.description or name}" if series else name,
                "shape": image.shape,
                "voxel_mm": image.voxel_mm,
                "echo_ms": series and series.echo_ms,
                "person": series.person if series and len(people) > 1 else None,
                "guess": scan.sequence,
                "is_dicom": bool(series),
                "warnings": [warning.message for warning in image.warnings],
            }
        )
    problems = [reach.without_uploads(text) for text in found.problems]
    return {"scans": scans, "problems": problems, "templates": templates(path.glob("*"), reach)}


def templates(paths: Iterable[Path], reach: Reach) -> list[dict[str, str]]:
    """Those among the paths, each with the option that takes it."""
    from grisea.io.bids import read_json
    from grisea.io.template import DESCRIPTION

    found = [reach.readable(path) for path in paths if kind_of(path) == "template"]
    return [
        {"path": str(path), "name": path.name, "option": option}
        for path in found
        if (option := OPTION_OF.get(read_json(path / DESCRIPTION).get("kind", "")))
    ]


def cohort_row(scan: "grisea.CohortScan") -> dict[str, Any]:
    return {
        **{name: getattr(scan, name) for name in ("name", "status", "cause", "mark", "note")},
        "warnings": [warning.name for warning in scan.warnings],
        "corrected": scan.correction.exists(),
    }
