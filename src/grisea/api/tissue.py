"""Tissue maps and volumes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import Any

import nibabel as nib
import numpy as np

from grisea.api.choice import MODEL, check_options
from grisea.api.inputs import SEQUENCES, Inputs, read_inputs
from grisea.api.method import Method
from grisea.api.model import segment_by_model
from grisea.api.results import Content, Result, class_rows, made_on_saving, volume_rows
from grisea.api.run import Progress, running
from grisea.api.standard import StandardMaps, in_standard_space
from grisea.api.tissue_sizes import (
    lesion_columns,
    lesion_rows,
    size_unit,
    tissue_maps,
    tissue_sizes,
)
from grisea.brain.segmentation import LESION_CODE, TISSUES, UNDIVIDED_CODE, Segmentation
from grisea.errors import InputError
from grisea.image import Image
from grisea.io.dicom_seg import check_dicom_seg, write_dicom_seg
from grisea.io.scan import Scan, Source
from grisea.model.template import Template
from grisea.parallel import each, together
from grisea.report.style import COLORS

# Each class's label, name and colour. GMWM is where mean shift could not divide GM from WM.
CLASSES = {short: (code, name, COLORS[short]) for short, (code, name) in TISSUES.items()}
CLASSES["L"] = (LESION_CODE, "Lesion", COLORS["L"])
CLASSES["GMWM"] = (UNDIVIDED_CODE, "Gray and White Matter, undivided", "#009E73")


@dataclass(frozen=True, eq=False, kw_only=True)
class TissueResult(Result):
    """The images are on the grid of the first sequence, with its affine and orientation."""

    # In `unit`, but for the fraction and the count. None stands for unknown.
    volumes: Mapping[str, float | None]
    unit: str  # "ml"; for a picture "mm2", or "pixels" if its scale was not given
    partial: bool  # part of the brain is outside the scan
    lesions: tuple[dict[str, Any], ...] = field(repr=False)  # the rows of lesions.tsv
    labels: nib.Nifti1Image = field(repr=False)  # 1 GM, 2 WM, 3 CSF, 7 lesion
    mask: nib.Nifti1Image = field(repr=False)
    fractions: Mapping[str, nib.Nifti1Image] = field(repr=False)  # "GM", "WM", "CSF" and "L"
    corrected: Mapping[str, nib.Nifti1Image] = field(repr=False)  # by sequence, such as "t1"
    mni: StandardMaps | None = field(repr=False)  # if it was asked for
    _segmentation: Segmentation = field(repr=False)
    _scan: Scan = field(repr=False)

    def report(self) -> str:
        """One HTML page that needs no other file."""
        from grisea.report.tissue import tissue_report  # so it loads while the images are written

        return tissue_report(
            self._segmentation,
            volume_rows(self.volumes, self.unit, self.partial),
            self.lesions,
            self.provenance,
        )

    def files(self) -> dict[str, Content]:
        state = "biascorr" if self._segmentation.gains else "preproc"
        images = {
            **{f"desc-{state}_{SEQUENCES[key]}": image for key, image in self.corrected.items()},
            **{f"label-{name}_probseg": image for name, image in self.fractions.items()},
            "dseg": self.labels,
            "label-brain_mask": self.mask,
        }
        classes = {short: CLASSES[short] for short in self.fractions}
        files: dict[str, Content] = {
            "report.html": made_on_saving(self.report),
            **{name + self.suffix: image for name, image in images.items()},
            "dseg.tsv": class_rows(classes),
            "volumes.tsv": volume_rows(self.volumes, self.unit, self.partial),
        }
        if "L" in self.fractions:
            header = "\t".join(lesion_columns(self._scan)) + "\n"
            files["lesions.tsv"] = list(self.lesions) or header
        if self.mni is not None:
            files |= self.mni.files(SEQUENCES[next(iter(self.corrected))])
        if self.provenance["settings"]["dicom_seg"]:
            labels = self._segmentation.whole(self._segmentation.labels)
            names = {code: name for code, name, _ in classes.values()}
            files["dseg.dcm"] = partial(write_dicom_seg, labels, names, self._scan)
        return files


def segment_tissue(
    study: str | PathLike[str] | None = None,
    *,
    t1: Source | None = None,
    t1c: Source | None = None,
    t2: Source | None = None,
    t2star: Source | None = None,
    pd: Source | None = None,
    flair: Source | None = None,
    method: str | Method = MODEL,
    mask: Source | None = None,
    exclude: Source | None = None,
    series: str | None = None,
    pixel_mm: float | None = None,
    dicom_seg: bool = False,
    atlas: str | PathLike[str] | None = None,
    mni: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> TissueResult:
    """Segment one head into grey matter, white matter, CSF and white-matter lesions.

    Give any of the sequences, as paths or nibabel images, or a DICOM `study` to pick them from.
    They may have a skull or not, and need not be aligned. `mask` replaces the brain mask, and
    `exclude` marks voxels to leave out. With `dicom_seg`, `save` also writes a DICOM SEG.
    `method` is "model", "kmeans", "gmm", "mvq", "meanshift" or "fcm", or a `Method` with options.
    `atlas` is a folder from `learn_atlas`. `mni` adds the warp and the maps in ICBM152 space.
    `progress` is called with the name of each step.
    """
    method = method if isinstance(method, Method) else Method(method)
    sources = dict(zip(SEQUENCES, (t1, t1c, t2, t2star, pd, flair), strict=True))
    if method.name != MODEL:
        check_options(method.name, {"atlas": atlas, "mni": mni}, ())
    with running("tissue", threads, progress) as run:
        template, atlas_digest = (None, None) if atlas is None else _read_atlas(atlas)
        inputs = read_inputs(
            run, sources, study=study, mask=mask, exclude=exclude, series=series, pixel_mm=pixel_mm
        )
        scan = inputs.first
        if dicom_seg:
            check_dicom_seg(scan)
        with run.naming_inputs():
            if mni and 1 in scan.image.shape:
                raise InputError("One slice cannot be warped to MNI space. Leave out --mni.")
            found = _segment(method, inputs, run.step, template)
        settings = {
            "method": method.name,
            **method.options,
            "mask": mask_digest(inputs.mask),
            "exclude": mask_digest(inputs.exclude),
            "pixel_mm": pixel_mm,
            "dicom_seg": dicom_seg,
            "atlas": atlas_digest,
            "mni": mni,
        }
        unit, voxel_size = size_unit(scan)
        maps, volumes = together(
            lambda: tissue_maps(found), lambda: tissue_sizes(found, voxel_size)
        )
        standard = None
        if mni and found.normalization is not None:
            run.step("Warping to MNI space")
            standard = in_standard_space(found.normalization, found, maps)
        whole = each(found.whole, (found.labels, found.mask, *maps.values()))
        labels, inside, *fractions = map(scan.restore, whole)
        return TissueResult(
            mni=standard,
            lesions=tuple(lesion_rows(found, scan)),
            volumes=volumes,
            unit=unit,
            partial=found.partial,
            labels=labels,
            mask=inside,
            fractions=dict(zip(maps, fractions, strict=True)),
            corrected={key: scan.restore(image.data) for key, image in found.corrected.items()},
            _segmentation=found,
            _scan=scan,
            **run.record(settings, found.warnings, **found.details),
        )


def _segment(
    method: Method, inputs: Inputs, progress: Progress, atlas: Template | None
) -> Segmentation:
    if method == Method():
        return segment_by_model(inputs, progress, atlas)
    from grisea.api.classical import segment_by

    return segment_by(method, inputs, progress, atlas)


def _read_atlas(folder: str | PathLike[str]) -> tuple[Template, dict[str, str]]:
    from grisea.brain.study_atlas import MAP_NAMES, as_atlas
    from grisea.io.template import read_template

    stored = read_template(folder, "atlas")
    if stored.names != MAP_NAMES:
        raise InputError(f"{folder} has other maps than an atlas. Learn it again.")
    return as_atlas(stored.maps), {"sha256": stored.sha256}


def mask_digest(mask: Image | None) -> dict[str, str] | None:
    return (
        None
        if mask is None
        else {"sha256": hashlib.sha256(np.packbits(mask.data).data).hexdigest()}
    )
