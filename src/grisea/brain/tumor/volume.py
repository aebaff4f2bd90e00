"""The default method for a whole scan: what the healthy model cannot explain, if it is a mass."""

import numpy as np

from grisea.align.resample import resample
from grisea.brain import quality
from grisea.brain.atlas import Tissue
from grisea.brain.classify import KINDS, OUT, brain_mask, classify, could_be_cortex, ramp
from grisea.brain.contrast import misnamed_warnings
from grisea.brain.fitting import CAPTURED, HeadFit
from grisea.brain.fluid import PUREST, csf_mean
from grisea.brain.head import Head
from grisea.brain.segmentation import label_codes
from grisea.brain.tissue import Progress
from grisea.brain.tumor.finding import EDEMA, Finding
from grisea.brain.tumor.masses import MASS, Masses, find_masses
from grisea.brain.tumor.outline import draft, enclosed, redrawn
from grisea.brain.tumor.parts import Site, parts
from grisea.brain.tumor.signs import only_t1
from grisea.brain.voxels import Voxels, at_every_voxel
from grisea.errors import Notice
from grisea.filters.regions import holding
from grisea.image import Array, bounding_box, uncrop

# The signs fade out as the atlas's chance of lying outside the skull rises through this range.
OUTSIDE = (0.9, 0.6)
# A tumour reaches no further than this from its seeds, and is set against what lies this near it.
REACH_MM, AROUND_MM = 45.0, 14.0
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
    labels, divided = _tumor(masses, voxels)
    progress("Classifying voxels")
    tissue = _healthy(masses.fitted, voxels) * (labels == 0)
    box, shape, names = voxels.box_in(head), head.whole_grid.shape, list(head.sequences)
    return Finding(
        labels=uncrop(labels, box, shape),
        tissue=uncrop(tissue, box, shape),
        images={name: head.on_whole_grid(name) for name in names},
        divided=divided,
        midline=head.world_to_atlas[0] if head.oriented else None,
        warnings=(
            *quality.cut_warnings(figures),
            *(each for each in quality.fit_warnings(figures) if each.name != "weak-contrast"),
            *misnamed_warnings(names, masses.signs.names),
            *[T1_ONLY] * only_t1(masses.signs.names),
            *[BORDERLINE] * (abs(masses.score - MASS) < NEAR_MISS),
        ),
        details={**quality.details(figures), "mass_score": round(masses.score, 3)},
    )


def _healthy(fitted: HeadFit, voxels: Voxels) -> Array:
    """Labels. Large ventricles can take a deep tissue's source, so what looks like CSF is CSF."""
    belief = classify(fitted, voxels)
    inside = brain_mask(fitted.head, voxels, belief, could_be_cortex(voxels, belief))
    pure, gray = csf_mean(fitted.fit, PUREST), fitted.fit.mixture.means[Tissue.GM]
    apart = np.linalg.norm(voxels.values - pure.astype(np.float32)[:, None], axis=0)
    fluid = (belief[OUT] > 0.5) | (apart < CAPTURED * np.linalg.norm(gray - pure))
    return voxels.on_grid(label_codes(np.where(fluid, 0, belief[:OUT].argmax(0)), inside))


def _tumor(masses: Masses, voxels: Voxels) -> tuple[Array, bool]:
    """Labels on the grid of `voxels`, and whether a contrast T1 could divide them."""
    head, region, signs = masses.fitted.head, voxels.region, masses.signs
    labels, voxel_mm = np.zeros(region.shape, np.uint8), region.voxel_mm
    divided = "t1c" in signs.names
    if not masses.seeds.data.any():
        return labels, divided
    seeds = (resample(masses.seeds, region, head.world_to_atlas).data > 0.5) & region.data
    if not seeds.any():
        return labels, divided
    box = bounding_box(seeds, REACH_MM / voxel_mm)
    water, enhancement, inside = (sign[box] for sign in _signs(masses, voxels, box[0]))
    water -= resample(masses.usual_water, region.crop(box), head.world_to_atlas).data
    tumor = draft(water, enhancement, seeds[box], voxel_mm, only_t1(signs.names)) & region.data[box]
    if not tumor.any():
        return labels, divided

    near = bounding_box(tumor, AROUND_MM / voxel_mm)
    brain, seeds, water = inside[near] > 0, seeds[box][near], water[near]
    values = np.array([voxels.on_grid(channel)[box][near] for channel in voxels.values])
    tumor = redrawn(tumor[near], values, brain, seeds, voxel_mm)
    if any(one.fluid for one in signs.waters):  # the wettest parts have been taken for CSF
        tumor |= enclosed(tumor, voxel_mm) & (water > -0.5) & brain
    tumor = holding(tumor, seeds)  # the brain's edge can cut specks off
    if divided and tumor.any():
        divided = bool(np.isnan(values[signs.names.index("t1c"), tumor]).mean() <= MAX_UNSEEN)
    site = Site(tumor, brain, values, signs, voxel_mm)
    labels[box][near] = parts(site, enhancement[near]) if divided and tumor.any() else EDEMA * tumor
    return labels, divided


def _signs(masses: Masses, voxels: Voxels, planes: slice) -> Array:
    """Water, enhancement and how far they count, on the grid, at least over these planes."""
    signs = np.zeros((3, *voxels.region.shape), np.float32)

    def fill(slab: slice, block: slice) -> None:
        if slab.start < planes.stop and planes.start < slab.stop:
            kinds = KINDS @ voxels.maps(block)[: len(Tissue)]
            water, _, enhancement = masses.signs.at(voxels.values[:, block], kinds)
            for dense, sign in zip(signs, (water, enhancement, 1), strict=True):
                dense[slab][voxels.region.data[slab]] = sign * ramp(kinds[OUT], *OUTSIDE)

    voxels.in_slabs(fill)
    return signs
