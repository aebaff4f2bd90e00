"""Opening a result that was saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from grisea.api.viewing import Volume, read_map
from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.bids import SEQUENCE_OF, Name, read_json
from grisea.io.folder import FORMAT, PROVENANCE
from grisea.io.picture import unstretched
from grisea.io.sources import existing
from grisea.io.table import Rows, read_table

JOBS = {
    **{"tissue": "tissue", "demo": "tissue", "tumor": "tumor"},
    **{"cord segment": "cord", "strip": "strip"},
}


class Filed(Protocol):
    """A result among others in one folder, as `read_cohort_scan` gives it."""

    @property
    def files(self) -> Mapping[str, Path]: ...
    @property
    def provenance(self) -> Mapping[str, Any]: ...
    @property
    def correction(self) -> Path: ...


@dataclass(frozen=True)
class Class:
    code: int
    name: str
    short: str
    color: str


MASK = Class(1, "Brain mask", "mask", "#FFC107")


@dataclass(frozen=True, eq=False)
class SavedResult:
    """Its arrays are in RAS order, and are read when they are first asked for."""

    job: str  # tissue, tumor, cord or strip
    files: Mapping[str, Path] = field(repr=False)  # by name, such as dseg.nii.gz
    provenance: Mapping[str, Any] = field(repr=False)
    correction: Path  # where corrected labels go, whether or not there are any
    suffix: str = field(repr=False)  # of its image files

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return tuple(Notice(**warning) for warning in self.provenance["warnings"])

    @cached_property
    def volume(self) -> Volume:
        """The grid, with the labels as they are stored."""
        return self.read("label-brain_mask" if self.job == "strip" else "dseg")

    @cached_property
    def labels(self) -> Array:
        """The automatic ones. A brain mask has the one label 1."""
        return self.as_labels(self.volume.image.data)

    @cached_property
    def classes(self) -> tuple[Class, ...]:
        if self.job == "strip":
            return (MASK,)
        columns = "index", "name", "abbreviation", "color"
        rows = ([row[key] or "" for key in columns] for row in self.table("dseg.tsv", columns))
        return tuple(Class(int(code), *texts) for code, *texts in rows)

    @property
    def scans(self) -> dict[str, str]:
        """The image that holds each sequence, if the result has one."""
        names = {name: Name.parse(name).suffix.lower() for name in self.files}
        return {
            SEQUENCE_OF[suffix]: name.removesuffix(self.suffix)
            for name, suffix in names.items()
            if suffix in SEQUENCE_OF and name.startswith("desc-") and name.endswith(self.suffix)
        }

    def has(self, image: str) -> bool:
        return image + self.suffix in self.files

    def read(self, image: str) -> Volume:
        """One of its images, named without the suffix."""
        pixel_mm = self.provenance["settings"].get("pixel_mm")
        volume = read_map(path := self._path(image + self.suffix), pixel_mm)
        if not volume.is_picture:
            return volume
        return replace(
            volume, image=replace(volume.image, data=unstretched(volume.image.data, path))
        )

    def fraction(self, short: str) -> Array | None:
        """The share of a class in each voxel, if the result has such a map."""
        name = f"label-{short}_probseg"
        return self.read(name).image.data if self.has(name) else None

    def table(self, name: str, columns: tuple[str, ...] = ()) -> Rows:
        return read_table(self._path(name), columns)

    def as_labels(self, values: Array) -> Array:
        return (values > 0.5 if self.job == "strip" else np.rint(values)).astype(np.uint8)

    def _path(self, name: str) -> Path:
        if name not in self.files:
            raise InputError(f"This result was saved without {name}. Add it to --outputs.")
        return self.files[name]


def open_result(source: str | PathLike[str] | Filed) -> SavedResult:
    """Open the folder of a tissue, tumour, cord or strip result, or one scan of a cohort."""
    if not isinstance(source, str | PathLike):
        suffix = source.provenance["cohort"]["suffix"]
        job = JOBS[source.provenance["command"]]
        return SavedResult(job, source.files, source.provenance, source.correction, suffix)
    folder = existing(source)
    provenance = read_json(folder / PROVENANCE) if (folder / PROVENANCE).is_file() else {}
    if provenance.get("program") != "grisea":
        raise InputError(
            f"{folder.name} holds no result of grisea's. Give the folder that it wrote."
        )
    if provenance["format"] > FORMAT:
        raise InputError(f"{folder.name} was written by a later version of grisea. Upgrade.")
    files = {name: folder / name for name in provenance["outputs"] if Path(name).name == name}
    job = JOBS.get(provenance["command"], "")
    labels = "label-brain_mask" if job == "strip" else "dseg"
    suffix = next((s for s in (".nii.gz", ".png") if labels + s in files), None)
    if not (job and suffix):
        raise InputError(
            f"{folder.name} is not the segmentation of one scan. Open its report.html instead."
        )
    manual = "label-brain_desc-manual_mask" if job == "strip" else "desc-manual_dseg"
    return SavedResult(job, files, provenance, folder / (manual + suffix), suffix)
