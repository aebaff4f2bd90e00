"""The titles and colours of the stages that a published tumour method went through."""

from collections.abc import Mapping
from typing import Any

from grisea.report.steps import class_colors
from grisea.report.tumor_stages import CLASS_COLORS, STAGE_TITLES

CHOSEN = "#F0E442"


def stages_of(names: list[str], provenance: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A stage has `classes`, counted from 1, unless it is a grey image from 0 to 1."""
    colors = class_colors(len(provenance.get("clusters", ())))
    classes = {
        "enhanced": None,
        "clusters": {f"cluster {number}": color for number, color in enumerate(colors, 1)},
        **{name: {"chosen": CHOSEN} for name in ("selected", "histogram")},
    }

    def listed(named: dict[str, str] | None) -> list[dict[str, Any]] | None:
        pairs = enumerate((named or {}).items(), 1)
        return [
            {"code": code, "name": name, "color": color} for code, (name, color) in pairs
        ] or None

    return [
        {
            "key": name,
            "title": STAGE_TITLES[name],
            "classes": listed(classes.get(name, CLASS_COLORS)),
        }
        for name in names
    ]
