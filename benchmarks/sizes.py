"""Time each single-scan command and its library call, from one slice to a 0.5 mm head.

    python benchmarks/sizes.py THICK_T1 T1 [--only JOB...] [--peer-python PYTHON]

Both are whole heads, T1 at about 1 mm. The slice and the 0.5 mm head are made from T1. A cell has
the seconds of the command as a process, and of the call with its saving in a warm process. Where
peers.py has the job, a second row has the peer's process, and how many times longer that takes.
A * marks the ANTs pipeline with a threshold in place of brainextractor, which failed.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import GRISEA, HALVE_VOXELS, PEERS, cost

import grisea

MIDDLE_SLICE = """
import sys, nibabel
head = nibabel.as_closest_canonical(nibabel.load(sys.argv[1]))
level = int(0.6 * head.shape[2])
plane = head.slicer[:, :, level : level + 1]
nibabel.save(nibabel.Nifti1Image(plane.get_fdata(dtype="f")[..., 0], plane.affine), sys.argv[2])
"""
# The scan's voxels, turned by 5 degrees and moved by 3 mm within its own grid.
MOVE = """
import sys, nibabel, scipy.ndimage as n
scan = nibabel.load(sys.argv[1])
turned = n.rotate(scan.get_fdata(dtype="f"), 5, reshape=False, order=1)
steps = [3 / side for side in scan.header.get_zooms()]
nibabel.save(nibabel.Nifti1Image(n.shift(turned, steps, order=1), scan.affine), sys.argv[2])
"""
WITH_PEER = ("tissue", "strip", "register", "denoise", "cluster")
# The words of each command, with SCAN, MOVED and OUT to fill in, and its call.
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
    "register": ("register SCAN MOVED -o OUT", lambda s, _: grisea.register(s, moved(s))),
    "fast": ("fast -o OUT SCAN", lambda scan, out: grisea.fast(scan, output=out)),
    "bet": ("bet SCAN OUT", grisea.bet),
    "denoise": ("denoise SCAN -o OUT", lambda scan, _: grisea.denoise(scan)),
    "enhance": ("enhance SCAN -o OUT", lambda scan, _: grisea.enhance(scan)),
    "cluster": ("cluster SCAN -k 4 -o OUT", lambda scan, _: grisea.cluster_images(scan, k=4)),
    "convert": ("convert SCAN -o OUT.nii.gz", lambda s, out: grisea.convert(s, f"{out}.nii.gz")),
    "info": ("info SCAN", lambda scan, _: grisea.info(scan)),
}


def moved(scan):
    return scan.with_name(f"moved-{scan.name}")


def call_seconds(call, scan):
    with TemporaryDirectory() as work:
        start = time.perf_counter()
        if hasattr(result := call(scan, Path(work, "out")), "files"):
            grisea.save(result, Path(work, "out"))
        return time.perf_counter() - start


def seconds(words, call, scan):
    """Of the command and of the call, or None if the scan is refused."""
    try:
        warm = call_seconds(call, scan)
    except grisea.InputError:
        return None
    with TemporaryDirectory() as work:
        paths = {"SCAN": scan, "MOVED": moved(scan)}
        filled = [paths.get(word, word.replace("OUT", f"{work}/out")) for word in words.split()]
        return cost(GRISEA, *filled)[0], warm


def peer_cell(python, job, scan, ours):
    with TemporaryDirectory() as work:
        try:
            theirs = cost(python, PEERS, job, work, scan, *[moved(scan)] * (job == "register"))[0]
        except SystemExit:
            return peer_cell(python, "unstripped", scan, ours) + "*" if job == "tissue" else "fails"
    return f"{theirs:.1f} ({theirs / ours:.1f}x)"


def prepare(work, thick, head):
    scans = [work / f"{name}.nii.gz" for name in ("slice", "thick", "head", "fine")]
    cost(sys.executable, "-c", MIDDLE_SLICE, head, scans[0])
    grisea.convert(thick, scans[1])
    grisea.convert(head, scans[2])
    cost(sys.executable, "-c", HALVE_VOXELS, head, scans[3])
    for scan in scans:
        cost(sys.executable, "-c", MOVE, scan, moved(scan))
    return scans


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("thick", type=Path)
    parser.add_argument("head", type=Path)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--peer-python")
    options = parser.parse_args()
    with TemporaryDirectory() as work:
        scans = prepare(Path(work), options.thick, options.head)
        print("| Command | Slice | Thick slices | 1 mm | 0.5 mm |\n|---|---|---|---|---|")
        for name in options.only:
            words, call = JOBS[name]
            call_seconds(call, scans[1])  # imports, and loads the kernels
            times = [seconds(words, call, scan) for scan in scans]
            cells = ["{:.1f} / {:.2f}".format(*pair) if pair else "refused" for pair in times]
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
            if options.peer_python and name in WITH_PEER:
                pairs = zip(scans, times, strict=True)
                cells = [peer_cell(options.peer_python, name, s, ours[0]) for s, ours in pairs]
                print(f"| Peer | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
