"""The peers' pipelines, each as a whole process that reads its scans and writes its results.

    PEER_PYTHON benchmarks/peers.py tissue|stripped|strip|register OUT SCAN...

It needs antspyx, brainextractor and picsl-greedy, and not grisea.
"""

import sys
from pathlib import Path

import nibabel as nib
import numpy as np


def brain_mask(path):
    from brainextractor import BrainExtractor

    extractor = BrainExtractor(img=nib.load(path))
    extractor.run()
    return extractor.compute_mask() > 0


def atropos(out, paths, mask):
    """Rigid registration, truncation of bright vessels, N4 and Atropos."""
    import ants

    first, *others = map(ants.image_read, paths)
    region = first.new_image_like(mask.astype(np.float32))
    channels = []
    for image in [first, *(ants.registration(first, o, "Rigid")["warpedmovout"] for o in others)]:
        values = image.numpy()
        capped = image.new_image_like(values.clip(max=np.percentile(values[mask], 99.5)))
        channels.append(ants.n4_bias_field_correction(capped, region))
    fit = ants.atropos(channels if others else channels[0], region, m="[0.1,1x1x1]", c="[5,0]")
    for index, image in enumerate([fit["segmentation"], *fit["probabilityimages"]]):
        ants.image_write(image, str(out / f"{index}.nii.gz"))


def main(job, out, *paths):
    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    if job == "tissue":
        atropos(out, paths, brain_mask(paths[0]))
    elif job == "stripped":
        atropos(out, paths, nib.load(paths[0]).get_fdata(dtype=np.float32) > 0)
    elif job == "strip":
        mask = brain_mask(paths[0]).astype(np.uint8)
        nib.save(nib.Nifti1Image(mask, nib.load(paths[0]).affine), out / "mask.nii.gz")
    else:
        from picsl_greedy import Greedy3D

        options = "-a -dof 6 -m NMI -n 100x50x10 -ia-image-centers"
        Greedy3D().execute(f"{options} -i {paths[0]} {paths[1]} -o {out / 'rigid.mat'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
