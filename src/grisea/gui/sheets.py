"""What the viewer is told of a scan or a result, and the arrays that it may then ask for."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

import grisea
from grisea.api.viewing import Volume
from grisea.errors import InputError
from grisea.gui.jobs import SEQUENCES
from grisea.gui.originals import find_original
from grisea.gui.reach import Reach
from grisea.gui.shelf import Entry
from grisea.image import Array, bounding_box

MARGIN_MM = {"cord": 12, "tissue": 16, "strip": 16}  # that the first view has around the labels
ASIDE = 0.08  # of the brain's width: the midline itself shows little but CSF


def describe_grid(volume: Volume) -> dict[str, Any]:
    image = volume.image
    return {
        "shape": image.shape,
        "voxel_mm": image.voxel_mm.tolist(),
        "affine": image.affine[:3].tolist(),
        "to_file": volume.to_file[:3].tolist(),
        **{name: getattr(volume, name) for name in ("oriented", "is_picture", "has_mm")},
    }


@dataclass(eq=False)
class Sheet:
    """One open result."""

    entry: Entry
    reach: Reach
    missing: list[str] = field(default_factory=list)  # the names of scans that were not found

    @cached_property
    def result(self) -> "grisea.SavedResult":
        self.entry.check(self.reach)
        return self.entry.open()

    @cached_property
    def correction(self) -> "grisea.Correction":
        return grisea.Correction(self.result)

    @cached_property
    def scans(self) -> dict[str, Callable[[], Array]]:
        result, scans = self.result, dict[str, Callable[[], Array]]()
        aligned = self._stored("scans")
        for key, scan in result.provenance["inputs"].items():
            if key in result.scans:
                scans[key] = cache(lambda name=result.scans[key]: result.read(name).image.data)
            elif key in aligned:
                scans[key] = cache(partial(aligned.__getitem__, key))
            elif found := find_original(key, result.provenance, self.entry, self.reach):
                self.entry.paths[key], volume = found
                if volume.shares_grid(result.volume):
                    scans[key] = partial(np.asarray, volume.image.data)
            elif not scans:
                self.missing.append(scan["name"])
        return scans

    def describe(self) -> dict[str, Any]:
        result, entry = self.result, self.entry
        known = grisea.read_cohort_scan(entry.folder, entry.scan) if entry.scan else result
        warnings = [asdict(warning) for warning in known.warnings]
        try:
            labels, editable = self.correction.read(), True
        except InputError as error:
            labels, editable = result.labels, False
            warnings.append({"name": "unusable-correction", "message": str(error)})
        state = {key: "bias-corrected" * ("biascorr" in name) for key, name in result.scans.items()}
        scans = [
            {"key": key, "title": SEQUENCES.get(key, "Scan"), "note": state.get(key)}
            for key in self.scans
        ]
        paths = {key: self.reach.shown(path) for key, path in entry.paths.items()}
        return {
            **entry.summary(),
            **self._place(),
            **self.measures(labels),
            "grid": describe_grid(result.volume),
            "scans": scans,
            "missing": self.missing,
            "classes": [
                {**asdict(one), "fraction": result.has(f"label-{one.short}_probseg")}
                for one in result.classes
            ],
            "stages": self._stages(),
            "verdict": result.provenance.get("tumor", {}).get("summary"),
            "warnings": warnings,
            "editable": editable,
            "report": "report.html" in result.files,
            "command": grisea.command_line(result.provenance, paths),
        }

    def measures(self, labels: Array) -> dict[str, Any]:
        """All that a correction changes."""
        result, correction = self.result, self.correction
        now, automatic = correction.sizes(labels), correction.sizes(result.labels)
        changed = int(np.count_nonzero(labels != result.labels))
        return {
            "sizes": [
                {"name": k, "value": v, "automatic": automatic[k], "unit": correction.unit_of(k)}
                for k, v in now.items()
            ],
            "areas": correction.areas(labels) if result.job == "cord" else None,
            "changed": changed,
            "correction": result.correction.name,
            "folder": str(result.correction.parent) if self.entry.kept else None,
        }

    def layer(self, kind: str, key: str) -> Array:
        """Scans are float32. Labels, and fractions out of 255, are uint8. Stages are either."""
        result = self.result
        match kind, key:
            case "scan", _:
                return self.scans[key]().astype(np.float32, copy=False)
            case "stage", _:
                stage = self._stored("stages")[key]
                return stage if stage.dtype == np.uint8 else stage.astype(np.float32)
            case "fraction", _ if (share := result.fraction(key)) is not None:
                return (share * 255 + 0.5).astype(np.uint8)
            case "labels", "corrected":
                return self.correction.read()
            case "labels", "automatic":
                return result.labels
        raise KeyError(key)

    def _place(self) -> dict[str, Any]:
        """Where to begin: in the largest section of what was found."""
        labels, job = self.result.labels, self.result.job
        found = np.isin(labels, (1, 2)) if job == "cord" else labels > 0
        if not found.any():
            return {}
        margin = MARGIN_MM.get(job, 0) / self.result.volume.image.voxel_mm
        box, areas = bounding_box(found, margin), found.sum((0, 1))
        used = np.flatnonzero(areas)
        z = int(used[len(used) // 2] if job == "cord" else areas.argmax())
        voxels = np.argwhere(found[..., z])
        middle = voxels.mean(0) + ASIDE * np.ptp(voxels, axis=0) * (job == "tissue", 0)
        x, y = voxels[np.argmin(((voxels - middle) ** 2).sum(1))].tolist()
        focus = [[int(side.start), int(side.stop)] for side in box] if job in MARGIN_MM else None
        return {"center": [x, y, z], "focus": focus}

    def _stages(self) -> list[dict[str, Any]]:
        if not (names := list(self._stored("stages"))):
            return []
        from grisea.gui.stages import stages_of

        return stages_of(names, self.result.provenance)

    def _stored(self, name: str) -> Any:
        path = self.entry.run and self.entry.run / f"{name}.npz"
        return np.load(path) if path and path.exists() else {}


def agreement(one: Sheet, other: Sheet) -> dict[str, Any]:
    """The Dice overlap of each class that both methods have. The code 0 is the whole tumour."""
    if not one.result.volume.shares_grid(other.result.volume):
        raise InputError("These results are on different grids. Run both on the same first scan.")
    a, b = (sheet.correction.read() for sheet in (one, other))
    shared = [each.code for each in one.result.classes if each in other.result.classes]
    masks = {code: (a == code, b == code) for code in shared}
    if one.result.job == "tumor":
        masks = {0: (a > 0, b > 0), **(masks if len(masks) > 1 else {})}
    return {
        "overlaps": [
            {"code": code, "dice": 2 * np.count_nonzero(x & y) / total}
            for code, (x, y) in masks.items()
            if (total := np.count_nonzero(x) + np.count_nonzero(y))
        ]
    }
