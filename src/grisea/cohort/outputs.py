"""Which of a result's files a cohort keeps, and the sidecars that BIDS wants beside them."""

import json
from collections.abc import Iterable, Mapping

from grisea.api.results import Content
from grisea.errors import InputError
from grisea.io.bids import Name

# A file is of a kind if the word is its suffix, or the value of one of its entities.
KINDS = {
    **{kind: kind for kind in ("dseg", "probseg", "mask", "biascorr", "preproc", "report")},
    **{kind: kind for kind in ("volumes", "lesions", "foci", "areas", "means", "parameters")},
    **{kind: kind for kind in ("xfm", "warp", "GM", "WM", "CSF", "L", "brain", "tumor", "tissue")},
    **{"modulated": "modulated", "mni": "MNI152NLin2009aSym"},
}
NOT_SCANS = ("dseg", "probseg", "mask", "xfm", "warp")


def checked_outputs(outputs: str | Iterable[str] | None) -> list[str] | None:
    if outputs is None:
        return None
    texts = [outputs] if isinstance(outputs, str) else outputs
    known = {kind.lower(): kind for kind in KINDS}
    names = set()
    for name in (name.strip() for text in texts for name in text.split(",")):
        words = [word.rpartition("-")[2].lower() for word in name.partition(".")[0].split("_")]
        if not set(words) <= set(known):
            raise InputError(
                f"--outputs cannot name {name!r}. It takes {', '.join(KINDS)}, or several of them "
                "joined as in GM_probseg."
            )
        names.add("_".join(sorted(known[word] for word in words)))
    return sorted(names)


def kept(files: Mapping[str, Content], outputs: list[str] | None) -> dict[str, Content]:
    def is_named(name: Name) -> bool:
        words = {name.suffix, *name.entities.values()}
        return any({KINDS[kind] for kind in each.split("_")} <= words for each in outputs or ())

    return {name: file for name, file in files.items() if not outputs or is_named(Name.parse(name))}


def sidecars(names: Iterable[str], stripped: bool) -> dict[str, Content]:
    return {
        str(Name(name.entities, name.suffix, ".json")): json.dumps({"SkullStripped": stripped})
        for name in map(Name.parse, names)
        if name.extension == ".nii.gz" and name.suffix not in NOT_SCANS
    }
