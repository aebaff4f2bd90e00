"""Score grisea's library calls on a folder of public reference scans.

    python benchmarks/accuracy DATA [SUITE...] [--method M] [--work FOLDER]

docs/performance.md describes DATA and the suites. A figure named after a tissue or a region is a
Dice coefficient, and one that ends in % is an error. Simulated heads are kept in --work.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import gettempdir

import cords
import disease
import tissues
from scoring import Bench

SUITES = tissues.SUITES | disease.SUITES | cords.SUITES


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("suites", nargs="*", help=f"Default: all of {', '.join(SUITES)}")
    parser.add_argument("--method", default="model", help="for tissue and tumour suites")
    parser.add_argument("--work", type=Path, default=Path(gettempdir(), "grisea-accuracy"))
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    bench = Bench(options.data, options.work, options.method)
    for suite in options.suites or SUITES:
        columns = defaultdict(list)
        for case, figures in SUITES[suite](bench):
            print(f"  {case:<28}", *(f"{k}={v:.4g}" for k, v in figures.items()), flush=True)
            for key, value in figures.items():
                columns[key].append(value)
        print(f"{suite}:", *(f"{key}={fmean(values):.4g}" for key, values in columns.items()))


main()
