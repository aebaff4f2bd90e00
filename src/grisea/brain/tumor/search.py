"""The brain that the published methods search."""

from collections.abc import Collection
from dataclasses import replace

from grisea.brain import tissue
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.checks import check_brain
from grisea.brain.classical.locate import measured_part, of_volume
from grisea.brain.head import Head, assemble
from grisea.brain.tumor.section import brain_in_slice
from grisea.image import Image


def brain_for(
    images: dict[str, Image], used: Collection[str], oriented: bool, mask: Image | None
) -> Brain:
    """With the sequences that a method uses, and the first one, which sets the grid."""
    first = next(iter(images))
    images = {name: image for name, image in images.items() if name in (first, *used)}
    if 1 in images[first].shape:
        return brain_in_slice(images, oriented, mask)
    brain = measured_part(of_volume(_stripped(assemble(images, oriented, mask))), None)
    check_brain(brain)
    return brain


def _stripped(head: Head) -> Head:
    """By the model, on the first sequence alone: the others would only add time and memory."""
    if head.given_mask is not None:
        return head
    name = next(iter(head.sequences))
    alone = replace(
        head, originals={name: head.whole_grid}, sequences={name: head.grid}, motions={}
    )
    return replace(head, given_mask=tissue.strip(alone, lambda _: None)[0][head.box])
