"""From a slice's sequences to its tumour and the healthy tissues around it."""

import numpy as np

from grisea.align.resample import resample
from grisea.brain.background import measured
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.checks import alignment_warnings
from grisea.brain.classical.locate import STRIPPED, locate
from grisea.brain.classical.tissue import CODES
from grisea.brain.classify import CSF, GM, WM
from grisea.brain.stripping.cavity import cavity
from grisea.brain.tumor.finding import CORE, EDEMA, ENHANCING, Finding
from grisea.errors import Notice
from grisea.image import Image

from .masses import find_tumor
from .tissues import contrast_warnings, healthy_tissues, kind_of
from .view import view_of

CLEAREST = ("flair", "t1c", "t1", "t2", "pd", "t2star")  # from the best at showing the skull
FAINT = Notice(
    "faint-sequences",
    "Without a FLAIR or a contrast T1, one slice shows only large, plain tumours. Add either.",
)


def find_in_slice(images: dict[str, Image], oriented: bool, mask: Image | None = None) -> Finding:
    brain = _brain(images, oriented, mask)
    view = view_of(brain)
    kinds = {name: kind_of(view, name) for name in brain.images}
    tumor = find_tumor(view, kinds)
    labels = np.zeros(brain.grid.shape, np.uint8)
    for code, part in ((EDEMA, tumor.whole), (CORE, tumor.core), (ENHANCING, tumor.enhancing)):
        labels[view.on_image_grid(part)] = code
    healthy = healthy_tissues(view, kinds, tumor.whole)
    tissue = np.full(labels.shape, CODES[CSF])
    for kind, part in ((GM, healthy[GM] | healthy[WM]), (WM, healthy[WM])):
        tissue[view.on_image_grid(part)] = CODES[kind]
    warnings = [warning for warning in brain.warnings if warning != STRIPPED]
    warnings += [*alignment_warnings(brain), *contrast_warnings(kinds)]
    return Finding(
        labels=labels,
        tissue=tissue * (brain.mask & (labels == 0)),
        images={name: brain.images[name] for name in images},
        divided="t1c" in images and bool(tumor.core.any() or not tumor.whole.any()),
        midline=view.midline(),
        warnings=(*warnings, *[FAINT] * images.keys().isdisjoint({"flair", "t1c"})),
        details={"evidence": round(tumor.evidence, 2)},
    )


def _brain(images: dict[str, Image], oriented: bool, mask: Image | None) -> Brain:
    """On the first sequence's grid, but stripped by the clearest of those that cover most."""
    grid = next(iter(images.values()))
    aligned = {name: resample(images[name], grid) for name in CLEAREST if name in images}
    order = sorted(aligned, key=lambda name: -round(measured(aligned[name]).mean(), 1))
    return locate({name: aligned[name] for name in order}, oriented, mask, stripper=cavity)
