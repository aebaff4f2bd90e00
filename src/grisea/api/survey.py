"""The scans that a file or folder holds, and which sequence each seems to be."""

import os
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from grisea.api.files import ImageInfo, info
from grisea.errors import InputError
from grisea.io.album import files_in
from grisea.io.bids import SEQUENCE_OF, naturally
from grisea.io.dicom.sequence import guess_sequence
from grisea.io.sources import existing, is_dicom

MAX_SCANS = 200  # more than anyone chooses among by eye
# Files that come with images, or hold the voxels of a header.
COMPANIONS = (".json", ".txt", ".tsv", ".csv", ".bval", ".bvec", ".mat", ".img", ".raw", ".zraw")
DERIVED = r"mask|seg|label|lesion|truth"


@dataclass(frozen=True)
class Candidate:
    path: Path
    image: ImageInfo
    sequence: str | None  # t1, t1c, t2, t2star, pd or flair, if its name or timing tells


@dataclass(frozen=True)
class Survey:
    scans: tuple[Candidate, ...]
    problems: tuple[str, ...]  # for each file that cannot be read, what `info` says of it


def survey(path: str | PathLike[str]) -> Survey:
    """List the images in a file, or in a folder and those below it: DICOM series by series.

    Hidden files are left out, and so are subfolders that hold a result.
    """
    path = existing(path)
    files = list(files_in(path)) if path.is_dir() else [path]
    if len(files) > 1:
        files = [f for f in files if not f.name.lower().removesuffix(".gz").endswith(COMPANIONS)]
    loose = {file for file in files if is_dicom(file) and file.suffix.lower() != ".zip"}
    sources = sorted(set(files) - loose, key=lambda file: naturally(str(file)))
    if len(sources) > MAX_SCANS:
        raise InputError(f"{path.name} holds more than {MAX_SCANS} images. Choose fewer.")
    if loose or not sources:
        sources.append(Path(os.path.commonpath(loose or [path])))
    scans, problems = list[Candidate](), []
    for source in sources:
        try:
            scans += [Candidate(source, image, _sequence(image)) for image in info(source)]
        except InputError as error:
            problems.append(str(error))
    return Survey(tuple(scans), tuple(problems))


def _sequence(image: ImageInfo) -> str | None:
    if image.series:
        return SEQUENCE_OF.get(image.series.sequence)
    name = image.name.lower()
    if re.search(DERIVED, name.partition(".")[0].rpartition("_")[2]):
        return None
    return SEQUENCE_OF.get(guess_sequence({"SeriesDescription": name}, 1))
