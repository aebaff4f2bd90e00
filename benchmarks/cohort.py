"""Time a cohort against the single command, kill it, and sum up 5,000 rows.

    python benchmarks/cohort.py [T1.nii.gz ...] [--only timing survival group]

The participants are copies of the given scans, or of heads simulated at --voxel-mm. With 1 mm
scans, `--only timing` takes about two minutes and everything about ten. Linux only.
"""

import argparse
import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np

from grisea.brain.phantom import simulate
from grisea.cohort.changes import fingerprint
from grisea.cohort.layout import Place, create
from grisea.cohort.review import list_scans

GRISEA = Path(sys.executable).with_name("grisea")
TIMED, SINGLE_RUNS, ROWS = 16, 4, 5000


def simulated(folder, voxel_mm):
    phantom = simulate(voxel_mm)
    for noise in (0.02, 0.03, 0.04, 0.05):
        image = nib.Nifti1Image(phantom.scan("t1", noise).data, phantom.affine)
        image.to_filename(path := folder / f"{noise}.nii.gz")
        yield path


def study(root, scans, count, broken=()):
    for number in range(count):
        path = root / f"sub-{number}/anat/sub-{number}_T1w.nii.gz"
        path.parent.mkdir(parents=True)
        content = scans[number % len(scans)].read_bytes()
        path.write_bytes(content[: len(content) // 2] if number in broken else content)
    return root


def seconds(*words):
    start = time.perf_counter()
    subprocess.run([GRISEA, *words], capture_output=True, check=True)
    return time.perf_counter() - start


def timing(folder, scans, _):
    scans = scans[:SINGLE_RUNS]
    raw = study(folder / "raw", scans, TIMED)
    used = [scans[number % len(scans)] for number in range(SINGLE_RUNS)]
    per_scan = {}
    for cores in ("1", "2"):
        single = ("--threads", cores, "-o", folder / "single")
        alone = mean(seconds("tissue", "--t1", scan, *single) for scan in used)
        each = seconds("run", raw, folder / cores, "participant", "--nprocs", cores) / TIMED
        print(f"{cores} core(s): {each:.2f} s a scan, {alone:.2f} s alone: {each / alone:.2f}x")
        per_scan[cores] = each
    print(f"Two workers against one: {per_scan['1'] / per_scan['2']:.2f}x")


def watched(raw, out, kills=None):
    """Run a cohort, calling kills[n](pid) after its nth scan. Peak MB, and the scans done."""
    words = GRISEA, "run", raw, out, "participant"
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    peaks, done = {"coordinator": 0, "worker": 0}, 0
    with subprocess.Popen(words, process_group=0, **pipes) as run:
        for line in run.stderr:
            with suppress(OSError, TypeError):  # one of them has just ended
                for pid in [run.pid, *workers_of(run.pid)]:
                    status = Path(f"/proc/{pid}/status").read_text()
                    kind = "coordinator" if pid == run.pid else "worker"
                    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024
                    peaks[kind] = max(peaks[kind], peak)
            if line.endswith(": done\n") and (done := done + 1) in (kills or {}):
                time.sleep(0.3)
                kills[done](run.pid)
    return peaks, done


def workers_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def kill_a_worker(pid):
    os.kill(workers_of(pid)[0], signal.SIGKILL)


def hashes(raw, out):
    """Of every file but the provenance, which holds times."""
    seconds("run", raw, out, "group")
    files = (p for p in out.rglob("*") if p.is_file() and not p.name.endswith("provenance.json"))
    return {p.relative_to(out): hashlib.sha256(p.read_bytes()).digest() for p in files}


def survival(folder, scans, count):
    raw = study(folder / "raw", scans, count, broken=range(7, count, 30))
    few, _ = watched(study(folder / "few", scans, 10), folder / "few-out")
    many, good = watched(raw, folder / "clean")
    print(f"Peak MB: {few} for 10 participants, {many} for {count}")
    first = {count // 6: kill_a_worker, count // 3: lambda pid: os.kill(pid, signal.SIGKILL)}
    second = {count // 3: lambda pid: os.killpg(pid, signal.SIGKILL)}
    done = [watched(raw, folder / "killed", kills)[1] for kills in (first, second, None)]
    clean, killed = hashes(raw, folder / "clean"), hashes(raw, folder / "killed")
    different = sorted({str(name) for name, _ in clean.items() ^ killed.items()})
    print(f"Killed twice: {done} of {good} scans done; of {len(clean)} files differ: {different}")


def group(folder, scans, _):
    """One real result's record, with made-up volumes, for two sessions of each person."""
    seconds("run", study(folder / "one", scans, 1), folder / "one-out", "participant")
    record = list_scans(folder / "one-out")[0].provenance
    volumes, random = dict(record["cohort"]["volumes"]), np.random.default_rng(0)
    raw, out, people = folder / "raw", folder / "out", ["participant_id\tage"]
    create(out, "tissue")
    for person in range(ROWS // 2):
        people.append(f"sub-{person}\t{(age := random.uniform(45, 90)):.1f}")
        size = 1 - 0.003 * (age - 60) + 0.03 * random.standard_t(8)
        for session in "12":
            entities = {"sub": str(person), "ses": session}
            scan, place = Place(raw, entities).path("T1w.nii.gz"), Place(out, entities)
            scan.parent.mkdir(parents=True)
            scan.write_text("never read as an image")
            sizes = {name: v and v * random.normal(size, 0.004) for name, v in volumes.items()}
            files = {name: place.path(name).name for name in record["cohort"]["files"]}
            record["cohort"] |= {
                "volumes": sizes,
                "files": files,
                "inputs": {"t1": fingerprint(scan)},
            }
            place.write("provenance.json", record)
    (raw / "participants.tsv").write_text("\n".join(people))
    took, page = seconds("run", raw, out, "group"), out / "group_report.html"
    print(f"Group, {ROWS} rows: {took:.1f} s, and a report of {page.stat().st_size / 1e6:.1f} MB")


def main():
    parts = {"timing": timing, "survival": survival, "group": group}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scans", type=Path, nargs="*")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--participants", type=int, default=100)
    parser.add_argument("--voxel-mm", type=float, default=1.0)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        scans = options.scans or list(simulated(folder, options.voxel_mm))
        seconds("tissue", "--t1", scans[0], "-o", folder / "compiled")
        for part in options.only:
            parts[part](folder / part, scans, options.participants)
            shutil.rmtree(folder / part)


if __name__ == "__main__":
    main()
