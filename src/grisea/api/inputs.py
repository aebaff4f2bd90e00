"""From what the user named to one head: its sequences and masks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from os import PathLike

import numpy as np

from grisea.api.run import Run
from grisea.brain.atlas import load_atlas
from grisea.brain.background import without_background
from grisea.brain.pose import guess_pixel_mm
from grisea.errors import InputError
from grisea.image import Image
from grisea.io.scan import Scan, Source, read_mask, read_scan
from grisea.parallel import each, together, wake_numba

# The first of these that is given sets the grid of the results. With its BIDS suffix.
SEQUENCES = {
    "t1": "T1w",
    "t1c": "T1c",
    "t2": "T2w",
    "t2star": "T2starw",
    "pd": "PDw",
    "flair": "FLAIR",
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """Images in mm. A picture of unknown scale has been given that of a typical head."""

    first: Scan
    images: dict[str, Image]
    mask: Image | None
    exclude: Image | None


def read_inputs(
    run: Run,
    sources: Mapping[str, Source | None],
    *,
    study: str | PathLike[str] | None = None,
    mask: Source | None = None,
    exclude: Source | None = None,
    series: str | None = None,
    pixel_mm: float | None = None,
) -> Inputs:
    given = {key: source for key, source in sources.items() if source is not None}
    if (study is None) == (not given):
        options = ", ".join(f"--{key}" for key in SEQUENCES)
        raise InputError(f"Give either a DICOM study, or at least one of {options}.")
    scans, *_ = together(partial(_read, study, given, series, pixel_mm), wake_numba, load_atlas)
    _check_together(scans)
    run.scans |= scans
    run.sources += [path for path in (study, *given.values(), mask, exclude) if path is not None]

    first = next(iter(scans.values()))
    scale = 1 if first.has_mm else guess_pixel_mm(without_background(first.image))
    zoom = np.diag([scale] * 3 + [1])

    def in_mm(image: Image) -> Image:
        return replace(image, affine=zoom @ image.affine)

    masks = [None if m is None else in_mm(read_mask(m, pixel_mm=pixel_mm)) for m in (mask, exclude)]
    return Inputs(first, {key: in_mm(scan.image) for key, scan in scans.items()}, *masks)


def _read(
    study: str | PathLike[str] | None,
    given: Mapping[str, Source],
    series: str | None,
    pixel_mm: float | None,
) -> dict[str, Scan]:
    if study is not None:
        from grisea.io.study import read_study

        return read_study(study, series=series)
    read = each(lambda path: read_scan(path, series=series, pixel_mm=pixel_mm), given.values())
    return dict(zip(given, read, strict=True))


def _check_together(scans: dict[str, Scan]) -> None:
    for (a, one), (b, other) in combinations(scans.items(), 2):
        if np.array_equal(one.image.data, other.image.data):
            raise InputError(
                f"{one.name} ({a}) and {other.name} ({b}) are the same scan. Give it once."
            )
        check_same_kind(one, other)
        if one.is_picture and one.grid.shape != other.grid.shape:
            raise InputError(
                f"{one.name} and {other.name} differ in size. Give pictures of one slice that "
                "match pixel for pixel."
            )


def check_same_kind(one: Scan, other: Scan) -> None:
    if one.is_picture != other.is_picture:
        raise InputError(
            f"Of {one.name} and {other.name}, only one is a picture, so they cannot be "
            "aligned. Give pictures or scans, not both."
        )
