"""From a slice's sequences to its tumour and the healthy tissues around it."""

from dataclasses import replace

import numpy as np

from grisea.align.resample import resample
from grisea.brain.background import measured
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.checks import MIN_VOXELS, alignment_warnings, check_slice_mask
from grisea.brain.classical.locate import of_slice
from grisea.brain.classical.tissue import CODES
from grisea.brain.classify import CSF, GM, WM
from grisea.brain.head import NO_HEAD, mask_on
from grisea.brain.stripping.cavity import cavity
from grisea.brain.stripping.head import survey
from grisea.brain.stripping.morphology import morphology
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING, Finding
from grisea.errors import InputError, Notice
from grisea.image import Array, Image

from .masses import find_tumor
from .tissues import contrast_warnings, has_folds, healthy_tissues, kind_of, unshaded
from .view import at_1mm, view_of

CLEAREST = ("flair", "t1c", "t1", "t2", "pd", "t2star")  # from the best at showing the skull
LEAST_COVERED = 0.1  # of the brain, by any sequence
FAINT = Notice(
    "faint-sequences",
    "Without a FLAIR or a contrast T1, one slice shows only large, plain tumours. Add either.",
)


def find_in_slice(images: dict[str, Image], oriented: bool, mask: Image | None = None) -> Finding:
    """Slices are taken to lie where their headers say."""
    grid = next(iter(images.values()))
    images = {name: resample(image, grid) for name, image in images.items()}
    head = survey(images[next(iter(images))])
    brain = _brain({name: at_1mm(image, head) for name, image in images.items()}, oriented, mask)
    view = view_of(brain)
    kinds = {name: kind_of(view, name) for name in brain.images}
    tumor = find_tumor(view, kinds)
    rest = unshaded(view, tumor.whole)
    if not has_folds(rest):
        raise InputError(NO_HEAD)
    healthy = healthy_tissues(rest, kinds)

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
    faint = [FAINT] * images.keys().isdisjoint({"flair", "t1c"})
    return Finding(
        labels=labels,
        tissue=tissue * (labels == 0),
        images=images,
        divided="t1c" in images and bool(tumor.core.any() or not tumor.whole.any()),
        midline=view.midline(),
        warnings=(*alignment_warnings(brain), *contrast_warnings(kinds), *faint),
        details={"evidence": round(tumor.evidence, 2)},
    )


def _brain(images: dict[str, Image], oriented: bool, mask: Image | None) -> Brain:
    """Stripped by the clearest of the sequences that cover most."""
    order = sorted(images, key=lambda n: (-round(measured(images[n]).mean(), 1), CLEAREST.index(n)))
    brain = of_slice({order[0]: images[order[0]]}, oriented, mask)
    if not brain.masked:
        head, rough = survey(brain.grid), morphology(brain.grid).mask
        check_slice_mask(head, rough, leaks=False)
        brain = replace(brain, mask=cavity(head, rough))
    brain = replace(brain, mask=brain.mask & np.any([measured(i) for i in images.values()], 0))
    if brain.mask.sum() < MIN_VOXELS:
        raise InputError(f"{NO_HEAD} If you gave a mask, check that it covers the brain.")
    for name, image in images.items():
        if np.mean(image.data[brain.mask] != 0) < LEAST_COVERED:
            raise InputError(
                f"Too little of the brain is in the {name} scan. Give slices of one place."
            )
    return replace(brain, images={name: images[name] for name in order} | brain.images)
