"""Time each single-scan command and its library call, from one slice to a 0.5 mm head.

    python benchmarks/sizes.py THICK_T1 T1 [--only JOB...]

Both are whole heads, T1 at about 1 mm. The slice and the 0.5 mm head are made from T1. A cell has
the seconds of the command as a process, and of the call with its saving in a warm process.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import GRISEA, HALVE_VOXELS, cost

import grisea

MIDDLE_SLICE = """
import sys, nibabel
head = nibabel.as_closest_canonical(nibabel.load(sys.argv[1]))
level = int(0.6 * head.shape[2])
nibabel.save(head.slicer[:, :, level : level + 1], sys.argv[2])
"""
# The words of each command, with SCAN and OUT to fill in, and its call.
JOBS = {
    "tissue": ("tissue --t1 SCAN -o OUT", lambda scan, _: grisea.segment_tissue(t1=scan)),
    "tissue --mni": (
        "tissue --t1 SCAN --mni -o OUT",
        lambda scan, _: grisea.segment_tissue(t1=scan, mni=True),
    ),
    "tissue --method kmeans": (
        "tissue --t1 SCAN --method kmeans -o OUT",
        lambda scan, _: grisea.segment_tissue(t1=scan, method="kmeans"),
    ),
    "tumor": ("tumor --t1 SCAN -o OUT", lambda scan, _: grisea.segment_tumor(t1=scan)),
    "strip": ("strip SCAN -o OUT", lambda scan, _: grisea.strip(scan)),
    "register": ("register SCAN SCAN -o OUT", lambda scan, _: grisea.register(scan, scan)),
    "fast": ("fast -o OUT SCAN", lambda scan, out: grisea.fast(scan, output=out)),
    "bet": ("bet SCAN OUT", grisea.bet),
    "denoise": ("denoise SCAN -o OUT", lambda scan, _: grisea.denoise(scan)),
    "enhance": ("enhance SCAN -o OUT", lambda scan, _: grisea.enhance(scan)),
    "cluster": ("cluster SCAN -k 4 -o OUT", lambda scan, _: grisea.cluster_images(scan, k=4)),
    "convert": ("convert SCAN -o OUT.nii.gz", lambda s, out: grisea.convert(s, f"{out}.nii.gz")),
    "info": ("info SCAN", lambda scan, _: grisea.info(scan)),
}


def call_seconds(call, scan):
    with TemporaryDirectory() as work:
        start = time.perf_counter()
        if hasattr(result := call(scan, Path(work, "out")), "files"):
            grisea.save(result, Path(work, "out"))
        return time.perf_counter() - start


def cell(words, call, scan):
    try:
        warm = call_seconds(call, scan)
    except grisea.InputError:
        return "refused"
    with TemporaryDirectory() as work:
        filled = [w.replace("SCAN", str(scan)).replace("OUT", f"{work}/out") for w in words.split()]
        return f"{cost(GRISEA, *filled)[0]:.1f} / {warm:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("thick", type=Path)
    parser.add_argument("head", type=Path)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    options = parser.parse_args()
    with TemporaryDirectory() as work:
        one, fine = Path(work, "slice.nii.gz"), Path(work, "fine.nii.gz")
        cost(sys.executable, "-c", MIDDLE_SLICE, options.head, one)
        cost(sys.executable, "-c", HALVE_VOXELS, options.head, fine)
        print("| Command | Slice | Thick slices | 1 mm | 0.5 mm |\n|---|---|---|---|---|")
        for name in options.only:
            words, call = JOBS[name]
            call_seconds(call, options.thick)  # imports, and loads the kernels
            cells = [cell(words, call, scan) for scan in (one, options.thick, options.head, fine)]
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
