"""Undoing the stretch with which `write_png` fits fractional values into 16 bits."""

from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from grisea.image import Array
from grisea.io.stored import reading


def unstretched(pixels: Array, path: Path) -> Array:
    with reading(path.name), Pillow.open(path) as picture:
        slope, intercept = picture.info.get("slope", 1), picture.info.get("intercept", 0)
        return pixels * np.float32(slope) + np.float32(intercept)
