"""Image names as FSL has them: the suffix is optional on input, and FSLOUTPUTTYPE's on output."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

import nibabel as nib

from grisea.errors import InputError
from grisea.io.drafts import check_writable, replacing
from grisea.io.write import write_image
from grisea.parallel import each

SUFFIX = re.compile(r"\.(nii|hdr|img)(\.gz)?$")
OUTPUT_TYPES = {
    "NIFTI_GZ": ".nii.gz",
    "NIFTI": ".nii",
    "NIFTI_PAIR": ".img",
    "NIFTI_PAIR_GZ": ".img.gz",
    "NIFTI2_GZ": ".nii.gz",
    "NIFTI2": ".nii",
}


def find_image(name: str | PathLike[str]) -> Path:
    path = Path(name).expanduser()
    if path.is_file():
        return path
    named = (Path(f"{path}{suffix}") for suffix in (".nii.gz", ".nii", ".hdr", ".hdr.gz"))
    first, *others = [other for other in named if other.is_file()] or [path]
    if others:
        raise InputError(f"{name} could be {first.name} or {others[0].name}. Give the suffix.")
    return first


def checked_base(name: str | PathLike[str]) -> Path:
    """Before computing: the name without its suffix, if images can be written there."""
    _output_type()
    base = Path(SUFFIX.sub("", str(name))).expanduser()
    check_writable(base.parent)
    return base


def write_images(base: Path, images: Mapping[str, nib.Nifti1Image]) -> None:
    """Under `base` and each ending. What was there is replaced once all have been written."""
    kind = _output_type()
    with ExitStack() as stack:

        def drafts(ending: str) -> dict[str, Path]:
            suffixes = {"image": OUTPUT_TYPES[kind]}
            if "PAIR" in kind:
                suffixes["header"] = suffixes["image"].replace(".img", ".hdr")
            paths = {part: Path(f"{base}{ending}{suffix}") for part, suffix in suffixes.items()}
            return {part: stack.enter_context(replacing(path)) for part, path in paths.items()}

        work = [(image, drafts(ending)) for ending, image in images.items()]
        each(lambda item: _write(*item, kind), work)


def _write(image: nib.Nifti1Image, paths: dict[str, Path], kind: str) -> None:
    if "PAIR" in kind:
        files = nib.Nifti1Pair.make_file_map({part: str(path) for part, path in paths.items()})
        nib.Nifti1Pair.from_image(image).to_file_map(files)
    else:
        write_image(nib.Nifti2Image.from_image(image) if "2" in kind else image, paths["image"])


def _output_type() -> str:
    kind = os.environ.get("FSLOUTPUTTYPE") or "NIFTI_GZ"
    if kind not in OUTPUT_TYPES:
        raise InputError(f"FSLOUTPUTTYPE is {kind}. Set it to one of {', '.join(OUTPUT_TYPES)}.")
    return kind
