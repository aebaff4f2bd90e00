"""Time grisea's commands as whole processes, with the peers beside them.

    python benchmarks/commands.py HEAD_FOLDER STRIPPED_T1 [--peer-python PYTHON]

HEAD_FOLDER holds one whole head as T1, T2, T2star and FLAIR.nii.gz, the T1 at about 1 mm.
grisea's time is the median of five runs; each peer runs once (see peers.py). Linux only.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

GRISEA = Path(sys.executable).with_name("grisea")
PEERS = Path(__file__).with_name("peers.py")
# In a process of its own, because a child's peak memory starts from its parent's.
HALVE_VOXELS = """
import sys, nibabel, nibabel.processing as p
nibabel.save(p.resample_to_output(nibabel.load(sys.argv[1]), 0.5, order=1), sys.argv[2])
"""


def cost(*words, **environment):
    """Seconds and peak MB."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(words, stdout=quiet, stderr=quiet, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, words))}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def typical(*words):
    return tuple(map(median, zip(*(cost(GRISEA, *words) for _ in range(5)), strict=True)))


def row(name, ours, theirs=None):
    peer = (
        f"{theirs[0]:.1f} s, {theirs[1]:.0f} MB | {theirs[0] / ours[0]:.1f}x" if theirs else " | "
    )
    print(f"| {name} | {ours[0]:.2f} s, {ours[1]:.0f} MB | {peer} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("head", type=Path)
    parser.add_argument("stripped", type=Path)
    parser.add_argument("--peer-python")
    options = parser.parse_args()
    scans = {name: options.head / f"{name}.nii.gz" for name in ("T1", "T2", "T2star", "FLAIR")}
    t1, t2 = scans["T1"], scans["T2"]
    every = [word for name, path in scans.items() for word in (f"--{name.lower()}", path)]
    jobs = {
        "Whole-head T1": (["tissue", "--t1", t1], "tissue", [t1]),
        "Stripped T1": (["tissue", "--t1", options.stripped], "stripped", [options.stripped]),
        "Four unaligned sequences": (["tissue", *every], "tissue", scans.values()),
        "`register`": (["register", t1, t2], "register", [t1, t2]),
        "`strip`": (["strip", t1], "strip", [t1]),
    }
    with TemporaryDirectory() as work:
        out, fine = ("-o", Path(work, "out")), Path(work, "fine.nii.gz")
        print("| Work | grisea | Peer | Ratio |\n|---|---|---|---|")
        for name, (words, job, paths) in jobs.items():
            peer = options.peer_python and cost(options.peer_python, PEERS, job, work, *paths)
            row(name, typical(*words, "-o", Path(work, words[0])), peer)
        cost(sys.executable, "-c", HALVE_VOXELS, t1, fine)
        row("Whole-head T1 at 0.5 mm", typical("tissue", "--t1", fine, *out))
        row("Whole-head T1, one thread", typical("tissue", "--t1", t1, "--threads", "1", *out))
        row("The first run", cost(GRISEA, "tissue", "--t1", t1, *out, NUMBA_CACHE_DIR=work))
        row("`--help`", typical("--help"))


if __name__ == "__main__":
    main()
