"""Unnamed classes in any images."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import nibabel as nib
import numpy as np

from grisea.align.resample import resample
from grisea.api.choice import given
from grisea.api.inputs import Inputs, read_inputs
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.api.steps import step
from grisea.api.tissue_sizes import size_unit
from grisea.brain.background import measured, without_background
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.slicewise import at_bandwidth, redo_by_slice
from grisea.brain.head import assemble, mask_on
from grisea.cluster import Clustering
from grisea.errors import InputError
from grisea.image import Array
from grisea.io.scan import Source
from grisea.report.steps import class_colors, cluster_report

MAX_CLASSES = 255  # labels are bytes


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterResult(Result):
    """Classes count from 1, from dark to bright in the first image."""

    classes: list[dict[str, Any]]  # each one's index, size, and center in each image
    labels: nib.Nifti1Image = field(repr=False)
    memberships: tuple[nib.Nifti1Image, ...] = field(repr=False)  # of gmm and fcm
    report: str = field(repr=False)

    def files(self) -> dict[str, Content]:
        maps = enumerate(self.memberships, 1)
        return {
            f"dseg{self.suffix}": self.labels,
            **{f"label-{index}_probseg{self.suffix}": image for index, image in maps},
            "dseg.tsv": self.classes,
            "report.html": self.report,
        }


def cluster_images(
    *sources: Source,
    k: int | None = None,
    method: str = "kmeans",
    mask: Source | None = None,
    per_slice: bool = False,
    bias_correct: bool = False,
    series: str | None = None,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> ClusterResult:
    """Divide the voxels of aligned images into `k` classes by their intensities.

    `options` go to the method in `grisea.cluster`. Mean shift takes no `k`. Without a `mask`,
    only a blank background is left out. `bias_correct` needs the images to be of a head.
    """
    fit = step("cluster", method, k=k, **options)
    if not sources:
        raise InputError("Give at least one image to cluster.")
    if method != "meanshift" and not 1 <= (k or 0) <= MAX_CLASSES:
        raise InputError(f"The method {method} needs -k: a count of classes up to {MAX_CLASSES}.")
    with running("cluster", threads, progress) as run:
        named = {f"image{number}": source for number, source in enumerate(sources, 1)}
        inputs = read_inputs(run, named, mask=mask, series=series, pixel_mm=pixel_mm)
        scan = inputs.first
        with run.naming_inputs():
            run.step("Clustering")
            part = _part(inputs, bias_correct)
            found, centers, shares, winners = _classify(part, fit, per_slice)
        labels = part.on_grid((winners + 1).astype(np.uint8))
        switches = {"k": k, "per_slice": per_slice, "bias_correct": bias_correct}
        convergence = {"converged": bool(found.converged), "objective": found.objective}
        settings = {"method": method, **given(switches | options)}
        record = run.record(settings, convergence=convergence, bandwidth=found.bandwidth)
        rows = _rows(list(part.images), centers, winners, *size_unit(scan))
        return ClusterResult(
            classes=rows,
            labels=scan.restore(labels),
            memberships=tuple(scan.restore(part.on_grid(share)) for share in shares),
            report=cluster_report(part, labels, rows, record["provenance"]),
            **record,
        )


def _part(inputs: Inputs, bias_correct: bool) -> Brain:
    grid, oriented = next(iter(inputs.images.values())), inputs.first.oriented
    images = {name: resample(image, grid) for name, image in inputs.images.items()}
    mask = measured(without_background(grid)) if inputs.mask is None else mask_on(inputs.mask, grid)
    mask = np.logical_and.reduce([mask, *map(measured, images.values())])
    if not mask.any():
        raise InputError("No voxel lies in every image and in the mask. Align them first.")
    part = Brain(images, mask, oriented)
    if not bias_correct:
        return part
    from grisea.brain.classical.locate import without_bias

    return without_bias(part, assemble(images, oriented, inputs.mask))


def _classify(
    part: Brain, fit: Callable[..., Clustering], per_slice: bool
) -> tuple[Clustering, Array, Array, Array]:
    """The volume's fit, its centers in the images' units, K x N memberships, and N indices."""
    scales = part.values.std(1, float).astype(np.float32)
    scales[scales == 0] = 1
    points = np.ascontiguousarray(part.values.T) / scales
    found = fit(points)
    if len(found.centers) > MAX_CLASSES:
        raise InputError(f"There are over {MAX_CLASSES} peaks: widen --bandwidth.")

    def of_slice(rows: Array) -> Array:
        own = at_bandwidth(fit, found)(points[rows])
        if own.bandwidth is not None:  # its peaks need not be as many as the volume's
            return found.predict(own.centers)[own.labels][None]
        return _answer(own)

    answer = _answer(found)
    if per_slice:
        redo_by_slice(answer, part.region, of_slice)
    if found.memberships is None:
        return found, found.centers * scales, answer[:0], answer[0]
    return found, found.centers * scales, answer, answer.argmax(0)


def _answer(found: Clustering) -> Array:
    return found.labels[None] if found.memberships is None else found.memberships.T


def _rows(
    names: list[str], centers: Array, winners: Array, unit: str, voxel_size: float
) -> list[dict[str, Any]]:
    counts, colors = np.bincount(winners, minlength=len(centers)), class_colors(len(centers))
    return [
        {
            "index": k + 1,
            "name": f"class {k + 1}",
            "color": colors[k],
            f"size_{unit}": float(counts[k] * voxel_size),
            **{f"center_{name}": value for name, value in zip(names, center, strict=True)},
        }
        for k, center in enumerate(centers.tolist())
    ]
