"""The rows of the group's table."""

from pathlib import Path
from typing import Any

from grisea.cohort.trends import CONTRAST, Entry

UNITLESS = ("fraction", "count", "_mm", "_mm2", CONTRAST)


def column(name: str, unit: str | None) -> str:
    return name if name.endswith(UNITLESS) else f"{name}_{unit}"


def _rounded(value: float | None, digits: int = 4) -> float | None:
    return None if value is None else round(value, digits) + 0


def report_link(entry: Entry, root: Path) -> str | None:
    report = entry.scan.files.get("report.html")
    return report.relative_to(root).as_posix() if report else None


def group_rows(entries: list[Entry], root: Path) -> list[dict[str, Any]]:
    """Every row has every column, in one order whichever scans failed."""
    parts = [_parts(entry, root) for entry in entries]
    columns = [
        dict.fromkeys(key for part in same for key in part) for same in zip(*parts, strict=True)
    ]
    ours = {key.lower() for keys in columns[:-1] for key in keys}
    rows = []
    for *own, facts in parts:
        row = {key: part.get(key) for part, keys in zip(own, columns, strict=False) for key in keys}
        rows.append(row | {"given_" * (key in ours) + key: facts.get(key) for key in columns[-1]})
    return rows


def _parts(entry: Entry, root: Path) -> list[dict[str, Any]]:
    scan, facts = entry.scan, dict(entry.facts)
    automatic = {name: v for name, v in scan.volumes.items() if v != entry.volumes[name]}
    return [
        {
            "participant_id": f"sub-{entry.person}",
            "session_id": entry.session and f"ses-{entry.session}",
            "scan": scan.name,
            "status": scan.status,
            "mark": scan.mark,
            "corrected": "yes" if entry.corrected else "no",
        },
        {column(name, scan.unit): _rounded(size) for name, size in entry.volumes.items()},
        {column(f"automatic_{name}", scan.unit): _rounded(v) for name, v in automatic.items()},
        {"baseline": f"ses-{entry.baseline}"} if entry.baseline else {},
        {f"{name}_change_percent": _rounded(v, 3) for name, v in entry.changes.items()},
        {
            CONTRAST: entry.value(CONTRAST),
            "sequences": entry.sequences or None,
            "scanner": facts.pop("scanner"),
            "warnings": " ".join(dict.fromkeys(w.name for w in entry.warnings)) or None,
            "cause": scan.cause and " ".join(scan.cause.split()),
            "note": scan.note and " ".join(scan.note.split()),
            "report": report_link(entry, root),
        },
        facts,
    ]
