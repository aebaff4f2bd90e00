"""A cohort's folder: a BIDS derivative, in which every file of a scan begins with its name."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from grisea import __version__
from grisea.errors import InputError
from grisea.io.bids import Name, joined, read_json
from grisea.io.drafts import replacing
from grisea.io.folder import PROVENANCE

FORMAT = 1
BIDS_VERSION = "1.10.0"
DESCRIPTION = "dataset_description.json"
FAILURE, MARK = "failure.json", "mark.json"
GROUP = "group_"  # before the names of the group's files
# What BIDS has no name for.
IGNORED = (
    *(f"*_{name}" for name in (PROVENANCE, FAILURE, MARK)),
    *(f"*_{name}.tsv" for name in ("volumes", "lesions", "foci", "areas", "means")),
    *("*.html", "*.png", "*_xfm.*", "*_warp.nii.gz", "*_parameters.json"),
)


@dataclass(frozen=True)
class Place:
    """Where one scan's files go."""

    root: Path
    entities: Mapping[str, str]

    @property
    def prefix(self) -> str:
        return joined(self.entities) + "_"

    @cached_property
    def folder(self) -> Path:
        parts = (f"{key}-{self.entities[key]}" for key in ("sub", "ses") if key in self.entities)
        return self.root.joinpath(*parts, "anat")

    @property
    def lock(self) -> Path:
        return self.root / ".locks" / joined(self.entities)

    def path(self, name: str) -> Path:
        """Of the file that a single command would call `name`."""
        own = Name.parse(name)
        entities, suffix = {**self.entities, **own.entities}, own.suffix
        if suffix == "T1c":  # which BIDS tells from a T1 by an entity
            entities, suffix = {"ce": "enhanced", **entities}, "T1w"
        return self.folder / str(Name(entities, suffix, own.extension))

    def correction(self, suffix: str) -> Path:
        return self.path(f"desc-manual_dseg{suffix}")

    def read(self, name: str) -> dict[str, Any] | None:
        path = self.path(name)
        return read_json(path) if path.exists() else None

    def write(self, name: str, content: dict[str, Any]) -> None:
        _write(self.path(name), _json(content))


def create(root: Path, job: str) -> None:
    """Make the folder, or check that it is a cohort's with this job."""
    if not (root / DESCRIPTION).exists():
        # Asked again, since another run may have begun here meanwhile.
        if any(root.glob("sub-*/**/*.nii*")) and not (root / DESCRIPTION).exists():
            raise InputError(f"{root} holds scans that are not a cohort's results. Choose another.")
        description = {
            "Name": f"grisea {job}",
            "BIDSVersion": BIDS_VERSION,
            "DatasetType": "derivative",
            "GeneratedBy": [{"Name": "grisea", "Version": __version__}],
            "grisea": {"format": FORMAT, "job": job},
        }
        _write(root / DESCRIPTION, _json(description))
    if (theirs := job_of(root)) != job:
        raise InputError(f"{root} holds {theirs} results. Give the {job} job a folder of its own.")
    ignore = root / ".bidsignore"
    lines = ignore.read_text("utf-8").splitlines() if ignore.exists() else []
    if not set(IGNORED) <= set(lines):
        _write(ignore, "\n".join(dict.fromkeys([*lines, *IGNORED])))


def is_cohort(folder: str | PathLike[str]) -> bool:
    path = Path(folder).expanduser() / DESCRIPTION
    return path.is_file() and "grisea" in read_json(path)


def job_of(root: Path) -> str:
    """Refuses a folder that is not a cohort's, or is of a later format."""
    if not is_cohort(root):
        raise InputError(
            f"{root} is not a folder of grisea's results. Give the one that "
            "`grisea run ... participant` wrote, or for a new run an empty one."
        )
    ours = read_json(root / DESCRIPTION)["grisea"]
    if ours["format"] > FORMAT:
        raise InputError(f"{root} was written by a later version of grisea. Upgrade to use it.")
    return str(ours["job"])


def _json(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2)


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text + "\n", "utf-8")
