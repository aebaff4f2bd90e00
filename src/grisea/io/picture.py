"""A picture as one axial slice: its columns run along x, and its rows up along y."""

from pathlib import Path
from typing import BinaryIO

import nibabel as nib
import numpy as np
from nibabel.spatialimages import SpatialImage
from PIL import Image as Pillow
from PIL import ImageOps, PngImagePlugin

from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.stored import Stored, reading

FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
GRAY_MODES = ("L", "I", "F", "I;16", "I;16B", "I;16L")
MAX_PIXELS = 2**26  # 8192 x 8192, under the size at which Pillow suspects a decompression bomb
COLOR_LEVELS = 16  # channels that differ by less are gray, up to JPEG's noise
COLOR_SHARE = 0.02  # a smaller share of colored pixels is lettering
WHITE = 2**16 - 1


def open_picture(path: Path, name: str, pixel_mm: float | None) -> Stored:
    if pixel_mm is not None and not 0 < pixel_mm < np.inf:
        raise InputError(f"--pixel-mm is {pixel_mm}. Give the width of a pixel of {name}, in mm.")
    # Given a path, Pillow maps a TIFF into memory and scrambles it if it is to be rotated.
    with reading(name), path.open("rb") as file, _open(file, name) as picture:
        format = str(picture.format)
        pixels, warnings = _gray(ImageOps.exif_transpose(picture), name)
    image = nib.Nifti1Image(pixels[::-1].T[..., None], np.diag([*[pixel_mm or 1.0] * 3, 1]))
    has_mm = pixel_mm is not None
    image.header.set_xyzt_units("mm" if has_mm else "unknown")
    return Stored(
        image, name, format, path, oriented=False, has_mm=has_mm, is_picture=True, warnings=warnings
    )


def _open(file: BinaryIO, name: str) -> Pillow.Image:
    too_large = f"{name} claims more than the limit of {MAX_PIXELS:,} pixels. Downsample it."
    try:
        picture = Pillow.open(file, formats=FORMATS)
    except Pillow.DecompressionBombError as error:
        raise InputError(too_large) from error
    if picture.width * picture.height > MAX_PIXELS:
        raise InputError(too_large)
    if picture.format == "TIFF" and getattr(picture, "is_animated", False):
        raise InputError(
            f"{name} has several pages, and a picture is one slice. "
            "Give one page, or the scan as DICOM or NIfTI."
        )
    return picture


def _gray(picture: Pillow.Image, name: str) -> tuple[Array, tuple[Notice, ...]]:
    if picture.mode in GRAY_MODES:
        pixels = np.asarray(picture)
        return pixels.astype(pixels.dtype.newbyteorder("=")), ()
    black = Pillow.new("RGBA", picture.size, "black")
    color = Pillow.alpha_composite(black, picture.convert("RGBA")).convert("RGB")
    gray = np.asarray(color.convert("L"))
    if np.mean(np.ptp(np.asarray(color), axis=2) > COLOR_LEVELS) < COLOR_SHARE:
        return gray, ()
    message = (
        f"{name} is in color, and its brightness was used. "
        "If its channels are different sequences, give each as a gray picture."
    )
    return gray, (Notice("color-picture", message),)


def unstretched(pixels: Array, path: Path) -> Array:
    """The values that `write_png` was given, from the pixels of its file."""
    with reading(path.name), Pillow.open(path) as picture:
        slope, intercept = picture.info.get("slope", 1), picture.info.get("intercept", 0)
        return pixels * np.float32(slope) + np.float32(intercept)


def write_png(image: SpatialImage, file: BinaryIO) -> None:
    """Whole numbers stay as they are, a mask is 0 or 255, and the rest is stretched to 16 bits.

    Fractions are stretched from 0..1. The text chunks `slope` and `intercept` undo the stretch.
    """
    data = np.asanyarray(nib.as_closest_canonical(image).dataobj)
    rows = data.squeeze(max(axis for axis in range(3) if data.shape[axis] == 1)).T[::-1]
    text = PngImagePlugin.PngInfo()
    if image.extra.get("mask"):
        rows = rows * np.uint8(255)
    elif rows.dtype.kind == "f" or rows.min() < 0 or rows.max() > WHITE:
        rows = np.nan_to_num(rows.astype(float), posinf=0, neginf=0)
        low, high = min(rows.min(), 0), max(rows.max(), 1)
        rows = np.rint((rows - low) / (high - low) * WHITE)
        text.add_text("slope", str((high - low) / WHITE))
        text.add_text("intercept", str(low))
    pixels = np.ascontiguousarray(rows, np.uint8 if rows.dtype == np.uint8 else np.uint16)
    Pillow.fromarray(pixels).save(file, "PNG", pnginfo=text)
