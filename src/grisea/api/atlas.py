"""A study's own brain atlas, learned from its scans with no labels."""

import builtins
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import nibabel as nib

from grisea.api.learning import listed, scan_names, sifted
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.brain.atlas import load_atlas
from grisea.brain.head import assemble
from grisea.brain.study_atlas import ANCHOR_SCANS, LEVELS, MAP_NAMES, Member, finished
from grisea.errors import InputError, Notice
from grisea.image import Image
from grisea.io.scan import Source, read_scan
from grisea.io.template import as_nifti, template_files
from grisea.model.learning import Learning, Map, learn
from grisea.report.atlas import atlas_report


@dataclass(frozen=True, eq=False, kw_only=True)
class AtlasResult(Result):
    """Saved, it is the folder that `segment_tissue` takes as its `atlas`."""

    left_out: Mapping[str, str]  # with the cause
    history: list[dict[str, Any]] = field(repr=False)
    _maps: Image = field(repr=False)

    @property
    def maps(self) -> nib.Nifti1Image:
        return as_nifti(self._maps)

    def report(self) -> str:
        """One HTML page that needs no other file."""
        return atlas_report(self._maps, self.history, self.provenance)

    def files(self) -> dict[str, Content]:
        count = len(self.provenance["inputs"])
        return {
            **template_files("atlas", self._maps, MAP_NAMES, scans=count),
            "history.tsv": self.history,
            "report.html": self.report(),
        }


def learn_atlas(
    scans: Iterable[Source],
    *,
    series: str | None = None,
    map: Map = builtins.map,
    threads: int | None = None,
    progress: Progress | None = None,
) -> AtlasResult:
    """Adapt the bundled atlas to a cohort: one scan of each head, with its skull or without.

    A scan that does not fit is left out, with a warning. `map` is as for `learn_cord`.
    """
    scans = listed(scans)
    if not scans:
        raise InputError("Give at least one scan.")
    with running("atlas learn", threads, progress) as run:
        run.sources += scans
        run.step("Fitting each scan")
        left_out: dict[str, str] = {}
        read = sifted(scan_names(scans), map(partial(_read, series), scans), left_out)
        members = [member for *_, member in read.values()]
        states = learn(members, Learning.start(load_atlas()), LEVELS, ANCHOR_SCANS, map=map)
        run.step("Learning")
        for state in states:
            run.step(f"Learning, after round {len(state.history)}")
        left_out |= {list(read)[index]: cause for index, cause in state.left_out.items()}
        inputs = {name: entry for name, (entry, *_) in read.items() if name not in left_out}
        warnings = [Notice("left-out", f"{name}: {cause}") for name, cause in left_out.items()]
        warnings += [notice for name in inputs for notice in read[name][1]]
        return AtlasResult(
            left_out=left_out,
            history=[
                {"iteration": number, "log_likelihood": score}
                for number, score in enumerate(state.history, 1)
            ],
            _maps=finished(state.template),
            **run.record({}, warnings, inputs=inputs, left_out=left_out),
        )


def _read(
    series: str | None, source: Source
) -> tuple[dict[str, str], tuple[Notice, ...], Member] | str:
    try:
        scan = read_scan(source, series=series)
        if 1 in scan.image.shape:
            raise InputError("One slice cannot teach an atlas. Give a volume.")
        member = Member.of(assemble({"scan": scan.image}, scan.oriented))
    except InputError as error:
        return str(error)
    return {"name": scan.name, "sha256": scan.sha256}, scan.warnings, member
