"""What all suites share: finding the cases, and comparing arrays."""

from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from simulation import simulate

from grisea.measure import overlap


@dataclass
class Bench:
    data: Path
    work: Path
    method: str

    def cases(self, *patterns):
        return [path for pattern in patterns for path in sorted(self.data.glob(pattern))]

    def simulated(self):
        for model in self.cases("brainweb_models/*"):
            head = self.work / "simulated" / model.name
            if not (head / "labels.nii.gz").exists():
                simulate(model, head)
            yield head


def sequences(case, *names):
    """Keywords for those of the files that the case has. T1_noisy is given as t1."""
    paths = {name.partition("_")[0].lower(): case / f"{name}.nii.gz" for name in names}
    return {key: path for key, path in paths.items() if path.exists()}


def voxels(image):
    return np.asanyarray(image.dataobj)


def read(case, name):
    return voxels(nib.load(case / f"{name}.nii.gz"))


def dice(ours, truth):
    return overlap(ours, truth).dice if truth.any() else 0.0


def percent_apart(a, b):
    return 200 * abs(a - b) / (a + b)


def moved(path, change):
    """The same voxels at another place in the world."""
    image = nib.load(path)
    return nib.Nifti1Image(voxels(image), change @ image.affine)
