"""Repeat both papers' studies, and print the tables of docs/studies.md.

    python benchmarks/studies.py DATA SIMULATED OUT [--only multispectral stripping]

DATA holds the public scans (miccai2012, brainweb_5mm, colin27). SIMULATED holds a folder for each
simulated head, with T1, T2, T2star, FLAIR, labels and mask .nii.gz. The reports go to OUT.
"""

import argparse
from pathlib import Path

import nibabel as nib
import numpy as np

import grisea
from grisea.io.table import write_tsv

CODES = {"CSF": 1, "GM": 2, "WM": 3}
NAMES = {"t1": "T1", "t2": "T2", "t2star": "T2star", "flair": "FLAIR", "pd": "PD"}
NAMES |= {"mask": "mask", "reference": "labels"}
# Where slices are cut, as shares of the brain's extent: off the midline, through the ventricles.
PLANES = {"sagittal": (0, 0.6), "coronal": (1, 0.5), "axial": (2, 0.58)}


def subject(folder, *keys):
    files = {key: folder / f"{NAMES[key]}.nii.gz" for key in (*keys, "reference")}
    return {"subject": folder.name, **files}


def slices(folder, key, planes, out):
    """Rows for single slices of one scan, whose reference is the volume's."""
    row = subject(folder, key)
    scan = nib.as_closest_canonical(nib.load(row[key]))
    labels = nib.as_closest_canonical(nib.load(row["reference"]))
    brain = np.argwhere(np.isin(labels.dataobj, (2, 3)))
    for plane in planes:
        axis, share = PLANES[plane]
        index = int(brain[:, axis].min() + share * np.ptp(brain[:, axis]))
        name = f"{folder.name}-{key}-{plane}"
        scan.slicer[(*[slice(None)] * axis, slice(index, index + 1))].to_filename(
            out / f"{name}.nii"
        )
        yield row | {"subject": name, key: f"{name}.nii"}


def cohorts(data, simulated, out):
    heads, thick = sorted(simulated.iterdir()), data / "brainweb_5mm/ms_mild"
    whole = [*heads, data / "colin27/colin"]
    four = [subject(head, "t1", "t2", "t2star", "flair", "mask") for head in heads]
    real = [subject(each, "t1") for each in sorted((data / "miccai2012").iterdir())]
    t1 = [row for head in whole for row in slices(head, "t1", PLANES, out)]
    others = [row for key in ("t2", "pd") for row in slices(thick, key, ["axial"], out)]
    return {
        ("multispectral", "simulated"): four,
        ("multispectral", "real-t1"): real,
        ("stripping", "t1-slices"): t1,
        ("stripping", "t2-pd-slices"): others,
        ("stripping", "t1-volumes"): [subject(head, "t1") for head in whole],
    }


def table(result, columns):
    lines = {(row["method"], row["class"], row["measure"]): row for row in result.summary}

    def cell(method, tissue, measure):
        line = lines[method, tissue, measure]
        digits = 3 if measure == "dice" else 1
        spread = f" ± {line['half_width']:.{digits}f}" if line["count"] > 3 else ""
        return f"{line['mean']:.{digits}f}{spread}"

    print("| Method | Mean Dice |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 2) + "|")
    for row in result.ranking:
        cells = [cell(row["method"], *key) for key in columns.values()]
        print(f"| `{row['method']}` | {row['mean_dice']:.3f} |", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "simulated", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", default=["multispectral", "stripping"])
    arguments = parser.parse_args()
    out = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    for (study, name), rows in cohorts(arguments.data, arguments.simulated, out).items():
        if study not in arguments.only:
            continue
        # The manual labels of the real scans leave out the CSF around the cortex.
        codes = {tissue: CODES[tissue] for tissue in list(CODES)[name == "real-t1" :]}
        write_tsv(out / f"{name}.tsv", rows)
        result = grisea.compare(out / f"{name}.tsv", study=study, reference_codes=codes)
        grisea.save(result, out / name)
        columns = {tissue: (tissue, "dice") for tissue in codes}
        if study == "stripping":
            columns["% of image"] = None, "percent_of_image"
            columns["% of head"] = None, "percent_of_head"
            columns["PSNR (dB)"] = None, "psnr_db"
        print(f"\n{study}: {name}, {len(rows)} subjects\n")
        table(result, columns)


if __name__ == "__main__":
    main()
