"""The spinal cord."""

from functools import partial

import numpy as np
from scoring import dice, moved, percent_apart, read, voxels

import grisea

REGIONS = {"GM": [1], "cord": [1, 2]}
SHRINK = 0.9


def learned(bench, folder):
    template = bench.work / f"template-{folder}"
    grisea.save(grisea.learn_cord(bench.cases(f"{folder}/*/T2star.nii.gz")), template)
    return template


def overlap(bench, folder, learn=True):
    """On the slices that have a reference mask."""
    template = learned(bench, folder) if learn else None
    for case in bench.cases(f"{folder}/*"):
        ours = voxels(grisea.segment_cord(case / "T2star.nii.gz", template=template).labels)
        figures = {}
        for region, codes in REGIONS.items():
            if (case / f"{region.lower()}.nii.gz").exists():
                truth = read(case, region.lower()) > 0
                drawn = truth.sum((0, 1)) > 5
                figures[region] = dice(np.isin(ours[..., drawn], codes), truth[..., drawn])
        yield case.name, figures


def repeat(bench):
    """Median areas: across scanners, on a rescan, and on a smaller copy."""
    template = learned(bench, "cord_neck")

    def areas(scan):
        rows = grisea.segment_cord(scan, template=template).areas
        return np.nanmedian(np.array([[r["gm_mm2"], r["cord_mm2"]] for r in rows], float), 0)

    if scans := bench.cases("cord_one_person/*/T2star.nii.gz"):
        each = [areas(scan) for scan in scans]
        gm, cord = 100 * np.std(each, 0, ddof=1) / np.mean(each, 0)
        yield "one person", {"scanner_GM%": gm, "scanner_cord%": cord}
    for again in bench.cases("cord_neck/*/T2star_rescan.nii.gz"):
        scan = again.with_name("T2star.nii.gz")
        first, small = areas(scan), areas(moved(scan, np.diag([SHRINK] * 3 + [1])))
        gm, cord = percent_apart(first, areas(again))
        smaller = percent_apart(SHRINK**2 * first[1], small[1])
        yield scan.parent.name, {"rescan_GM%": gm, "rescan_cord%": cord, "smaller_cord%": smaller}


SUITES = {
    "cord": partial(overlap, folder="cord_neck"),
    "cord-alone": partial(overlap, folder="cord_neck", learn=False),
    "cord-slices": partial(overlap, folder="cord_slices"),
    "cord-repeat": repeat,
}
