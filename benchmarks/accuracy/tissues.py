"""Healthy tissue, the brain mask and registration."""

from functools import partial

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation
from scoring import dice, moved, percent_apart, read, sequences, voxels

import grisea

CODES = {"CSF": ([3], 1), "GM": ([1], 2), "WM": ([2, 7], 3)}  # ours, and the reference's
RESCANS = {"1003": "1023", "1004": "1024"}
OLDEST = ("1119", "1125", "1128")
FAR = nib.affines.from_matvec(
    Rotation.from_rotvec([24, 0, 18], degrees=True).as_matrix(), [0, 30, 40]
)


def segment(bench, case, *names, **options):
    return grisea.segment_tissue(**sequences(case, *names), method=bench.method, **options)


def against_manual(result, case):
    """The labels draw ventricles but not sulci, so only what they do draw is scored."""
    ours, truth, t1 = voxels(result.labels), read(case, "labels"), read(case, "T1")
    midway = (np.median(t1[truth == 1]) + np.median(t1[truth == 2])) / 2
    scored = (truth > 0) & (t1 > 0) & ((truth != 2) | (t1 >= midway))
    where = {"CSF": scored & ndimage.binary_dilation(truth == 1, iterations=3)}
    return {
        name: dice(np.isin(ours, own) & (at := where.get(name, scored)), (truth == code) & at)
        for name, (own, code) in CODES.items()
    }


def real(bench):
    for case in bench.cases("miccai2012/*"):
        yield case.name, against_manual(segment(bench, case, "T1"), case)


def whole_head(bench, names, pattern=None):
    for case in bench.cases(pattern) if pattern else bench.simulated():
        result, truth = segment(bench, case, *names), read(case, "labels")
        ours = voxels(result.labels)
        figures = {k: dice(np.isin(ours, own), truth == code) for k, (own, code) in CODES.items()}
        for name in () if pattern else ("GM", "WM"):
            true_ml = read(case, f"fraction_{name}").sum(dtype=float) / 1000
            figures[f"{name}_volume%"] = 100 * abs(result.volumes[name] / true_ml - 1)
        yield case.name, figures


def rescan(bench):
    for case in bench.cases(*(f"miccai2012/{first}" for first in RESCANS)):
        a, b = (segment(bench, c, "T1").volumes for c in (case, case.with_name(RESCANS[case.name])))
        names = ("GM", "WM", "lateral_ventricles", "cerebellum_brainstem")
        yield case.name, {f"{k}%": percent_apart(a[k], b[k]) for k in names if k in a}


def revisit(bench):
    if visits := bench.cases("sessions/patient12*"):
        sizes = [segment(bench, case, "T1", "T2", "FLAIR").volumes["brain"] for case in visits]
        yield "patient12", {"brain%": percent_apart(*sizes)}


def study_atlas(bench):
    """Each of the oldest, with the bundled atlas and with one learned from the other two."""
    cases = bench.cases(*(f"miccai2012/{name}" for name in OLDEST))
    for case in cases:
        others = [other / "T1.nii.gz" for other in cases if other != case]
        grisea.save(grisea.learn_atlas(others), bench.work / "atlas")
        figures = {}
        for prefix, atlas in (("", None), ("own_", bench.work / "atlas")):
            result = segment(bench, case, "T1", atlas=atlas)
            found = against_manual(result, case)
            found |= {f"{name}_ml": result.volumes[name] for name in ("GM", "lateral_ventricles")}
            figures |= {prefix + name: value for name, value in found.items()}
        yield case.name, figures


def modulation(bench):
    for case in [*bench.simulated(), *bench.cases("miccai2012/1128", "colin27/*", "sessions/t1*")]:
        result = segment(bench, case, "T1", mni=True)
        ml = {k: voxels(v).sum(dtype=float) / 1000 for k, v in result.mni.modulated.items()}
        ml["WM"] += ml.pop("L")
        yield case.name, {f"{k}%": 100 * abs(v / result.volumes[k] - 1) for k, v in ml.items()}


def strip(bench):
    jobs = [(c, name) for c in bench.simulated() for name in ("T1", "T1_noisy", "T2", "FLAIR")]
    for case, name in jobs + [(case, "T1") for case in bench.cases("colin27/*")]:
        mask, truth = grisea.strip(case / f"{name}.nii.gz").mask, nib.load(case / "labels.nii.gz")
        motion = case / f"{name}_motion.txt"
        motion = np.loadtxt(motion) if motion.exists() else np.eye(4)
        to_scan = np.linalg.inv(mask.affine) @ motion @ truth.affine
        ours = ndimage.affine_transform(
            np.float32(mask.dataobj), to_scan, 0, truth.shape, order=1, mode="nearest"
        )
        inside = ndimage.binary_fill_holes(np.isin(voxels(truth), [1, 2, 3, 8]))
        lost = 100 * np.mean(ours[np.isin(voxels(truth), [2, 3])] < 0.5)
        yield f"{case.name} {name}", {"mask": dice(ours >= 0.5, inside), "lost%": lost}


def register(bench):
    for case in bench.simulated():
        fixed = nib.load(case / "T1.nii.gz")
        points = nib.affines.apply_affine(fixed.affine, np.argwhere(read(case, "labels"))[::100])
        for name, change in (
            *((name, np.eye(4)) for name in ("T2", "T2star", "FLAIR")),
            ("T2", FAR),
        ):
            found = grisea.register(fixed, moved(case / f"{name}.nii.gz", change)).fixed_to_moving
            error = found - change @ np.loadtxt(case / f"{name}_motion.txt")
            distances = np.linalg.norm(points @ error[:3, :3].T + error[:3, 3], axis=1)
            yield f"{case.name} {name}", {"error_mm": distances.mean()}


SUITES = {
    "tissue": real,
    "head": partial(whole_head, names=["T1"]),
    "head-noisy": partial(whole_head, names=["T1_noisy"]),
    "head-multi": partial(whole_head, names=["T1", "T2", "T2star", "FLAIR"]),
    "head-colin": partial(whole_head, names=["T1"], pattern="colin27/*"),
    "head-thick": partial(whole_head, names=["T1", "T2", "PD"], pattern="brainweb_5mm/*"),
    "rescan": rescan,
    "revisit": revisit,
    "study-atlas": study_atlas,
    "modulation": modulation,
    "strip": strip,
    "register": register,
}
