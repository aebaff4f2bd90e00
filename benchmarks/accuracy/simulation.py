"""Whole heads with exact truth, from BrainWeb's 0.5 mm label models. It is no MR physics.

T1 is at 1 mm with 3 % noise and 20 % bias, and T1_noisy with 7 % and 60 %. T2, T2star and FLAIR
have 2 mm slices and are moved by up to 6 degrees and 8 mm.
"""

import zlib

import nibabel as nib
import numpy as np
from nibabel.affines import from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

# By label: air, CSF, GM, WM, fat, muscle, skin, skull, vessel, around fat, dura and marrow.
SIGNAL = {
    "T1": [0, 0.24, 0.66, 1.00, 1.55, 0.58, 0.75, 0.10, 0.45, 0.95, 0.48, 0.95],
    "T2": [0, 1.00, 0.43, 0.31, 0.55, 0.13, 0.26, 0.03, 0.10, 0.36, 0.24, 0.35],
    "T2star": [0, 1.00, 0.80, 0.66, 0.45, 0.42, 0.45, 0.05, 0.35, 0.40, 0.40, 0.20],
    "FLAIR": [0, 0.13, 1.00, 0.79, 1.15, 0.36, 0.60, 0.06, 0.20, 0.80, 0.55, 0.70],
}
THICK_SHAPE = (201, 237, 96)


def rigid(degrees, shift_mm):
    return from_matvec(Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), shift_mm)


POSE = rigid([-17, 5, 8], [12, 35, -48])  # takes the models out of atlas space


def simulate(model, out):
    def save(name, data, affine):
        nib.save(nib.Nifti1Image(data, POSE @ affine), out / f"{name}.nii.gz")

    out.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(zlib.crc32(model.name.encode()))
    source = nib.load(model / "labels.nii.gz")
    fine = np.asarray(source.dataobj)
    grid = source.affine @ from_matvec(2 * np.eye(3), [0.5] * 3)
    ideal = {name: _halved(np.float32(signal)[fine]) for name, signal in SIGNAL.items()}
    for volume in ideal.values():
        volume *= 1 + 0.025 * _smooth_field(random, volume.shape, 24)

    t1 = ndimage.gaussian_filter(ideal.pop("T1"), 0.45)
    save("T1", _acquired(random, t1, 0.03, 0.2), grid)
    save("T1_noisy", _acquired(random, t1, 0.07, 0.6), grid)
    thick = grid @ from_matvec(np.diag([1, 1, 2]), [-10, -10, -5.5])
    for name, volume in ideal.items():
        motion = rigid(random.uniform(-6, 6, 3), random.uniform(-8, 8, 3))
        blurred = ndimage.gaussian_filter(volume, (0.4, 0.4, 0.8))
        to_source = np.linalg.inv(motion @ grid) @ thick
        seen = ndimage.affine_transform(blurred, to_source, output_shape=THICK_SHAPE, order=1)
        save(name, _acquired(random, seen, 0.03, 0.3), thick)
        np.savetxt(out / f"{name}_motion.txt", POSE @ motion @ np.linalg.inv(POSE))

    fractions = [_halved(fine == code) for code in (1, 2, 3)]
    save("fraction_GM", fractions[1], grid)
    save("fraction_WM", fractions[2], grid)
    save("labels", np.uint8((sum(fractions) >= 0.5) * (np.argmax(fractions, 0) + 1)), grid)


def _halved(volume):
    return sum(np.float32(volume[i::2, j::2, k::2]) for i, j, k in np.ndindex(2, 2, 2)) / 8


def _smooth_field(random, shape, knots):
    field = random.standard_normal((knots,) * 3)
    for length in shape:
        basis = ndimage.zoom(np.eye(knots), (length / knots, 1), order=3, mode="nearest")
        field = np.tensordot(field, basis, (0, 1))
    return np.float32(field)


def _acquired(random, ideal, noise, bias):
    """With a gain that spans `bias` over the head, and Rician noise."""
    field = _smooth_field(random, ideal.shape, 4)
    low, high = np.percentile(field[ideal > 0.2], [1, 99])
    signal = ideal * np.exp(bias * ((field - low) / (high - low) - 0.5))
    real, imaginary = noise * random.standard_normal((2, *ideal.shape), np.float32)
    return np.rint(500 * np.hypot(signal + real, imaginary)).astype(np.int16)
