"""Manual corrections: storing them beside the automatic labels, and the sizes that follow."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from grisea.api.results import UNITLESS
from grisea.api.saved import SavedResult
from grisea.api.viewing import read_map
from grisea.errors import InputError
from grisea.image import Array
from grisea.io.drafts import replacing, writing
from grisea.io.table import Rows, write_tsv
from grisea.io.write import write_image

# The sizes that follow a correction, and the labels that each is made of.
PARTS: dict[str, dict[str, tuple[int, ...]]] = {
    "tissue": {
        **{"GM": (1,), "WM": (2, 7), "CSF": (3,), "lesion": (7,)},
        **{"brain": (1, 2, 7, 12), "intracranial": (1, 2, 3, 7, 12)},
    },
    "tumor": {"whole": (1, 2, 3), "non_enhancing": (1,), "edema": (2,), "enhancing": (3,)},
    "cord": {"cord_mm2": (1, 2), "gm_mm2": (1,), "wm_mm2": (2,)},
    "strip": {"mask": (1,)},
}
RATIO = "brain_parenchymal_fraction"


@dataclass(frozen=True, eq=False)
class Correction:
    """A saved result's labels as someone has corrected them, or is about to.

    Each changed voxel gives up its shares, and counts wholly for its new label. So the rest keeps
    its partial volumes, and a correction that changes nothing changes nothing.
    """

    result: SavedResult
    _fractions: dict[str, Array | None] = field(default_factory=dict, repr=False)

    def read(self) -> Array:
        """The corrected labels in RAS order, or the automatic ones if there are none."""
        result, path = self.result, self.result.correction
        if not path.exists():
            return result.labels
        manual = read_map(path)
        if not manual.shares_grid(result.volume):
            raise InputError(f"{path.name} is not on the grid of the automatic labels. Move it.")
        return self._checked(result.as_labels(manual.image.data))

    def save(self, labels: Array) -> dict[str, float | None]:
        """Store the labels, and return their sizes. The automatic labels take a correction away."""
        result, sizes = self.result, self.sizes(self._checked(labels))
        table = result.correction.with_name(f"desc-manual_{self._table}.tsv")
        if np.array_equal(labels, result.labels):
            with writing(result.correction):
                result.correction.unlink(missing_ok=True)
                table.unlink(missing_ok=True)
            return sizes
        image = result.volume.grid.restore(labels > 0 if result.job == "strip" else labels)
        with replacing(result.correction) as draft:
            write_image(image, draft)
        if "cohort" not in result.provenance:  # whose table is the group's
            rows = [{"name": k, "value": v, "unit": self.unit_of(k)} for k, v in sizes.items()]
            with replacing(table) as draft:
                write_tsv(draft, self.areas(labels) if result.job == "cord" else rows)
        return sizes

    def sizes(self, labels: Array) -> dict[str, float | None]:
        """The volumes; for the cord, the mean areas of the slices that count."""
        job = self.result.job
        if job == "cord":
            from grisea.cord.flags import COUNTED  # late, since it loads Numba

            first, last = self.result.provenance["settings"]["slices"] or (0, np.inf)
            good = [
                r
                for r in self.areas(labels)
                if r["flag"] in COUNTED and first <= r["slice"] <= last
            ]
            return {k: float(np.mean([r[k] for r in good])) if good else None for k in PARTS[job]}
        sizes, gains = dict(self._automatic), self._gains(labels)
        for name, gain in gains.items():
            if (size := sizes.get(name)) is not None:
                sizes[name] = max(size + float(gain.sum()) * self._voxel_size, 0)
        if sizes.get("excluded") and labels[self.result.labels == 0].any():
            # The newly labelled voxels may be excluded ones, which were counted as inside already.
            sizes |= dict.fromkeys(("excluded", "intracranial", RATIO))
        brain, inside = sizes.get("brain"), sizes.get("intracranial")
        if brain and inside and any(gain.any() for gain in gains.values()):
            sizes[RATIO] = brain / inside
        # What cannot be recounted from labels, such as a hemisphere's volume, becomes unknown.
        for name in sizes.keys() - {*gains, RATIO, "excluded"}:
            bearing = [gains["lesion"]] if name.startswith("lesion_") else gains.values()
            if any(gain.any() for gain in bearing):
                sizes[name] = None
        return sizes

    def areas(self, labels: Array) -> Rows:
        """The cord's areas in each slice, from the lowest slice up."""
        volume, gains = self.result.volume, self._gains(labels)
        pixel_mm2 = np.linalg.norm(np.cross(*volume.image.affine[:3, :2].T))
        rows = self._sections[::-1] if volume.to_file[:3, 2].sum() < 0 else self._sections

        def corrected(z: int, row: Mapping[str, Any]) -> dict[str, Any]:
            across = pixel_mm2 * np.cos(np.radians(float(row["angle_degrees"] or 0)))
            areas = {
                name: row[name] and max(round(float(float(row[name]) + gain[z] * across), 2), 0)
                for name, gain in gains.items()
            }
            return {"scan": row["scan"], "slice": int(row["slice"]), **areas, "flag": row["flag"]}

        return [corrected(z, row) for z, row in enumerate(rows)]

    def unit_of(self, name: str) -> str:
        return UNITLESS.get(name, self._unit)

    def _gains(self, labels: Array) -> dict[str, Array]:
        """For each size, the voxels that it has gained in each axial slice."""
        result = self.result
        at = np.flatnonzero(labels != result.labels)
        before, after, depth = result.labels.ravel()[at], labels.ravel()[at], labels.shape[2]
        gains = {}
        for one in result.classes if len(at) else ():
            if one.short not in self._fractions:
                self._fractions[one.short] = result.fraction(one.short)
            whole = self._fractions[one.short]
            shares = before == one.code if whole is None else whole.ravel()[at]
            gains[one.code] = np.bincount(at % depth, 1.0 * (after == one.code) - shares, depth)
        return {
            name: sum((gains[code] for code in codes if code in gains), np.zeros(depth))
            for name, codes in PARTS[result.job].items()
        }

    def _checked(self, labels: Array) -> Array:
        result = self.result
        if labels.shape != result.labels.shape:
            raise InputError(
                f"Corrected labels need the shape {result.labels.shape}, in RAS order."
            )
        known = [0, *(one.code for one in result.classes)]
        if len(unknown := np.setdiff1d(labels[labels != result.labels], known)):
            raise InputError(
                f"{result.correction.name} has the label {unknown[0]}. Use those of dseg.tsv."
            )
        return labels.astype(np.uint8, copy=False)

    @property
    def _table(self) -> str:
        return "areas" if self.result.job == "cord" else "volumes"

    @cached_property
    def _sections(self) -> Rows:
        return self.result.table("areas.tsv", ("slice", "flag"))

    @cached_property
    def _automatic(self) -> Mapping[str, float | None]:
        result = self.result
        if result.job == "strip":
            return {"mask": np.count_nonzero(result.labels) * self._voxel_size}
        if "cohort" in result.provenance:
            return dict(result.provenance["cohort"]["volumes"])
        rows = result.table("volumes.tsv", ("name", "value"))
        return {row["name"]: row["value"] and float(row["value"]) for row in rows}

    @property
    def _unit(self) -> str:
        volume, job = self.result.volume, self.result.job
        is_section = (
            volume.is_picture or job == "cord" or (job == "tumor" and 1 in volume.grid.shape)
        )
        return "pixels" if not volume.has_mm else "mm2" if is_section else "ml"

    @property
    def _voxel_size(self) -> float:
        image = self.result.volume.image
        area = float(image.voxel_mm[np.array(image.shape) > 1].prod())
        return {"ml": image.voxel_ml, "mm2": area, "pixels": 1.0}[self._unit]
