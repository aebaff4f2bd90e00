"""A learned template on disk: its maps as one 4-D NIfTI image, and a JSON file that names them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from grisea.errors import InputError
from grisea.image import Image
from grisea.io.geometry import checked_grid
from grisea.io.grid import new_nifti
from grisea.io.sources import open_source
from grisea.io.stored import file_sha256, reading

FORMAT = 1
DESCRIPTION, MAPS = "template.json", "template_probseg.nii.gz"


@dataclass(frozen=True, eq=False)
class StoredTemplate:
    maps: Image  # x, y, z, map; float32
    names: tuple[str, ...]  # of the maps
    details: Mapping[str, Any]
    sha256: str  # of the maps' file


def template_files(
    kind: str, maps: Image, names: Sequence[str], **details: Any
) -> dict[str, nib.Nifti1Image | str]:
    """The files' contents by name. `kind` is the command that learns it, such as "cord"."""
    description = {"format": FORMAT, "kind": kind, "maps": list(names), **details}
    return {DESCRIPTION: json.dumps(description, indent=2) + "\n", MAPS: as_nifti(maps)}


def as_nifti(image: Image) -> nib.Nifti1Image:
    return new_nifti(image.data, image.affine, "aligned")


def read_template(folder: str | PathLike[str], kind: str) -> StoredTemplate:
    folder = Path(folder).expanduser()
    remedy = f"Give the folder that `grisea {kind} learn` wrote."
    with reading(str(folder / DESCRIPTION)):
        if not (folder / DESCRIPTION).is_file():
            raise InputError(f"{folder} is no template: it has no {DESCRIPTION}. {remedy}")
        details = json.loads((folder / DESCRIPTION).read_bytes())
        if details["format"] > FORMAT:
            raise InputError(
                f"{folder} is a template in format {details['format']}, and this grisea reads "
                f"up to {FORMAT}. Upgrade grisea."
            )
        if details["kind"] != kind:
            raise InputError(f"{folder} is a template of another kind. {remedy}")
        names = tuple(map(str, details["maps"]))
    with open_source(folder / MAPS) as stored:
        grid = checked_grid(stored)[0]
        data = np.ascontiguousarray(grid.to_ras(stored.voxels()), np.float32)
    if data.shape[3:] != (len(names),) or not np.isfinite(data).all() or data.min() < 0:
        raise InputError(f"{folder / MAPS} is not what {DESCRIPTION} says. {remedy}")
    return StoredTemplate(Image(data, grid.ras_affine), names, details, file_sha256(folder / MAPS))
