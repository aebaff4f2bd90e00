"""Clearing what is burnt into a slice beside the head: names, rulers and logos."""

from dataclasses import replace

import numpy as np

from grisea.filters.regions import largest_region
from grisea.image import Image

from .balls import dilate, erode, seal
from .head import survey

SKULL_MM = 4.0  # a ball of this radius closes the dark skull, and joins the scalp to the brain
LETTER_MM = 12.0  # one of this radius fits in a head, and in no line of text
SKIN_MM = 4.0  # kept around the head, where its skin fades


def without_lettering(image: Image) -> Image:
    """Whatever is brighter than air and lies apart from the head becomes background."""
    head = survey(image)
    body = seal(head.data > head.air, SKULL_MM / head.grid_mm)
    core = largest_region(erode(body, LETTER_MM / head.grid_mm))
    if not core.any():
        return image
    away = ~head.on_image_grid(dilate(core, (LETTER_MM + SKIN_MM) / head.grid_mm))
    if not away.any():
        return image
    background = np.median(image.data[away])
    return replace(image, data=np.where(away & (image.data > head.air), background, image.data))
