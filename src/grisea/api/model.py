"""The default model on what was read: its tissue maps, or only its mask."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from grisea.api.inputs import Inputs
from grisea.api.run import Progress
from grisea.brain import tissue
from grisea.brain.head import assemble
from grisea.brain.segmentation import Segmentation
from grisea.errors import Notice
from grisea.image import Array, Image
from grisea.model.template import Template


def segment_by_model(
    inputs: Inputs,
    progress: Progress,
    atlas: Template | None = None,
    enhance: Callable[[Image], Image] | None = None,
    unbiased: bool = False,
) -> Segmentation:
    images = {name: enhance(image) if enhance else image for name, image in inputs.images.items()}
    progress("Aligning")
    head = assemble(images, inputs.first.oriented, inputs.mask, inputs.exclude, atlas)
    found = tissue.segment(replace(head, unbiased=unbiased), progress)
    _confirm_doubtful_slice(inputs, found.warnings)
    return found


def strip_by_model(
    inputs: Inputs, progress: Progress
) -> tuple[Array, tuple[Notice, ...], dict[str, Any]]:
    """The mask, its warnings, and details of the fit."""
    progress("Aligning")
    mask, warnings, details = tissue.strip(assemble(inputs.images, inputs.first.oriented), progress)
    _confirm_doubtful_slice(inputs, warnings)
    return mask, warnings, details


def _confirm_doubtful_slice(inputs: Inputs, warnings: Iterable[Notice]) -> None:
    """The atlas bends to fit one slice of almost anything, so a poor fit needs a second opinion."""
    if 1 in inputs.first.image.shape and any(warning.name == "poor-fit" for warning in warnings):
        from grisea.brain.classical.locate import locate

        locate(inputs.images, inputs.first.oriented, inputs.mask)  # refuses what is no brain
