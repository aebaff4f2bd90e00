"""Tables: ours as TSV, and users' as their spreadsheets save them."""

import csv
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

MISSING = "n/a"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_tsv(path: str | PathLike[str], rows: list[dict[str, Any]]) -> None:
    """Columns come in the order in which they first appear. None and NaN are `n/a`.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with Path(path).open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            return MISSING
        return np.format_float_positional(value, precision=7, fractional=False, trim="-")
    if value is None:
        return MISSING
    if isinstance(value, str | PathLike) and str(value).lstrip(" ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return str(value)
