"""From a slice's sequences to its tumour and the healthy tissues around it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from grisea.brain.classical.locate import locate
from grisea.brain.classical.tissue import Plan, segment
from grisea.brain.stripping.balls import dilate, erode, seal
from grisea.brain.stripping.head import survey
from grisea.brain.tumor.finding import EDEMA, Finding
from grisea.cluster import kmeans
from grisea.filters.regions import largest_region
from grisea.image import Image, uncrop

TELLING = ("flair", "t1c", "t2", "pd", "t2star", "t1")  # from the best at showing a tumour
BRIGHT = 1.25  # times the brain's median: more than grey matter reaches
CORE_MM = 5.0  # a mass holds a disc of this radius


def find_in_slice(images: dict[str, Image], oriented: bool, mask: Image | None = None) -> Finding:
    from grisea.align.resample import resample

    grid = next(iter(images.values()))
    brain = locate({n: resample(images[n], grid) for n in TELLING if n in images}, oriented, mask)
    head = survey(brain.grid)
    inside = survey(Image(brain.mask.astype(np.float32), grid.affine)).data > 0.5
    smooth = ndimage.gaussian_filter(head.data - head.dark, 1)
    bright = seal(erode(inside, 2) & (smooth > BRIGHT * np.median(smooth[inside])), 1)
    mass = head.on_image_grid(dilate(largest_region(erode(bright, CORE_MM)), CORE_MM + 1))
    healthy = segment(replace(brain, mask=brain.mask & ~mass), Plan(kmeans, 1, started=True))
    return Finding(
        labels=mass * np.uint8(EDEMA),
        tissue=uncrop(healthy.labels, healthy.box, grid.shape),
        images={name: brain.images[name] for name in images},
        divided=False,
        midline=None,
        warnings=brain.warnings,
    )
