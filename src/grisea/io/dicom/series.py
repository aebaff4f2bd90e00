"""The series that a path holds: listing them, choosing one and opening it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from math import prod
from pathlib import Path

import nibabel as nib
import numpy as np

from grisea.errors import InputError, Notice
from grisea.io.columns import in_columns
from grisea.io.dicom.files import Files, locate
from grisea.io.dicom.repair import repaired
from grisea.io.dicom.sequence import guess_sequence
from grisea.io.dicom.stacks import ORIENTATION, Stack, convert
from grisea.io.limits import check_shape, describe_shape
from grisea.io.stored import DicomOrigin, Stored, reading

PERSON_FIELDS = ("PatientID", "PatientName", "PatientBirthDate")
OR_NO_SPACE = "A full temporary folder (TMPDIR) has the same effect."


@dataclass(frozen=True)
class Series:
    """What may be shown of a series."""

    number: str  # what `--series` takes: "3", or "3.1" and "3.2" where stacks share a number
    description: str
    sequence: str  # t1, t1c, t2, t2star, pd or flair; or else localizer, derived or other
    shape: tuple[int, ...]
    echo_ms: float | None
    person: int  # counted from 1, in the order of the series


@dataclass(frozen=True, eq=False)
class Contents:
    path: Path
    name: str
    files: Files
    stacks: dict[Series, Stack]
    damaged: bool

    def matching(self, wanted: str) -> list[Series]:
        """The series with this number, or else this description, or else a part of it."""
        text = wanted.strip().casefold()
        found = (
            [one for one in self.stacks if text in (one.number, one.number.split(".")[0])]
            or [one for one in self.stacks if text == one.description.casefold()]
            or [one for one in self.stacks if text in one.description.casefold()]
        )
        if not found:
            raise self.refusal(f"has no series {wanted!r}", "Pick one with --series NUMBER.")
        return found

    def are_echoes(self, chosen: list[Series]) -> bool:
        """Whether these are the echoes of one acquisition, on one grid. One series alone is."""
        first, *others = (self.stacks[one] for one in chosen)
        return len({one.echo_ms for one in chosen}) == len(chosen) and all(
            _same_series(first, other) and first.image.shape[:3] == other.image.shape
            for other in others
        )

    def open(self, chosen: list[Series]) -> Stored:
        """One series, or its echoes as one 4-D image."""
        first = self.stacks[chosen[0]]
        number = chosen[0].number if len(chosen) == 1 else chosen[0].number.split(".")[0]
        name = f"{self.name} (series {number})"
        check_shape((*first.image.shape, len(chosen)) if chosen[1:] else first.image.shape, name)
        with reading(name):
            images, warnings = zip(
                *(repaired(self.files, self.stacks[one], name) for one in chosen), strict=True
            )
            image = nib.concat_images(images) if len(images) > 1 else images[0]
        origin = DicomOrigin(
            self.path.absolute(),
            first.fields.get("SeriesInstanceUID", ""),
            first.fields.get("EchoNumber"),
        )
        return Stored(
            image,
            name,
            "DICOM",
            oriented=ORIENTATION in first.fields,
            warnings=warnings[0] + self._damage(),
            dicom=origin,
        )

    def refusal(self, cause: str, remedy: str) -> InputError:
        return InputError(f"{self.name} {cause}. {remedy}\n\n{_tabulate(list(self.stacks))}")

    def _damage(self) -> tuple[Notice, ...]:
        message = f"Some DICOM files in {self.name} are damaged, and their series were left out."
        return (Notice("damaged-dicom", message),) if self.damaged else ()


@contextmanager
def open_dicom(path: Path, series: str | None) -> Iterator[Stored]:
    with open_contents(path) as contents:
        chosen = list(contents.stacks) if series is None else contents.matching(str(series))
        if not contents.are_echoes(chosen):
            cause = f"holds {len(chosen)} series" + (f" that match {series!r}" if series else "")
            raise contents.refusal(cause, "Pick one with --series NUMBER.")
        if contents.damaged and series is None and not contents.files.member:
            raise contents.refusal(
                "holds damaged DICOM files",
                f"Copy them again, or pick a whole series with --series NUMBER. {OR_NO_SPACE}",
            )
        yield contents.open(chosen)


@contextmanager
def open_contents(path: Path) -> Iterator[Contents]:
    name = path.absolute().name
    with locate(path) as files:
        with reading(name):
            stacks, damaged = _find_stacks(files)
        if damaged and not stacks:
            raise InputError(
                f"{name} holds DICOM that is truncated, damaged, or compressed in a way that "
                f"dcm2niix cannot read. Export it again, uncompressed. {OR_NO_SPACE}"
            )
        if not stacks:
            raise InputError(
                f"{name} is not an image that grisea reads, and holds no DICOM images. Give DICOM "
                "(a folder, zip or file), or one NIfTI, Analyze, MGZ, NRRD, MetaImage, MINC, PNG, "
                "JPEG or TIFF file."
            )
        yield Contents(path, name, files, _describe(stacks), damaged)


def _tabulate(series: list[Series]) -> str:
    rows = [["series", "seems to be", "shape", "TE (ms)", "person", "description"]]
    for one in series:
        echo = "n/a" if one.echo_ms is None else f"{one.echo_ms:g}"
        shape = describe_shape(one.shape)
        rows.append([one.number, one.sequence, shape, echo, str(one.person), one.description])
    return in_columns(rows)


def _find_stacks(files: Files) -> tuple[list[Stack], bool]:
    if files.member is None:
        found = convert(files)
        return found.stacks, found.damaged
    if files.member.suffix.lower() == ".txt":  # dcm2niix would take it for a list of files
        return [], False
    named = convert(files, "-s", "y", target=f"./{files.member.name}")
    if not named.stacks:
        return [], named.damaged
    found = convert(files)
    stacks = [one for one in found.stacks if any(_same_series(one, own) for own in named.stacks)]
    return stacks, found.damaged


def _same_series(one: Stack, other: Stack) -> bool:
    keys = ("SeriesInstanceUID", "SeriesNumber", "ImageType")
    return all(one.fields.get(key) == other.fields.get(key) for key in keys) and np.allclose(
        one.fields.get(ORIENTATION, 0), other.fields.get(ORIENTATION, 0), atol=1e-3
    )


def _describe(stacks: list[Stack]) -> dict[Series, Stack]:
    def number(stack: Stack) -> int:
        return stack.fields.get("SeriesNumber", 0)

    people: dict[tuple[str, ...], int] = {}
    described = {}
    ordered = sorted(stacks, key=lambda stack: (number(stack), stack.fields.get("EchoTime", 0)))
    for shared, group in groupby(ordered, number):
        members = list(group)
        for index, stack in enumerate(members, 1):
            person = tuple(stack.fields.get(key, "").strip().casefold() for key in PERSON_FIELDS)
            series = _series(stack, str(shared), people.setdefault(person, len(people) + 1))
            described[replace(series, number=f"{shared}.{index}") if members[1:] else series] = (
                stack
            )
    return described


def _series(stack: Stack, number: str, person: int) -> Series:
    fields, shape = stack.fields, stack.image.shape
    text = fields.get("SeriesDescription") or fields.get("ProtocolName", "")
    description = "".join(filter(str.isprintable, text)).strip()
    echo_ms = round(1000 * fields["EchoTime"], 3) if "EchoTime" in fields else None
    sequence = guess_sequence(fields, volumes=prod(shape[3:]))
    return Series(number, description, sequence, shape, echo_ms, person)
