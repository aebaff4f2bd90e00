"""The volumes that follow from a manual correction."""

import numpy as np

from grisea.cohort.jobs import Job
from grisea.cohort.review import CohortScan
from grisea.errors import InputError
from grisea.image import Array, Image
from grisea.io.scan import read_labels, read_values

FRACTIONS = {1: "GM", 2: "WM", 3: "CSF", 7: "L"}  # the map that each label has, if there are any


def corrected_volumes(scan: CohortScan, job: Job) -> dict[str, float | None]:
    """Each changed voxel gives up its shares, and counts wholly for its new label.

    So the rest keeps its partial volumes, and a correction that changes nothing changes nothing.
    """
    if "dseg.nii.gz" not in scan.files:
        raise InputError("It needs the automatic dseg.nii.gz. Add dseg to --outputs.")
    automatic, manual = read_labels(scan.files["dseg.nii.gz"]), read_labels(scan.correction)
    changed = _changed(automatic, manual, job)
    before, after = automatic.data[changed], manual.data[changed]
    codes = {code for codes in job.labels.values() for code in codes}
    gains = {code: np.sum(after == code) - _shares(scan, code, changed, before) for code in codes}
    volumes = dict(scan.volumes)
    for name, own in job.labels.items():
        if (size := volumes.get(name)) is not None:
            gain = float(sum(gains[code] for code in own))
            volumes[name] = max(size + gain * automatic.voxel_ml, 0)
    brain, inside = volumes.get("brain"), volumes.get("intracranial")
    if brain and inside:
        volumes["brain_parenchymal_fraction"] = brain / inside
    return volumes


def _changed(automatic: Image, manual: Image, job: Job) -> Array:
    if manual.shape != automatic.shape or not np.allclose(
        manual.affine, automatic.affine, atol=0.01
    ):
        raise InputError("It is not on the grid of the automatic labels. Save it on that one.")
    changed = manual.data != automatic.data
    known = [0, *(code for codes in job.labels.values() for code in codes)]
    if len(unknown := np.setdiff1d(manual.data[changed], known)):
        raise InputError(f"It has the label {unknown[0]}. Use those of dseg.tsv.")
    return changed


def _shares(scan: CohortScan, code: int, changed: Array, labels: Array) -> float:
    path = scan.files.get(f"label-{FRACTIONS.get(code)}_probseg.nii.gz")
    return float(np.sum(read_values(path).data[changed] if path else labels == code, dtype=float))
