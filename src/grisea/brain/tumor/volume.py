"""The default method for a whole scan: what the healthy model cannot explain, if it is a mass."""

import numpy as np

from grisea.align.resample import resample
from grisea.brain import quality
from grisea.brain.atlas import Tissue
from grisea.brain.classify import KINDS, OUT, brain_mask, classify, could_be_cortex, ramp
from grisea.brain.head import Head
from grisea.brain.segmentation import label_codes
from grisea.brain.tissue import Progress
from grisea.brain.tumor.finding import EDEMA, Finding
from grisea.brain.tumor.masses import MASS, Masses, find_masses
from grisea.brain.tumor.outline import enclosed, parts, whole_tumor
from grisea.brain.tumor.signs import only_t1
from grisea.brain.voxels import Voxels, at_every_voxel
from grisea.errors import Notice
from grisea.image import Array, bounding_box, uncrop

# The signs fade out as the atlas's chance of lying outside the skull rises through this range.
OUTSIDE = (0.9, 0.6)
# A tumour reaches no further than this from its seeds.
REACH_MM = 45.0
# A tumour displaces what the atlas expects, so less is asked of the fit than for a healthy head.
LEAST_ATLAS_GAIN = 0.05
MAX_UNSEEN = 0.15  # of the tumour, by the contrast T1
# Something that scores this near to a mass is worth a look.
NEAR_MISS = 0.08
T1_ONLY = Notice(
    "t1-only",
    "Oedema and many tumours barely show on T1, so this may be too small or miss a tumour. "
    "Add a FLAIR or a T2.",
)
BORDERLINE = Notice(
    "borderline-mass",
    "An abnormal region is close to the limit between a lesion and a tumour. Check the slices.",
)


def find_in_volume(head: Head, progress: Progress) -> Finding:
    progress("Fitting the model")
    masses = find_masses(head)
    figures = quality.assess(masses.fitted, LEAST_ATLAS_GAIN)
    progress("Outlining")
    voxels = at_every_voxel(masses.fitted)
    labels = _tumor(masses, voxels)
    progress("Classifying voxels")
    belief = classify(masses.fitted, voxels)
    inside = brain_mask(head, voxels, belief, could_be_cortex(voxels, belief))
    winners = np.where(belief[OUT] > 0.5, 0, belief[:OUT].argmax(0))
    tissue = voxels.on_grid(label_codes(winners, inside)) * (labels == 0)
    box, shape, names = voxels.box_in(head), head.whole_grid.shape, list(head.sequences)
    return Finding(
        labels=uncrop(labels, box, shape),
        tissue=uncrop(tissue, box, shape),
        images={name: head.on_whole_grid(name) for name in names},
        divided=_can_divide(masses, voxels, labels),
        midline=head.world_to_atlas[0] if head.oriented else None,
        warnings=(
            *quality.cut_warnings(figures),
            *(each for each in quality.fit_warnings(figures) if each.name != "weak-contrast"),
            *quality.contrast_warnings(names, masses.fitted.fit.mixture.means),
            *[T1_ONLY] * only_t1(masses.signs.names),
            *[BORDERLINE] * (abs(masses.score - MASS) < NEAR_MISS),
        ),
        details={**quality.details(figures), "mass_score": round(masses.score, 3)},
    )


def _tumor(masses: Masses, voxels: Voxels) -> Array:
    """Labels on the grid of `voxels`."""
    head, region = masses.fitted.head, voxels.region
    labels = np.zeros(region.shape, np.uint8)
    if not masses.seeds.data.any():
        return labels
    seeds = (resample(masses.seeds, region, head.world_to_atlas).data > 0.5) & region.data
    if not seeds.any():
        return labels
    box = bounding_box(seeds, REACH_MM / region.voxel_mm)
    water, enhancement = (sign[box] for sign in _signs(masses, voxels, box[0]))
    water -= resample(masses.usual_water, region.crop(box), head.world_to_atlas).data
    tumor = whole_tumor(water, enhancement, seeds[box], region.voxel_mm) & region.data[box]
    if any(one.fluid for one in masses.signs.waters):  # the wettest parts have been taken for CSF
        tumor |= enclosed(tumor, region.voxel_mm) & (water > -0.5) & region.data[box]
    labels[box][tumor] = EDEMA
    if tumor.any() and _can_divide(masses, voxels, labels):
        near = bounding_box(tumor, 2)
        gray = masses.fitted.fit.mixture.means[Tissue.GM, 0]
        t1 = np.nan_to_num(voxels.on_grid(voxels.values[0])[box][near] - gray)
        labels[box][near] = parts(
            tumor[near], enhancement[near], t1, region.voxel_mm, "t1" in masses.signs.names
        )
    return labels


def _can_divide(masses: Masses, voxels: Voxels, labels: Array) -> bool:
    """Whether a contrast T1 shows the tumour."""
    if "t1c" not in masses.signs.names:
        return False
    missing = np.isnan(
        voxels.values[masses.signs.names.index("t1c"), labels[voxels.region.data] > 0]
    )
    return missing.sum() <= MAX_UNSEEN * len(missing)


def _signs(masses: Masses, voxels: Voxels, planes: slice) -> Array:
    """Water and enhancement on the grid, filled in at least over these planes."""
    signs = np.zeros((2, *voxels.region.shape), np.float32)

    def fill(slab: slice, block: slice) -> None:
        if slab.start < planes.stop and planes.start < slab.stop:
            kinds = KINDS @ voxels.maps(block)[: len(Tissue)]
            water, _, enhancement = masses.signs.at(voxels.values[:, block], kinds)
            for dense, sign in zip(signs, (water, enhancement), strict=True):
                dense[slab][voxels.region.data[slab]] = sign * ramp(kinds[OUT], *OUTSIDE)

    voxels.in_slabs(fill)
    return signs
