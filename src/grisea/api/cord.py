"""Grey and white matter of the spinal cord, and their areas, in one scan."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from grisea.api.cord_inputs import Neck, load_template, read_neck
from grisea.api.cord_tables import agreement_rows, area_rows, mean_rows
from grisea.api.learning import listed
from grisea.api.results import Content, Result, class_rows, made_on_saving
from grisea.api.run import Progress, running
from grisea.cord import shape
from grisea.cord.fitting import ANCHOR_SLICES, LEVELS
from grisea.cord.segmentation import Cord, segment
from grisea.image import Array
from grisea.io.folder import PROVENANCE
from grisea.io.scan import Source
from grisea.io.table import Rows
from grisea.io.template import as_nifti
from grisea.model.learning import Learning, learn
from grisea.model.template import Template
from grisea.report.cord import COLORS, Panel, cord_report

TISSUES = {"GM": "Gray Matter", "WM": "White Matter", "CSF": "Cerebrospinal Fluid"}
CODES = class_rows(
    {k: (code, name, COLORS[k]) for code, (k, name) in enumerate(TISSUES.items(), 1)}
)


@dataclass(frozen=True, eq=False, kw_only=True)
class CordResult(Result):
    """The images are on the scan's grid. They are made when asked for, so cohorts stay small."""

    areas: Rows = field(repr=False)  # for each slice, as in areas.tsv; None where unknown
    means: Rows  # over the "ok" and "narrow" slices: all together, then level by level
    agreement: Rows  # with each reference mask
    _neck: Neck = field(repr=False)
    _cord: Cord = field(repr=False)
    _template: Template = field(repr=False)

    @property
    def labels(self) -> nib.Nifti1Image:
        """1 GM, 2 WM, 3 CSF."""
        return self._whole(self._cord.labels)

    @property
    def fractions(self) -> Mapping[str, nib.Nifti1Image]:
        """The share of "GM", "WM" and "CSF" in each voxel."""
        return dict(zip(TISSUES, map(self._whole, self._cord.fractions), strict=True))

    @property
    def warp(self) -> nib.Nifti1Image:
        """For the voxels near the cord: their x and y in the template, in mm."""
        return as_nifti(self._cord.to_template)

    def report(self) -> str:
        """One HTML page that needs no other file."""
        return cord_report([self.panel()], self._template, self.provenance)

    def panel(self) -> Panel:
        """This scan's part of a report."""
        neck, rows = self._neck, (self.areas, self.means, self.agreement)
        return Panel(neck.name, self._cord, neck.numbers, neck.references, *rows)

    def files(self) -> dict[str, Content]:
        return {**self.scan_files(), **shared_files(self)}

    def scan_files(self, prefix: str = "") -> dict[str, Content]:
        """The files that each scan of a cohort has too."""
        cord = self._cord
        maps = {f"label-{name}_probseg": m for name, m in zip(TISSUES, cord.fractions, strict=True)}
        makers: dict[str, Callable[[], Any]] = {
            **{name + self.suffix: partial(self._whole, m) for name, m in maps.items()},
            f"dseg{self.suffix}": lambda: self.labels,
            "warp.nii.gz": lambda: self.warp,
            "parameters.json": lambda: json.dumps(self._parameters(), indent=1) + "\n",
        }
        return {prefix + name: made_on_saving(make) for name, make in makers.items()}

    def _whole(self, array: Array) -> nib.Nifti1Image:
        return self._neck.scan.restore(self._cord.located.uncropped(array, self._neck.shape))

    def _parameters(self) -> dict[str, Any]:
        mixture = self._cord.parameters.mixture
        names = shape.class_names(len(self._template.to_priors))
        spreads = np.sqrt(mixture.covariances[:, 0, 0])
        sources = zip(mixture.design.owners, mixture.means[:, 0], spreads, strict=True)
        return {
            "format": 1,
            "sources": [
                {
                    "class": names[owner],
                    "mean": round(mean, 4),
                    "sd": round(sd, 4),
                    "weight": round(weight, 4),
                }
                for (owner, mean, sd), weight in zip(sources, mixture.weights, strict=False)
            ],
            **self._cord.quality,
        }


def shared_files(result: Any) -> dict[str, Content]:
    """The report and the tables, of one scan or of a cohort."""
    return {
        "report.html": made_on_saving(result.report),
        "dseg.tsv": CODES,
        "areas.tsv": result.areas,
        "means.tsv": result.means,
        **({"agreement.tsv": result.agreement} if result.agreement else {}),
    }


def segment_cord(
    scan: Source,
    *,
    template: str | PathLike[str] | None = None,
    center: Sequence[float] | None = None,
    slices: tuple[int, int] | None = None,
    levels: Source | None = None,
    reference: Source | Sequence[Source] = (),
    series: str | None = None,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> CordResult:
    """Segment the cord in an axial T2*, MEDIC or PD scan, and measure it in each slice.

    `template` is a folder saved from `learn_cord`; without it, one is learned from the scan's own
    slices. `center` is a voxel in the cord, for when it is not found. The means are over `slices`
    (first and last), and over each of `levels` (a label image, or a table of slice and level).
    `reference` masks of the grey matter or the cord are only compared with. Voxels and slices are
    numbered as in the file, from 0. `progress` is called with the name of each step.
    """
    with running("cord segment", threads, progress) as run:
        given, digest = (None, None) if template is None else load_template(template)
        references = listed(reference)
        run.step("Finding the cord")
        neck = read_neck(scan, center, slices, levels, references, series, pixel_mm)
        run.scans["scan"] = neck.scan
        run.sources += [one for one in (scan, levels, *references) if one is not None]
        if template is not None:
            run.sources.append(Path(template, PROVENANCE))
        with run.naming_inputs():
            if given is None:
                run.step("Learning from its slices")
                *_, last = learn(
                    [neck.stack], Learning.start(shape.textbook()), LEVELS, ANCHOR_SLICES
                )
                given = last.template
            run.step("Segmenting")
            cord = segment(neck.located, neck.stack, given)
        settings = {
            "template": digest and {"sha256": digest},
            "center": None if center is None else [float(index) for index in center],
            "slices": slices,
            "levels": _digest(json.dumps(neck.levels).encode()) if neck.levels else None,
            "reference": _digest(*map(np.packbits, neck.references.values())),
            "pixel_mm": pixel_mm,
        }
        return result_of(
            neck, cord, given, run.record(settings, cord.warnings, quality=cord.quality)
        )


def _digest(*contents: Any) -> dict[str, str] | None:
    return {"sha256": hashlib.sha256(b"".join(contents)).hexdigest()} if contents else None


def result_of(neck: Neck, cord: Cord, template: Template, record: dict[str, Any]) -> CordResult:
    areas = area_rows(neck, cord)
    return CordResult(
        areas=areas,
        means=mean_rows(areas, neck.slices),
        agreement=agreement_rows(neck, cord),
        _neck=neck,
        _cord=cord,
        _template=template,
        **record,
    )
