"""Displacement fields as ITK, and so ANTs and SimpleITK, read them."""

import nibabel as nib
import numpy as np

from grisea.image import Image
from grisea.io.grid import new_nifti
from grisea.io.lps import LPS_TO_RAS


def itk_field(field: Image) -> nib.Nifti1Image:
    """From X x Y x Z x 3 in RAS. With the intent `vector`, ITK takes the components as LPS."""
    vectors = field.data * np.diag(LPS_TO_RAS)[:3].astype(np.float32)
    image = new_nifti(vectors[:, :, :, None], field.affine)
    image.header.set_intent("vector")
    return image
