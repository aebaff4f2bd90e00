"""Tissue maps and volumes."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import Any

import nibabel as nib
import numpy as np

from grisea.api.inputs import SEQUENCES, Inputs, confirm_doubtful_slice, read_inputs
from grisea.api.method import MODEL, Method
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.brain.head import assemble
from grisea.brain.segmentation import LESION_CODE, TISSUES, UNDIVIDED_CODE, Segmentation
from grisea.brain.tissue import segment
from grisea.image import Array, Image
from grisea.io.dicom_seg import check_dicom_seg, write_dicom_seg
from grisea.io.scan import Scan, Source
from grisea.report.tissue import COLORS, tissue_report

# Each class's label, name and colour. GMWM is where mean shift could not divide GM from WM.
CLASSES = {short: (code, name, COLORS[short]) for short, (code, name) in TISSUES.items()}
CLASSES["L"] = (LESION_CODE, "Lesion", COLORS["L"])
CLASSES["GMWM"] = (UNDIVIDED_CODE, "Gray and White Matter, undivided", "#009E73")
UNITLESS = {"brain_parenchymal_fraction": "fraction", "lesion_count": "count"}


@dataclass(frozen=True, eq=False, kw_only=True)
class TissueResult(Result):
    """The images are on the grid of the first sequence, with its affine and orientation."""

    volumes: Mapping[
        str, float | None
    ]  # in `unit`, but for the fraction and the count; None where unknown
    unit: str  # "ml"; for a picture "mm2", or "pixels" if its scale was not given
    partial: bool  # part of the brain is outside the scan
    lesions: tuple[dict[str, Any], ...] = field(repr=False)  # the rows of lesions.tsv
    labels: nib.Nifti1Image = field(repr=False)  # 1 GM, 2 WM, 3 CSF, 7 lesion
    mask: nib.Nifti1Image = field(repr=False)
    fractions: Mapping[str, nib.Nifti1Image] = field(repr=False)  # "GM", "WM", "CSF" and "L"
    corrected: Mapping[str, nib.Nifti1Image] = field(repr=False)  # by sequence, such as "t1"
    _segmentation: Segmentation = field(repr=False)
    _scan: Scan = field(repr=False)

    def report(self) -> str:
        """One HTML page that needs no other file."""
        return tissue_report(self._segmentation, self._volume_rows(), self.lesions, self.provenance)

    def files(self) -> dict[str, Content]:
        state = "biascorr" if self._segmentation.gains else "preproc"
        images = {
            **{f"desc-{state}_{SEQUENCES[key]}": image for key, image in self.corrected.items()},
            **{f"label-{name}_probseg": image for name, image in self.fractions.items()},
            "dseg": self.labels,
            "label-brain_mask": self.mask,
        }
        classes = sorted((*CLASSES[short], short) for short in self.fractions)
        files: dict[str, Content] = {
            "report.html": lambda path: path.write_text(self.report(), "utf-8", "backslashreplace"),
            **{name + self.suffix: image for name, image in images.items()},
            "dseg.tsv": [
                {"index": code, "name": name, "abbreviation": short, "color": color}
                for code, name, color, short in classes
            ],
            "volumes.tsv": self._volume_rows(),
        }
        if "L" in self.fractions:
            header = "\t".join(_lesion_columns(self._scan)) + "\n"
            files["lesions.tsv"] = list(self.lesions) or header
        if self.provenance["settings"]["dicom_seg"]:
            labels = self._segmentation.whole(self._segmentation.labels)
            names = {code: name for code, name, *_ in classes}
            files["dseg.dcm"] = partial(write_dicom_seg, labels, names, self._scan)
        return files

    def _volume_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "value": None if value is None else round(value, 4),
                "unit": UNITLESS.get(name, self.unit),
                "coverage": "partial" if self.partial else "whole",
            }
            for name, value in self.volumes.items()
        ]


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
    threads: int | None = None,
    progress: Progress | None = None,
) -> TissueResult:
    """Segment one head into grey matter, white matter, CSF and white-matter lesions.

    Give any of the sequences, as paths or nibabel images, or a DICOM `study` to pick them from.
    They may have a skull or not, and need not be aligned. `mask` replaces the brain mask, and
    `exclude` marks voxels to leave out. With `dicom_seg`, `save` also writes a DICOM SEG.
    `method` is "model", "kmeans", "gmm", "mvq", "meanshift" or "fcm", or a `Method` with options.
    `progress` is called with the name of each step.
    """
    method = method if isinstance(method, Method) else Method(method)
    sources = dict(zip(SEQUENCES, (t1, t1c, t2, t2star, pd, flair), strict=True))
    with running("tissue", threads, progress) as run:
        inputs = read_inputs(
            run, sources, study=study, mask=mask, exclude=exclude, series=series, pixel_mm=pixel_mm
        )
        scan = inputs.first
        if dicom_seg:
            check_dicom_seg(scan)
        with run.naming_inputs():
            found = _segment(method, inputs, run.step)
        settings = {
            "method": method.name,
            **method.options,
            "mask": _digest(inputs.mask),
            "exclude": _digest(inputs.exclude),
            "pixel_mm": pixel_mm,
            "dicom_seg": dicom_seg,
        }
        unit, voxel_size = size_unit(scan)
        maps, volumes = maps_and_sizes(found, voxel_size)
        if found.lesions is not None:
            maps["L"] = found.lesions.on_grid(found.mask.shape)
            maps["WM"] = np.maximum(maps["WM"] - maps["L"], 0)
            volumes |= found.lesions.sizes(voxel_size)
        return TissueResult(
            lesions=tuple(_lesion_rows(found, scan)),
            volumes=volumes,
            unit=unit,
            partial=found.partial,
            labels=scan.restore(found.whole(found.labels)),
            mask=scan.restore(found.whole(found.mask)),
            fractions={name: scan.restore(found.whole(share)) for name, share in maps.items()},
            corrected={key: scan.restore(image.data) for key, image in found.corrected.items()},
            _segmentation=found,
            _scan=scan,
            **run.record(settings, found.warnings, **found.details),
        )


def _segment(method: Method, inputs: Inputs, progress: Progress) -> Segmentation:
    if method != Method():
        from grisea.api.classical import segment_by

        return segment_by(method, inputs, progress)
    progress("Aligning")
    head = assemble(inputs.images, inputs.first.oriented, inputs.mask, inputs.exclude)
    found = segment(head, progress)
    confirm_doubtful_slice(inputs, found.warnings)
    return found


def maps_and_sizes(
    found: Segmentation, voxel_size: float
) -> tuple[dict[str, Array], dict[str, float | None]]:
    """A tissue that a method left mixed with another has no size."""
    maps, sizes = dict(zip(TISSUES, found.fractions, strict=True)), found.sizes(voxel_size)
    warned = {warning.name for warning in found.warnings}
    if "gm-wm-merged" in warned:
        undivided = maps["GM"] * (found.labels == UNDIVIDED_CODE)
        maps |= {"GM": maps["GM"] - undivided, "GMWM": undivided}
        sizes |= dict.fromkeys(("GM", "WM"))
    if "csf-merged" in warned:
        sizes |= dict.fromkeys(("CSF", "brain", "brain_parenchymal_fraction"))
    return maps, sizes


def _lesion_columns(scan: Scan) -> tuple[str, ...]:
    center = ("column", "row") if scan.is_picture else ("x_mm", "y_mm", "z_mm")
    return "lesion", f"size_{size_unit(scan)[0]}", "place", "side", *center


def _lesion_rows(found: Segmentation, scan: Scan) -> Iterator[dict[str, Any]]:
    for number, lesion in enumerate(found.lesions.each if found.lesions else (), 1):
        center = lesion.center
        if scan.is_picture:
            x, y, _ = nib.affines.apply_affine(np.linalg.inv(found.grid.affine), center)
            center = x, found.grid.shape[1] - 1 - y
        size = round(lesion.voxels * size_unit(scan)[1], 4)
        place = "periventricular" if lesion.periventricular else "deep"
        side = lesion.side if found.oriented else None
        cells = number, size, place, side, *np.round(center, 1).tolist()
        yield dict(zip(_lesion_columns(scan), cells, strict=True))


def size_unit(scan: Scan) -> tuple[str, float]:
    """What sizes are given in, and the size of one voxel."""
    if not scan.is_picture:
        return "ml", scan.image.voxel_ml
    return ("mm2", float(scan.image.voxel_mm[:2].prod())) if scan.has_mm else ("pixels", 1.0)


def _digest(mask: Image | None) -> dict[str, str] | None:
    return (
        None
        if mask is None
        else {"sha256": hashlib.sha256(np.packbits(mask.data).data).hexdigest()}
    )
