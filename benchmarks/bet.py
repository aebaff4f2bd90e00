"""Time grisea's BET beside brainextractor, from an image in memory to its mask.

python benchmarks/bet.py HEAD.nii.gz
"""

import argparse
import contextlib
import io
import time

import nibabel as nib
import numpy as np

from grisea.brain.stripping.bet import bet
from grisea.image import Image
from grisea.measure import overlap


def brainextractor(image, **options):
    from brainextractor import BrainExtractor

    with contextlib.redirect_stdout(io.StringIO()):
        extractor = BrainExtractor(img=nib.Nifti1Image(image.data, image.affine))
        extractor.run(**options)
        return extractor.compute_mask() > 0


def timed(strip, image):
    start = time.perf_counter()
    return strip(image), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("head")
    scan = nib.as_closest_canonical(nib.load(parser.parse_args().head))
    image = Image(np.ascontiguousarray(scan.get_fdata(), np.float32), scan.affine)
    bet(image)  # compile both
    brainextractor(image, iterations=1)
    mask, ours_s = min((timed(bet, image) for _ in range(3)), key=lambda run: run[1])
    theirs, theirs_s = timed(brainextractor, image)
    print(f"grisea {ours_s:.2f} s, brainextractor {theirs_s:.2f} s: {theirs_s / ours_s:.1f}x")
    print(f"Dice between their masks {overlap(mask, theirs).dice:.3f}")


if __name__ == "__main__":
    main()
