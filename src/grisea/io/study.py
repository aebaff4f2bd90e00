"""Picking the anatomical sequences out of one person's DICOM study."""

from os import PathLike

from grisea.errors import InputError
from grisea.io.bids import best_echo
from grisea.io.dicom.sequence import SEQUENCES
from grisea.io.dicom.series import Contents, Series, open_contents
from grisea.io.scan import Scan, to_scan
from grisea.io.sources import existing, is_dicom

REMEDY = "Say which to take, as in --series 3,5 or --series t1=3,flair=5."


def read_study(path: str | PathLike[str], *, series: str | None = None) -> dict[str, Scan]:
    """Read a study's t1, t1c, t2, t2star, pd and flair: those that it has, in that order.

    `series` settles an unclear choice. It lists the series to take ("3,5"), and may say what
    they are ("t1=3,t1c=7").
    """
    path = existing(path)
    if not is_dicom(path):
        raise InputError(
            f"{path.name} is one image, not a DICOM study. Say which sequence it is, "
            f"as in --t1 {path.name}."
        )
    with open_contents(path) as contents:
        candidates = _by_guess(contents) if series is None else _by_request(contents, str(series))
        chosen = {
            sequence: _choose(contents, sequence, candidates[sequence])
            for sequence in SEQUENCES
            if sequence in candidates
        }
        if len({one.person for one in chosen.values()}) > 1:
            raise contents.refusal("holds more than one person", "Pick the series of one.")
        return {sequence: to_scan(contents.open([one])) for sequence, one in chosen.items()}


def _by_guess(contents: Contents) -> dict[str, list[Series]]:
    if len({one.person for one in contents.stacks}) > 1:
        raise contents.refusal("holds more than one person", f"Give one person's folder. {REMEDY}")
    usable = [one for one in contents.stacks if one.sequence in SEQUENCES]
    if not usable:
        raise contents.refusal("holds no original T1, T2, T2*, PD or FLAIR series", REMEDY)
    if len({contents.stacks[one].fields.get("StudyInstanceUID") for one in usable}) > 1:
        raise contents.refusal("holds more than one study", f"Give one study's folder. {REMEDY}")
    candidates: dict[str, list[Series]] = {}
    for one in usable:
        candidates.setdefault(one.sequence, []).append(one)
    return candidates


def _by_request(contents: Contents, request: str) -> dict[str, list[Series]]:
    candidates: dict[str, list[Series]] = {}
    for item in request.split(","):
        stated, _, wanted = item.rpartition("=")
        for one in contents.matching(wanted):
            sequence = stated.strip().lower() or one.sequence
            if sequence not in SEQUENCES:
                cause = f"has a series {one.number} that is none of {', '.join(SEQUENCES)}"
                raise contents.refusal(cause, f"Say what it is, as in --series t1={one.number}.")
            candidates.setdefault(sequence, []).append(one)
    return candidates


def _choose(contents: Contents, sequence: str, candidates: list[Series]) -> Series:
    if not contents.are_echoes(candidates):
        numbers = ", ".join(one.number for one in candidates)
        raise contents.refusal(f"has more than one {sequence} series ({numbers})", REMEDY)
    return best_echo(sequence, candidates)
