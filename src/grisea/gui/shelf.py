"""The results that the page has open: where each lies, keeping it, and packing it."""

import re
import shutil
import zipfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import grisea
from grisea.api.choice import given
from grisea.errors import InputError
from grisea.gui.reach import Reach


@dataclass(eq=False)
class Entry:
    folder: Path
    scan: str | None = None  # its name, if `folder` is a cohort's
    run: Path | None = None  # what the worker left, if it was made on the page
    paths: dict[str, Path] = field(default_factory=dict)  # of its inputs, where they are known
    kept: bool = True  # it outlasts the page

    def open(self) -> "grisea.SavedResult":
        if self.scan is None:
            return grisea.open_result(self.folder)
        scan = grisea.read_cohort_scan(self.folder, self.scan)
        if scan.status != "ok":
            raise InputError(f"{scan.name} has no result: {scan.cause or 'It has not been run.'}")
        return grisea.open_result(scan)

    def files(self) -> list[Path]:
        """With the provenance and any correction."""
        from grisea.io.folder import PROVENANCE

        result = self.open()
        prefix = f"{self.scan}_" if self.scan else ""
        names = PROVENANCE, "desc-manual_volumes.tsv", "desc-manual_areas.tsv"
        beside = [result.correction.with_name(prefix + name) for name in names]
        return [*result.files.values(), *beside, result.correction]

    def check(self, reach: Reach) -> None:
        if self.run is None and reach.holds(self.folder):
            for path in self.files():
                reach.inside(path)

    def summary(self) -> dict[str, Any]:
        result = self.open()
        inputs, settings = result.provenance["inputs"], result.provenance["settings"]
        options = [
            _in_words(name.replace("_", " "), value)
            for name, value in given(settings).items()
            if name not in ("method", "pixel_mm", "mni", "dicom_seg")
        ]
        return {
            "job": result.job,
            "method": settings.get("method", "model"),
            "options": ", ".join(options),
            "inputs": self.scan or ", ".join(scan["name"] for scan in inputs.values()),
            "source": next(iter(inputs.values()))["sha256"],
            "seconds": sum(result.provenance["timings"].values()),
            "folder": str(self.folder) if self.kept else None,
        }

    def keep(self, output: Path) -> None:
        """Copy it into a new folder under `output`, whole or not at all."""
        from grisea.io.drafts import writing

        name, draft = self.name(), output / f".{id(self)}"
        with writing(output):
            try:
                shutil.copytree(self.folder, draft)
                names = (f"{name}-{number}" if number > 1 else name for number in count(1))
                self.folder = draft.rename(
                    next(output / n for n in names if not (output / n).exists())
                )
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        self.kept = True

    def name(self) -> str:
        """For a folder or an archive."""
        about = self.summary()
        stem = re.sub(r"[^\w-]+", "-", about["inputs"].partition(".")[0])[:60].strip("-")
        return f"{stem}_{about['job']}" + f"_{about['method']}" * (about["method"] != "model")

    def packed(self, workspace: Path) -> IO[bytes]:
        file = TemporaryFile(dir=workspace)  # noqa: SIM115, as the response closes it
        name = self.name()
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            for path in filter(Path.is_file, self.files()):
                archive.write(path, f"{name}/{path.name}")
        file.seek(0)
        return file


def _in_words(name: str, value: Any) -> str:
    if name == "enhance":
        return str(value)
    if name in ("atlas", "template"):
        return f"own {name}"
    return name if value is True or isinstance(value, dict | list) else f"{name} {value}"
