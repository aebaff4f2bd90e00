import nibabel as nib
import numpy as np
import pydicom
import pytest
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

AXIAL = (1, 0, 0, 0, 1, 0)


@pytest.fixture
def voxels():
    """No two are equal, so that any mix-up of axes shows."""
    return np.arange(4 * 5 * 6, dtype=np.int16).reshape(4, 5, 6)


@pytest.fixture
def affine():
    """Axes that point to the back, the top and the left, with sides of 2, 3 and 4 mm."""
    return np.array([[0, 0, -4, 10], [-2, 0, 0, 20], [0, 3, 0, 30], [0, 0, 0, 1.0]])


@pytest.fixture
def saved(tmp_path, voxels, affine):
    def save(image=None, name="scan.nii.gz"):
        if not isinstance(image, nib.spatialimages.SpatialImage):
            image = nib.Nifti1Image(voxels if image is None else image, affine)
        image.to_filename(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def ramp():
    """The value that a `dicom_series` has at each voxel of an image, from its place alone."""

    def expected(shape, voxel_to_ras):
        ras = nib.affines.apply_affine(voxel_to_ras, np.moveaxis(np.indices(shape), 0, -1))
        return _ramp(ras * (-1, -1, 1))

    return expected


def _ramp(lps):
    return 5000 + lps @ (1, 10, 50)


@pytest.fixture
def dicom_series(tmp_path):
    """Write slices of 6 rows and 8 columns, at `places` mm along their normal."""

    def write(
        folder="study", number=3, places=(0, 3, 6, 9), orientation=AXIAL, edit=None, **fields
    ):
        folder = tmp_path / folder
        folder.mkdir(parents=True, exist_ok=True)
        across, down = np.reshape(orientation, (2, 3))
        rows, columns = np.indices((6, 8))[..., None]
        for index, place in enumerate(places, 1):
            origin = np.cross(across, down) * place - (4, 6, 2)
            header = _mr_header(number)
            header.InstanceNumber = index
            header.ImageOrientationPatient = list(orientation)
            header.ImagePositionPatient = origin.tolist()
            pixels = _ramp(origin + 2 * rows * down + columns * across).round().astype(np.uint16)
            header.set_pixel_data(pixels, "MONOCHROME2", 16)
            header.update(fields)
            if edit:
                edit(header)
            path = folder / f"IM{len(list(folder.iterdir())):04}"
            header.save_as(path, enforce_file_format=True)
        return folder

    return write


def _mr_header(number):
    header = pydicom.Dataset()
    header.file_meta = pydicom.dataset.FileMetaDataset()
    header.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    header.update(
        {
            "SOPClassUID": MRImageStorage,
            "SOPInstanceUID": generate_uid(),
            "StudyInstanceUID": "1.2.3",
            "SeriesInstanceUID": f"1.2.3.{number}",
            "FrameOfReferenceUID": "1.2.4",
            "PatientName": "Doe^Jane",
            "PatientID": "ID4711",
            "PatientBirthDate": "19700102",
            "StudyDate": "20200304",
            "StudyTime": "101112",
            "Modality": "MR",
            "ImageType": ["ORIGINAL", "PRIMARY", "M"],
            "SeriesNumber": number,
            "ScanningSequence": "SE",
            "EchoTime": 10,
            "RepetitionTime": 500,
            "PixelSpacing": [2, 1],
            "SliceThickness": 2,
        }
    )
    return header
