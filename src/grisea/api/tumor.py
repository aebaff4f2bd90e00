"""Tumours: their labels, sizes and places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike

import nibabel as nib
import numpy as np

from grisea.api.choice import MODEL
from grisea.api.inputs import SEQUENCES, read_inputs
from grisea.api.results import Content, Result, class_rows, made_on_saving, volume_rows
from grisea.api.run import Progress, running
from grisea.api.tissue import CLASSES, mask_digest
from grisea.api.tumor_measures import foci_of, focus_row, section_unit, sizes, verdict
from grisea.api.tumor_method import TumorMethod, find_tumor
from grisea.brain.segmentation import TISSUES
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING, Finding
from grisea.brain.tumor.foci import Focus, counts_of
from grisea.io.dicom_seg import check_dicom_seg, write_dicom_seg
from grisea.io.scan import Scan, Source
from grisea.io.table import Rows
from grisea.report.tumor import tumor_report
from grisea.report.views import TUMOR_COLORS

# Each label's name and abbreviation.
DIVIDED = {
    CORE: ("Non-enhancing Tumor Core", "NET"),
    EDEMA: ("Edema", "ED"),
    ENHANCING: ("Enhancing Tumor", "ET"),
}
UNDIVIDED = {EDEMA: ("Tumor", "tumor")}
SEG_OFFSET = 100  # in a DICOM SEG, the codes under this stand for healthy tissues


@dataclass(frozen=True, eq=False, kw_only=True)
class TumorResult(Result):
    """The images are on the grid of the first sequence, with its affine and orientation."""

    found: bool
    summary: str  # one sentence, such as "No tumour found."
    volumes: Mapping[str, float | None]  # whole, non_enhancing, edema, enhancing; None if undivided
    unit: str  # "ml"; for a slice "mm2", or "pixels" if its scale was not given
    partial: bool  # part of the brain is outside the scan
    foci: Rows = field(repr=False)  # largest first: sizes, centroid, side and diameters
    labels: nib.Nifti1Image = field(repr=False)  # 1 core, 2 oedema or undivided, 3 enhancing
    mask: nib.Nifti1Image = field(repr=False)
    tissue: nib.Nifti1Image = field(repr=False)  # the healthy rest: 1 GM, 2 WM, 3 CSF
    stages: Mapping[str, nib.Nifti1Image] = field(repr=False)  # of fcm-rules or kmeans, in order
    _finding: Finding = field(repr=False)
    _foci: list[Focus] = field(repr=False)
    _scan: Scan = field(repr=False)

    def report(self) -> str:
        """One HTML page that needs no other file."""
        tables = {"volumes": volume_rows(self.volumes, self.unit, self.partial), "foci": self.foci}
        return tumor_report(self._finding, self._foci, self._scan.oriented, tables, self.provenance)

    def files(self) -> dict[str, Content]:
        images = {"dseg": self.labels, "label-tumor_mask": self.mask}
        images["desc-tissue_dseg"] = self.tissue
        classes = DIVIDED if self._finding.divided else UNDIVIDED
        files: dict[str, Content] = {
            "report.html": made_on_saving(self.report),
            **{name + self.suffix: image for name, image in images.items()},
            "dseg.tsv": class_rows(
                {s: (c, name, TUMOR_COLORS[c]) for c, (name, s) in classes.items()}
            ),
            "desc-tissue_dseg.tsv": class_rows({short: CLASSES[short] for short in TISSUES}),
            "volumes.tsv": volume_rows(self.volumes, self.unit, self.partial),
        }
        if self.foci:
            files["foci.tsv"] = self.foci
        if self.provenance["settings"]["dicom_seg"]:
            names = {SEG_OFFSET + code: name for code, (name, _) in classes.items()}
            codes = SEG_OFFSET + self._finding.labels
            files["dseg.dcm"] = partial(write_dicom_seg, codes, names, self._scan)
        return files


def segment_tumor(
    study: str | PathLike[str] | None = None,
    *,
    t1: Source | None = None,
    t1c: Source | None = None,
    t2: Source | None = None,
    t2star: Source | None = None,
    pd: Source | None = None,
    flair: Source | None = None,
    method: str = MODEL,
    mask: Source | None = None,
    series: str | None = None,
    pixel_mm: float | None = None,
    dicom_seg: bool = False,
    per_slice: bool = False,
    enhance: str | None = None,
    clusters: int | None = None,
    cluster: int | None = None,
    seed: Sequence[int] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> TumorResult:
    """Find and measure the tumours in one head, or in one slice of it.

    The sequences, `study`, `mask` and `dicom_seg` are as in `segment_tissue`.
    `method` is "model", "fcm-rules" (which takes `per_slice`) or "kmeans". That one takes
    `enhance` ("stretch", "equalize" or "clahe") and the number of `clusters`. Its tumour cluster
    is chosen automatically, or by its number `cluster`, or by a `seed` inside the tumour: a
    voxel's indices in the first scan, or a picture's column and row.
    """
    seed = None if seed is None else np.asarray(seed).tolist()
    chosen = TumorMethod(method, per_slice, enhance, clusters, cluster, seed)
    sources = dict(zip(SEQUENCES, (t1, t1c, t2, t2star, pd, flair), strict=True))
    with running("tumor", threads, progress) as run:
        inputs = read_inputs(run, sources, study=study, mask=mask, series=series, pixel_mm=pixel_mm)
        scan = inputs.first
        if dicom_seg:
            check_dicom_seg(scan)
        with run.naming_inputs():
            found = find_tumor(chosen, inputs, run.step)
        run.step("Measuring")
        foci, counts = foci_of(found, scan), counts_of(found.labels)
        unit, voxel_size = section_unit(scan)
        summary = verdict(counts["whole"] * voxel_size, unit, len(foci))
        settings = {
            "method": method,
            **chosen.options,
            "mask": mask_digest(inputs.mask),
            "pixel_mm": pixel_mm,
            "dicom_seg": dicom_seg,
        }
        tumor = {"found": bool(foci), "summary": summary, "voxels": counts["whole"]}
        return TumorResult(
            found=bool(foci),
            summary=summary,
            volumes=sizes(counts, found.divided, voxel_size),
            unit=unit,
            partial=unit != "ml" or any(each.name == "brain-cut" for each in found.warnings),
            foci=[focus_row(n, focus, found.divided, scan) for n, focus in enumerate(foci, 1)],
            labels=scan.restore(found.labels.astype(np.uint8, copy=False)),
            mask=scan.restore(found.labels > 0),
            tissue=scan.restore(found.tissue.astype(np.uint8, copy=False)),
            stages={name: scan.restore(a) for name, a in getattr(found, "stages", {}).items()},
            _finding=found,
            _foci=foci,
            _scan=scan,
            **run.record(settings, found.warnings, **{**found.details, "tumor": tumor}),
        )
