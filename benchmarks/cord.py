"""Time the cord's commands, or see whether the cord is still found in altered scans.

    python benchmarks/cord.py speed HEAD_T1 NECK... [--counts 22 220]
    python benchmarks/cord.py robustness NECK...

`speed` repeats the necks, each copy moved a little, and times whole processes against `tissue` on
a 1 mm head. `robustness` compares each altered neck's labels with the unaltered one's. Linux only.
"""

import argparse
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np
from commands import GRISEA, cost, typical


def speed(options):
    with TemporaryDirectory() as folder:
        work = Path(folder)
        head = typical("tissue", "--t1", options.head, "-o", work / "head")

        def row(name, ours):
            print(f"| {name} | {ours[0]:.1f} s, {ours[1]:.0f} MB | {ours[0] / head[0]:.2f} |")

        print("| Work | Cost | Times `tissue` |\n|---|---|---|")
        row("`tissue`", head)
        random, copies = np.random.default_rng(0), []
        for number, path in enumerate(islice(cycle(options.necks), max(options.counts))):
            image = nib.load(path)
            moved = np.roll(np.asanyarray(image.dataobj), random.integers(-9, 10, 2), (0, 1))
            copies.append(work / f"{number}.nii.gz")
            nib.save(nib.Nifti1Image(moved, image.affine), copies[-1])
        for count in options.counts:
            learned = work / f"learned-{count}"
            row(
                f"`cord learn`, {count}",
                cost(GRISEA, "cord", "learn", *copies[:count], "-o", learned),
            )
        one = "cord", "segment", max(options.necks, key=lambda path: np.prod(nib.load(path).shape))
        row("`cord segment --template`", typical(*one, "--template", learned, "-o", work / "one"))
        row("`cord segment`", typical(*one, "-o", work / "one"))


def alterations(data, labels, voxel_mm):
    """Each is a name, a function that moves any array, the new intensities, and a zoom."""
    from scipy import ndimage

    random, cord = np.random.default_rng(0), np.isin(labels, (1, 2))
    noise, slices = 0.15 * np.median(data[cord]), np.arange(data.shape[2])
    box = ndimage.find_objects(ndimage.binary_dilation(cord, iterations=4).astype(int))[0]
    front_mm = voxel_mm[1] * (np.arange(data.shape[1])[:, None] - box[1].start)
    lean = np.tan(np.radians(25)) * voxel_mm[2] / voxel_mm[1]
    shifts = np.rint(lean * (slices - slices.mean())).astype(int)

    def tilted(array):
        return np.stack([np.roll(array[..., z], shifts[z], 1) for z in slices], 2)

    def turned(array):
        return ndimage.rotate(array.astype(np.float32), 20, reshape=False, order=1)

    def same(array):
        return array

    yield "Mirrored left to right", lambda array: array[::-1], data, 1
    yield "Mirrored front to back", lambda array: array[:, ::-1], data, 1
    yield "Sheared by 25°", tilted, data, 1
    yield "Turned by 20°", turned, data, 1
    yield "0.75 of the size", same, data, 0.75
    yield "1.15 of the size", same, data, 1.15
    yield "Noise of 15 %", same, np.hypot(*random.normal([data, 0 * data], noise)), 1
    yield "Gain halving every 25 mm", same, data * 2 ** np.clip(-front_mm / 25, -4, 3), 1
    yield "Cropped to the cord", lambda array: array[box], data, 1
    yield "Masked to the cord", same, data * cord, 1
    yield "One slice", lambda array: array[..., [len(slices) // 2]], data, 1


def robustness(options):
    import grisea

    scores = {}
    for path in options.necks:
        image = nib.as_closest_canonical(nib.load(path))
        labels = np.asanyarray(grisea.segment_cord(image).labels.dataobj)
        data, voxel_mm = image.get_fdata(dtype=np.float32), image.header.get_zooms()
        for name, move, altered, zoom in alterations(data, labels, voxel_mm):
            scan = nib.Nifti1Image(move(altered), image.affine * [zoom, zoom, zoom, 1])
            try:
                found = np.asanyarray(grisea.segment_cord(scan).labels.dataobj)
            except grisea.InputError:
                found = np.zeros(scan.shape)
            pairs = [(np.isin(found, c), move(np.isin(labels, c)) > 0.5) for c in ((1,), (1, 2))]
            dice = [2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs]
            scores.setdefault(name, []).append(dice)
    print("| Change | GM | Cord | Lowest cord |\n|---|---|---|---|")
    for name, dice in scores.items():
        gray, cord = np.transpose(dice)
        print(f"| {name} | {gray.mean():.2f} | {cord.mean():.2f} | {cord.min():.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    jobs = parser.add_subparsers(required=True)
    timed, altered = jobs.add_parser("speed"), jobs.add_parser("robustness")
    timed.add_argument("head", type=Path)
    timed.add_argument("--counts", type=int, nargs="+", default=[22, 220])
    for job, function in ((timed, speed), (altered, robustness)):
        job.add_argument("necks", type=Path, nargs="+")
        job.set_defaults(function=function)
    options = parser.parse_args()
    options.function(options)


if __name__ == "__main__":
    main()
