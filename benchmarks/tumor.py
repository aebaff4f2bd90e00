"""Time each tumour method against `grisea tissue`, and on one slice.

    python benchmarks/tumor.py CASE_FOLDER WHOLE_HEAD_T1 PICTURE

CASE_FOLDER holds T1, T1c, T2 and FLAIR.nii.gz at 1 mm, and PICTURE is a contrast T1 slice.
Volumes are timed as whole processes, and the slice as a call, by the median of five. Linux only.
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat

from commands import typical

METHODS = ("model", "fcm-rules", "fcm-rules --per-slice", "kmeans")


def slice_seconds(picture, method):
    import grisea  # late, because a child's peak memory starts from its parent's

    call = partial(grisea.segment_tumor, t1c=picture, method=method.split()[0])
    call()
    return median(repeat(call, number=1, repeat=5))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("case", "head", "picture"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    scans = [f"--{n.lower()}={options.case / n}.nii.gz" for n in ("T1", "T1c", "T2", "FLAIR")]
    with TemporaryDirectory() as out:
        tissue, _ = typical("tissue", "--t1", options.head, "-o", f"{out}/tissue")
        costs = [typical("tumor", *scans, "--method", *m.split(), "-o", out) for m in METHODS]
    print(f"| Method | Four sequences | Times `tissue` ({tissue:.1f} s) | One slice |")
    print("|---|---|---|---|")
    for method, (seconds, mb) in zip(METHODS, costs, strict=True):
        cells = f"{seconds:.1f} s, {mb:.0f} MB | {seconds / tissue:.1f}"
        print(f"| `{method}` | {cells} | {slice_seconds(options.picture, method):.2f} s |")


if __name__ == "__main__":
    main()
