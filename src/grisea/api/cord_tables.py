"""The cord's measurements as rows."""

from dataclasses import asdict, fields
from typing import Any

from grisea.api.cord_inputs import Neck
from grisea.cord.agreement import compare
from grisea.cord.areas import Sections
from grisea.cord.flags import COUNTED, UNMEASURED
from grisea.cord.segmentation import Cord
from grisea.io.table import Rows

MEASURES = tuple(field.name for field in fields(Sections))


def area_rows(neck: Neck, cord: Cord) -> Rows:
    """One for every slice of the scan."""
    measures, rows = asdict(cord.sections), []
    for z, number in enumerate(neck.numbers.tolist(), -cord.located.box[2].start):
        flag = cord.flags[z] if 0 <= z < len(cord.flags) else "no-cord"
        values = {
            name: None if flag in UNMEASURED else round(float(column[z]), 2)
            for name, column in measures.items()
        }
        level = {} if neck.levels is None else {"level": neck.levels.get(number)}
        rows.append({"scan": neck.name, "slice": number, **values, "flag": flag, **level})
    return sorted(rows, key=lambda row: row["slice"])


def mean_rows(areas: Rows, slices: tuple[int, int] | None) -> Rows:
    chosen = [row for row in areas if slices is None or slices[0] <= row["slice"] <= slices[1]]
    groups = [("all" if slices is None else f"slices {slices[0]} to {slices[1]}", chosen)]
    for level in dict.fromkeys(row["level"] for row in chosen if row.get("level")):
        groups.append((f"level {level}", [row for row in chosen if row["level"] == level]))

    def mean(over: str, rows: Rows) -> dict[str, Any]:
        good = [row for row in rows if row["flag"] in COUNTED]
        means = {
            name: round(sum(row[name] for row in good) / len(good), 2) if good else None
            for name in MEASURES
        }
        counts = {"slices": len(good), "flagged": len(rows) - len(good)}
        return {"scan": areas[0]["scan"], "over": over, **means, **counts}

    return [mean(*group) for group in groups]


def agreement_rows(neck: Neck, cord: Cord) -> Rows:
    compared = {region: compare(cord, region, mask) for region, mask in neck.references.items()}
    return [
        {
            "scan": neck.name,
            "region": region,
            "dice": round(one.overall_dice, 4),
            "area_mm2": round(float(one.area_mm2.mean()), 2),
            "reference_mm2": round(float(one.reference_mm2.mean()), 2),
            "slices": len(one.slices),
        }
        for region, one in compared.items()
    ]
