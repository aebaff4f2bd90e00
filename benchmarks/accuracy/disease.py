"""Lesions and tumours, and what is reported where there are none."""

from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage
from scoring import dice, read, sequences, voxels

import grisea

ROUTINE, BRATS = ("T1", "T2", "FLAIR"), ("T1", "T1c", "T2", "FLAIR")
PARTS = {"whole": ([1, 2, 3], [1, 2, 4]), "core": ([1, 3], [1, 4]), "enhancing": ([3], [4])}
SUBSETS = (("FLAIR",), ("T2",), ("T1", "T1c"), ("T1",))


def lesion_mask(case, *names):
    return voxels(grisea.segment_tissue(**sequences(case, *names)).labels) == 7


def tumor_labels(bench, case, *names):
    return voxels(grisea.segment_tumor(**sequences(case, *names), method=bench.method).labels)


def share_touched(mask, other):
    blobs, count = ndimage.label(mask, np.ones((3, 3, 3)))
    return np.count_nonzero(np.unique(blobs[other])) / max(count, 1)


def lesions(bench):
    """The clinical scans' labels leave out periventricular caps, so they stand apart."""
    for case in bench.cases("ms_*/*"):
        ours, truth = lesion_mask(case, *ROUTINE), read(case, "labels") > 0
        if case.parent.name == "ms_tabriz":
            yield case.name, {"clinical": dice(ours, truth)}
        else:
            recall, precision = share_touched(truth, ours), share_touched(ours, truth)
            f1 = 2 * recall * precision / max(recall + precision, 1e-9)
            yield case.name, {"lesion": dice(ours, truth), "F1": f1}


def tumor(bench):
    for case in bench.cases("brats2018/*"):
        ours, truth = tumor_labels(bench, case, *BRATS), read(case, "labels")
        yield (
            case.name,
            {k: dice(np.isin(ours, a), np.isin(truth, b)) for k, (a, b) in PARTS.items()},
        )


def tumor_subsets(bench):
    for case in bench.cases("brats2018/*"):
        truth = read(case, "labels") > 0
        masks = {"+".join(names): tumor_labels(bench, case, *names) > 0 for names in SUBSETS}
        yield case.name, {name: dice(mask, truth) for name, mask in masks.items()}


def healthy(bench):
    for case in bench.simulated():
        lesion, mass = lesion_mask(case, *ROUTINE), tumor_labels(bench, case, *ROUTINE) > 0
        yield case.name, {"lesion_ml": lesion.sum() / 1000, "tumor_ml": mass.sum() / 1000}
    for case in bench.cases("miccai2012/100?"):
        yield case.name, {"young_lesion_ml": lesion_mask(case, "T1").sum() / 1000}
    for case in bench.cases("ms_ljubljana/*", "ms_mslesseg/*"):
        yield case.name, {"ms_false_alarm": 1.0 * tumor_labels(bench, case, *ROUTINE).any()}


def tumor_pictures(bench, folder):
    """The bands of a colour picture are T1, FLAIR and T1c."""
    bench.work.mkdir(parents=True, exist_ok=True)
    for mask in bench.cases(f"{folder}/*_mask.png"):
        name = mask.name.removesuffix("_mask.png")
        bands = Image.open(mask.with_name(f"{name}.png")).split()
        paths = {key: bench.work / f"{key}.png" for key in ("t1", "flair", "t1c")[-len(bands) :]}
        for band, path in zip(bands, paths.values(), strict=True):
            band.save(path)
        grisea.save(grisea.segment_tumor(**paths, method=bench.method), bench.work / "picture")
        ours = np.array(Image.open(bench.work / "picture" / "label-tumor_mask.png")) > 0
        truth = np.array(Image.open(mask)) > 0
        yield (
            name,
            {"tumor": dice(ours, truth)} if truth.any() else {"false_alarm": 1.0 * ours.any()},
        )


SUITES = {
    "lesions": lesions,
    "tumor": tumor,
    "tumor-subsets": tumor_subsets,
    "healthy": healthy,
    "tumor-t1c-slices": partial(tumor_pictures, folder="cheng_2d"),
    "tumor-flair-slices": partial(tumor_pictures, folder="lgg_2d"),
}
