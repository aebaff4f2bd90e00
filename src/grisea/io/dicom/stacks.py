"""Running dcm2niix, and what it says about each stack of slices that it makes."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import dcm2niix
import nibabel as nib

from grisea.io.dicom.files import Files

OPTIONS = (
    *("-g", "i"),  # ignore the user's defaults file
    *("-z", "n"),
    *("-ba", "n"),  # the sidecar tells people apart; it never leaves the scratch folder
    *("-p", "n"),  # stored value x slope + intercept, for Philips too
    *("-f", "%s_%j"),
)
ORIENTATION = "ImageOrientationPatientDICOM"
NO_DICOM_STATUS = 2
# Said of unevenly spaced unsigned data, whose stack is then written without its sidecar.
FAILED_TO_RESPACE = "Only able to make equidistant slices"


@dataclass(frozen=True, eq=False)
class Stack:
    """One series, or one echo or orientation of it."""

    image: nib.Nifti1Image
    file: Path
    fields: dict[str, Any]  # the BIDS sidecar
    log: str


@dataclass(frozen=True)
class Conversion:
    stacks: list[Stack]
    damaged: bool  # some files are DICOM images, and could not be read


def convert(files: Files, *options: str, target: str = ".") -> Conversion:
    output, log, status = _run(files, *options, target)
    sidecars = output
    if FAILED_TO_RESPACE in log:
        sidecars, _, status = _run(files, *options, "-b", "o", target)
    # Whatever is printed before a stack's "Convert" line is about that stack.
    parts = re.split(r"Convert \d+ DICOM as (.*) \([\dx]+\)\n", log)
    logs = {Path(stem).name: text for text, stem in zip(parts[::2], parts[1::2], strict=False)}
    stacks = [
        Stack(nib.Nifti1Image.from_filename(file), file, _fields(sidecar), logs.get(file.stem, ""))
        for sidecar in sorted(sidecars.glob("*.json"))
        if (file := output / f"{sidecar.stem}.nii").exists()
    ]
    return Conversion(stacks, damaged=status not in (0, NO_DICOM_STATUS))


def convert_again(files: Files, stack: Stack, *options: str) -> Stack:
    return next(new for new in convert(files, *options).stacks if new.file.name == stack.file.name)


def _run(files: Files, *arguments: str) -> tuple[Path, str, int]:
    output = mkdtemp(dir=files.scratch)
    command = [dcm2niix.bin, *OPTIONS, "-d", str(files.depth), "-o", output, *arguments]
    done = subprocess.run(
        command, cwd=files.folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    return Path(output), done.stdout, done.returncode


def _fields(sidecar: Path) -> dict[str, Any]:
    return json.loads(sidecar.read_text(encoding="utf-8", errors="replace"), strict=False)
