"""Tables: ours as TSV, and users' as their spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grisea.errors import InputError
from grisea.io.sources import existing
from grisea.io.stored import reading

MISSING = "n/a"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
DELIMITERS = "\t;,"
MISSING_WORDS = ("", MISSING, "na", "nan", "#n/a")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
GROUPED = re.compile(r"[+-]?\d{1,3}([\s.,'])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")

Row = dict[str, str | None]  # as it is read
Rows = list[dict[str, Any]]  # as they are written


def write_tsv(path: str | PathLike[str], rows: Rows) -> None:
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


def read_table(path: str | PathLike[str], required: Iterable[str] = ()) -> list[Row]:
    """Read a CSV or TSV as rows of text, with column names in snake_case and None where missing.

    Titles above the header and empty rows are skipped, and decimal commas become points in
    columns of numbers. `required` columns must be there, and tell the header from a title.
    """
    path = existing(path)
    lines, delimiter = _split(path)
    start = _header_index(lines, set(map(_key, required)), path.name)
    columns = _columns(lines[start][1], path.name)
    rows = [
        _row(columns, cells, f"{path.name}, line {line},") for line, cells in lines[start + 1 :]
    ]
    for column in filter(None, columns):
        _use_decimal_points(rows, column, delimiter, path.name)
    return rows


def _split(path: Path) -> tuple[list[tuple[int, list[str]]], str]:
    """The numbered lines that are not empty, by the delimiter that gives most of them one width."""
    with reading(path.name):
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.readlines()
        except UnicodeDecodeError as error:
            raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8.") from error
        delimiter = max(DELIMITERS, key=lambda delimiter: _regular_lines(text, delimiter))
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in lines if any(cells)], delimiter


def _regular_lines(text: list[str], delimiter: str) -> int:
    widths = Counter(len(cells) for cells in csv.reader(text, delimiter=delimiter) if cells[1:])
    return max(widths.values(), default=0)


def _header_index(lines: list[tuple[int, list[str]]], required: set[str], name: str) -> int:
    filled = [sum(map(bool, cells)) for _, cells in lines]
    half = max(filled, default=0) / 2
    for index, (_, cells) in enumerate(lines):
        named = required <= set(map(_key, cells))
        if named if required else filled[index] > half:
            return index
    columns = " and ".join(sorted(required)) or "its columns"
    raise InputError(f"{name} has no header. Add a first row that names {columns}.")


def _key(column: str) -> str:
    return re.sub(r"[\s-]+", "_", column.lower())


def _columns(cells: list[str], name: str) -> list[str]:
    columns = list(map(_key, cells))
    if all(NUMBER.fullmatch(cell) for cell in cells if cell):
        raise InputError(f"{name} has no header. Add a first row that names its columns.")
    if repeated := [column for column in columns if column and columns.count(column) > 1]:
        raise InputError(f"{name} has two columns named {repeated[0]!r}. Rename one.")
    return columns


def _row(columns: list[str], cells: list[str], place: str) -> Row:
    if any(cells[len(columns) :]):
        raise InputError(
            f"{place} has {len(cells)} values for {len(columns)} columns. "
            "Put quotes around values that hold the separator."
        )
    cells = cells + [""] * (len(columns) - len(cells))
    return {column: _text(cell) for column, cell in zip(columns, cells, strict=False) if column}


def _text(cell: str) -> str | None:
    if cell.lower() in MISSING_WORDS:
        return None
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def _use_decimal_points(rows: list[Row], column: str, delimiter: str, name: str) -> None:
    plain = _ungrouped({value for row in rows if (value := row[column])})
    if not all(map(NUMBER.fullmatch, plain.values())):
        return
    commas = sorted(value for value in plain.values() if "," in value)
    # Semicolons are what a spreadsheet writes where the comma is the decimal sign.
    if commas and delimiter != ";" and all(map(THOUSANDS.fullmatch, commas)):
        raise InputError(
            f"{name} has {commas[0]} in column {column!r}, where the comma may mark decimals or "
            "thousands. Write the numbers with a decimal point, and no other sign."
        )
    for row in rows:
        row[column] = (value := row[column]) and plain[value].replace(",", ".")


def _ungrouped(values: set[str]) -> dict[str, str]:
    """Without the sign between thousands, where one value shows that it is no decimal sign."""
    matches = [match for value in values if (match := GROUPED.fullmatch(value))]
    signs = {match[1] for match in matches if match[1] not in ".," or match[2] or match[3]}
    plain = {match[0]: match[0].replace(match[1], "") for match in matches if match[1] in signs}
    return {value: plain.get(value, value) for value in values}
