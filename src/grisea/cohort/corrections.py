"""The volumes that follow from a manual correction."""

from pathlib import Path

import numpy as np
from nibabel.orientations import io_orientation

from grisea.cohort.jobs import CORD, Job
from grisea.cohort.review import CohortScan
from grisea.errors import InputError
from grisea.image import Array, Image
from grisea.io.scan import read_labels, read_values
from grisea.io.sources import open_source
from grisea.io.table import read_table

FRACTIONS = {1: "GM", 2: "WM", 3: "CSF", 7: "L"}  # the map that each label has, if there are any


def corrected_volumes(scan: CohortScan, job: Job) -> dict[str, float | None]:
    """Each changed voxel gives up its shares, and counts wholly for its new label.

    So the rest keeps its partial volumes, and a correction that changes nothing changes nothing.
    """
    path = _needed(scan, "dseg" + scan.provenance["cohort"]["suffix"])
    automatic, manual = read_labels(path), read_labels(scan.correction)
    codes = {code for codes in job.labels.values() for code in codes}
    changed = _changed(automatic, manual, codes)
    before, after = automatic.data[changed], manual.data[changed]
    size = _in_cord(scan, automatic, path) if job is CORD else _in_head(scan, automatic)
    sizes = np.broadcast_to(size, changed.shape)[changed]
    gains = {
        code: float(sizes @ ((after == code) - _shares(scan, code, changed, before)))
        for code in codes
    }
    volumes = dict(scan.volumes)
    for name, own in job.labels.items():
        if (volume := volumes.get(name)) is not None:
            volumes[name] = max(volume + sum(gains[code] for code in own), 0)
    brain, inside = volumes.get("brain"), volumes.get("intracranial")
    if brain and inside:
        volumes["brain_parenchymal_fraction"] = brain / inside
    return volumes


def _needed(scan: CohortScan, name: str) -> Path:
    if name not in scan.files:
        raise InputError(f"It needs the automatic {name}. Add that to --outputs.")
    return scan.files[name]


def _changed(automatic: Image, manual: Image, codes: set[int]) -> Array:
    same_place = np.allclose(manual.affine, automatic.affine, atol=0.01)
    if manual.shape != automatic.shape or not same_place:
        raise InputError("It is not on the grid of the automatic labels. Save it on that one.")
    changed = manual.data != automatic.data
    if len(unknown := np.setdiff1d(manual.data[changed], [0, *codes])):
        raise InputError(f"It has the label {unknown[0]}. Use those of dseg.tsv.")
    return changed


def _in_head(scan: CohortScan, grid: Image) -> Array:
    """What a voxel adds to a volume, or in one slice to an area."""
    sides = grid.voxel_mm[np.array(grid.shape) > 1]
    return np.array(grid.voxel_ml if scan.unit == "ml" else sides.prod())


def _in_cord(scan: CohortScan, grid: Image, path: Path) -> Array:
    """What a voxel of each slice adds to the mean area of the slices that are not flagged."""
    rows = read_table(_needed(scan, "areas.tsv"))
    angles = np.array(
        [row["angle_degrees"] if row["flag"] == "ok" else None for row in rows], float
    )
    with open_source(path) as stored:
        downward = [2, -1] in io_orientation(stored.image.affine).tolist()
    shares = np.nan_to_num(np.cos(np.radians(angles))) / max(np.isfinite(angles).sum(), 1)
    return np.linalg.norm(np.cross(*grid.affine[:3, :2].T)) * shares[:: -1 if downward else 1]


def _shares(scan: CohortScan, code: int, changed: Array, labels: Array) -> Array:
    path = scan.files.get(f"label-{FRACTIONS.get(code)}_probseg.nii.gz")
    return (read_values(path).data[changed] if path else labels == code).astype(float)
