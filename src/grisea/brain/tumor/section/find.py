"""From a slice's sequences to its tumour and the healthy tissues around it."""

from dataclasses import replace

import numpy as np

from grisea.align.resample import resample
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.checks import alignment_warnings
from grisea.brain.classical.tissue import CODES
from grisea.brain.classify import CSF, GM, WM
from grisea.brain.head import NO_HEAD, mask_on
from grisea.brain.stripping.head import Head, survey
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING, Finding
from grisea.errors import InputError, Notice
from grisea.image import Array, Image

from .healthy import Contrast, contrast
from .masses import find_tumor
from .skull import at_1mm, find_brain
from .tissues import contrast_warnings, has_folds, healthy_tissues, kind_of, unshaded
from .view import View

# A picture's scale is guessed from a head's width. Without the head, a section may be of any size:
# 4,500 to 15,000 mm2 for most. One on the small side is assumed, lest caps and cortex be masses.
STRIPPED_MM2 = 7500
FAINT = Notice(
    "faint-sequences",
    "Without a FLAIR or a contrast T1, one slice shows only large, plain tumours. Add either.",
)


def find_in_slice(
    images: dict[str, Image], oriented: bool, mask: Image | None = None, guessed_scale: bool = False
) -> Finding:
    images, head, view, fits = _examine(images, oriented, mask)
    if guessed_scale and view.stripped:
        zoom = np.diag([*[np.sqrt(STRIPPED_MM2 / view.inside.sum())] * 3, 1])
        brain = Image(head.on_image_grid(view.uncropped(view.inside)), zoom @ head.image.affine)
        images = {name: replace(image, affine=brain.affine) for name, image in images.items()}
        images, head, view, fits = _examine(images, oriented, mask := brain)
    grid = head.image
    kinds = {name: kind_of(view, name) for name in view.data}
    tumor = find_tumor(view, kinds, fits)
    flat = unshaded(view, fits)
    healthy = healthy_tissues(replace(flat, mask=flat.mask & ~tumor.whole[..., None]), kinds)

    def painted(*layers: tuple[int, Array]) -> Array:
        labels = np.zeros(grid.shape, np.uint8)
        for code, part in layers:
            if part.any():
                labels[head.on_image_grid(view.uncropped(part))] = code
        return labels if mask is None else labels * mask_on(mask, grid)

    labels = painted((EDEMA, tumor.whole), (CORE, tumor.core), (ENHANCING, tumor.enhancing))
    tissue = painted(
        (CODES[CSF], view.inside), (CODES[GM], healthy[GM] | healthy[WM]), (CODES[WM], healthy[WM])
    )
    aligned = replace(view.brain, images={name: view.brain.images[name] for name in images})
    faint = [FAINT] * images.keys().isdisjoint({"flair", "t1c"})
    return Finding(
        labels=labels,
        tissue=tissue * (labels == 0),
        images=images,
        divided="t1c" in images and bool(tumor.core.any() or not tumor.whole.any()),
        midline=view.midline(),
        warnings=(*alignment_warnings(aligned), *contrast_warnings(kinds), *faint),
        details={"evidence": round(tumor.evidence, 2)},
    )


def brain_in_slice(images: dict[str, Image], oriented: bool, mask: Image | None = None) -> Brain:
    """The stripping alone, for the other tumour methods."""
    images, head, view, _ = _examine(images, oriented, mask)
    if mask is not None:
        return Brain(images, mask_on(mask, head.image), oriented)
    return Brain(images, head.on_image_grid(view.uncropped(view.inside)), oriented)


def _examine(
    images: dict[str, Image], oriented: bool, mask: Image | None
) -> tuple[dict[str, Image], Head, View, dict[str, Contrast]]:
    """Slices are taken to lie where their headers say. What is no brain is refused."""
    grid = next(iter(images.values()))
    images = {name: resample(image, grid) for name, image in images.items()}
    head = survey(next(iter(images.values())))
    view = find_brain({name: at_1mm(image, head) for name, image in images.items()}, oriented, mask)
    fits = {name: contrast(view, data, 1) for name, data in view.data.items()}
    if not has_folds(unshaded(view, fits)):
        raise InputError(NO_HEAD)
    return images, head, view, fits
