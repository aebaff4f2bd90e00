import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage

from grisea.brain.phantom import simulate


class Subject:
    """A small simulated head, whole or stripped, as volumes or single slices."""

    def __init__(self):
        self.phantom = simulate(voxel_mm=2.5)
        self.labels = self.phantom.labels.data
        self.mask = self.labels > 0
        self.head = ndimage.distance_transform_edt(~self.mask, 2.5) < 18  # without the solid neck

    def array(self, sequence="t1", stripped=True, **options):
        data = self.phantom.scan(sequence, **{"bias": 0.05, **options}).data
        return data * (self.mask if stripped else self.head)

    def wrap(self, array):
        return nib.Nifti1Image(np.float32(array), self.phantom.affine)

    def scan(self, *arguments, **options):
        return self.wrap(self.array(*arguments, **options))

    def dice(self, labels, where=np.s_[:]):
        """The lesser of GM's and WM's."""
        found, true = np.asarray(labels.dataobj), self.labels[where]
        pairs = [(found == code, true == code) for code in (1, 2)]
        return min(2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs)


@pytest.fixture(scope="session")
def subject():
    return Subject()


@pytest.fixture(scope="session")
def files(subject, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    images = {
        **{name: subject.scan(name) for name in ("t1", "t2", "flair")},
        "head": subject.scan(stripped=False),
        "labels": subject.wrap(subject.labels),
        "mask": subject.wrap(subject.mask),
    }
    for name, image in images.items():
        image.to_filename(folder / f"{name}.nii")
    return {name: folder / f"{name}.nii" for name in images}
