"""From a head's scans to its brain: aligned, masked, checked and, if asked, free of bias."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from grisea.align.resample import resample
from grisea.brain import tissue
from grisea.brain.background import measured, without_background
from grisea.brain.correction import corrected, gains
from grisea.brain.fitting import fit_head
from grisea.brain.head import Head, assemble, mask_on
from grisea.brain.stripping.head import survey
from grisea.brain.stripping.lettering import without_lettering
from grisea.brain.stripping.morphology import morphology
from grisea.brain.stripping.scalp import already_stripped, skin_covered
from grisea.errors import InputError, Notice
from grisea.filters.regions import fill_holes
from grisea.image import Array, Image, uncrop

from .brain import Brain
from .checks import check_brain, check_slice, check_slice_mask

Stripper = Callable[[Image], Any]  # one of `grisea.brain.stripping`'s methods

# A thinner scan shows too little of the head to be placed in the atlas with confidence.
POSED_MM = 60.0
LEAK = 0.04  # of the skin: good masks take in under half of this
MAX_ML = 2600  # no skull holds more; this tells a leak where bright noise hides the skin
LEAKED = Notice(
    "mask-leaks",
    "The mask reaches the skin. Try another stripping method, or for BET a larger -f.",
)
STRIPPED = Notice("already-stripped", "The skull was already gone, so nothing more was removed.")


def locate(
    images: dict[str, Image],
    oriented: bool,
    mask: Image | None = None,
    exclude: Image | None = None,
    stripper: Stripper | None = None,
    bias_correct: bool = False,
) -> Brain:
    """Without a mask or a stripper, the model strips a volume, and morphology a slice."""
    head = None
    if 1 in next(iter(images.values())).shape:
        brain = of_slice(images, oriented, mask)
    else:
        head = assemble(images, oriented, mask, exclude)
        brain = of_volume(head)
    if not brain.masked:
        brain = _stripped(brain, stripper, head)
    elif stripper:
        brain = replace(brain, warnings=(STRIPPED,))
    brain = measured_part(brain, exclude)
    check_brain(brain)
    if bias_correct:
        brain = without_bias(brain, head or assemble(brain.images, oriented, mask, exclude))
    return brain


def of_volume(head: Head) -> Brain:
    grid = head.whole_grid

    def whole(part: Array | None) -> Array:
        return np.zeros(grid.shape, bool) if part is None else uncrop(part, head.box, grid.shape)

    images = {
        name: replace(head.on_whole_grid(name), missing=whole(part.missing))
        for name, part in head.sequences.items()
    }
    posed = (grid.voxel_mm * grid.shape).min() >= POSED_MM
    return Brain(
        images,
        whole(head.given_mask),
        head.oriented,
        masked=head.given_mask is not None,
        world_to_atlas=head.world_to_atlas if posed else None,
        details={"motions": {name: m.round(6).tolist() for name, m in head.motions.items()}},
    )


def of_slice(images: dict[str, Image], oriented: bool, mask: Image | None) -> Brain:
    """Not yet stripped, unless it is `masked`. Slices lie where their headers say."""
    grid = next(iter(images.values()))
    images = {name: resample(image, grid) for name, image in images.items()}
    for name, image in images.items():
        if not measured(image).any():
            raise InputError(f"The {name} scan misses the first slice. Give slices of one place.")
        images[name] = without_lettering(image)
    grid = next(iter(images.values()))
    if mask is not None:
        return Brain(images, mask_on(mask, grid), oriented)
    head = survey(grid)
    check_slice(head)
    outline = fill_holes(measured(without_background(grid)))
    return Brain(images, outline, oriented, masked=already_stripped(head))


def _stripped(brain: Brain, stripper: Stripper | None, head: Head | None) -> Brain:
    if head and not stripper:
        return replace(brain, mask=tissue.strip(head, lambda _: None)[0])
    found = (stripper or morphology)(brain.grid)
    mask: Any = getattr(found, "mask", found)
    surveyed = survey(brain.grid)
    size_ml = float(mask.sum() * brain.grid.voxel_ml)
    leaks = skin_covered(surveyed, mask) > LEAK or size_ml > MAX_ML
    if head is None:
        check_slice_mask(surveyed, mask, leaks)
    brain = replace(brain, mask=mask, masked=True, warnings=(LEAKED,) * leaks)
    if found is mask:
        return brain
    chosen = {name: value for name, value in vars(found).items() if isinstance(value, int | float)}
    details = brain.details | {"stripping": chosen}
    return replace(brain, stages=getattr(found, "stages", {}), details=details)


def measured_part(brain: Brain, exclude: Image | None) -> Brain:
    mask = brain.mask & np.logical_or.reduce([measured(image) for image in brain.images.values()])
    if exclude is None:
        return replace(brain, mask=mask)
    excluded = mask & mask_on(exclude, brain.grid)
    return replace(brain, mask=mask ^ excluded, excluded_voxels=int(excluded.sum()))


def without_bias(brain: Brain, head: Head) -> Brain:
    bias = gains(fit_head(head))
    images = {name: corrected(image, bias[name]) for name, image in brain.images.items()}
    return replace(brain, images=images, gains=bias)
