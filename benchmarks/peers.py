"""The peers' pipelines, each as a whole process that reads its scans and writes its results.

    PEER_PYTHON benchmarks/peers.py JOB OUT SCAN...

JOB is tissue, unstripped, stripped, strip, register, denoise or cluster.
It needs antspyx, brainextractor, picsl-greedy, dipy and faiss-cpu, and not grisea.
A slice is a 2-D NIfTI file.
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
    field = f"[0.1,{'x'.join('1' * first.dimension)}]"
    fit = ants.atropos(channels if others else channels[0], region, m=field, c="[5,0]")
    for index, image in enumerate([fit["segmentation"], *fit["probabilityimages"]]):
        ants.image_write(image, str(out / f"{index}.nii.gz"))


def save(data, like, path):
    nib.save(nib.Nifti1Image(data, like.affine), path)


def tissue(out, scan, paths):
    atropos(out, paths, brain_mask(paths[0]))


def unstripped(out, scan, paths):
    """With a threshold for the mask, where brainextractor cannot make one."""
    data = scan.get_fdata(dtype=np.float32)
    atropos(out, paths, data > data.mean())


def stripped(out, scan, paths):
    atropos(out, paths, scan.get_fdata(dtype=np.float32) > 0)


def strip(out, scan, paths):
    save(brain_mask(paths[0]).astype(np.uint8), scan, out / "mask.nii.gz")


def register(out, scan, paths):
    from picsl_greedy import Greedy2D, Greedy3D

    options = "-a -dof 6 -m NMI -n 100x50x10 -ia-image-centers"
    greedy = Greedy2D() if scan.ndim == 2 else Greedy3D()
    greedy.execute(f"{options} -i {paths[0]} {paths[1]} -o {out / 'rigid.mat'}")


def denoise(out, scan, paths):
    """Non-local means with grisea's patch and reach."""
    from dipy.denoise.nlmeans import nlmeans
    from dipy.denoise.noise_estimate import estimate_sigma

    data = np.atleast_3d(scan.get_fdata(dtype=np.float32))
    clean = nlmeans(data, float(estimate_sigma(data)[0]), patch_radius=1, block_radius=2)
    save(clean.astype(np.float32), scan, out / "denoised.nii.gz")


def cluster(out, scan, paths):
    import faiss

    points = np.ascontiguousarray(scan.get_fdata(dtype=np.float32)).reshape(-1, 1)
    kmeans = faiss.Kmeans(1, 4)
    kmeans.train(points)
    labels = kmeans.assign(points)[1].astype(np.uint8)
    save(labels.reshape(scan.shape), scan, out / "labels.nii.gz")


def main(job, out, *paths):
    Path(out).mkdir(parents=True, exist_ok=True)
    jobs = tissue, unstripped, stripped, strip, register, denoise, cluster
    {one.__name__: one for one in jobs}[job](Path(out), nib.load(paths[0]), paths)


if __name__ == "__main__":
    main(*sys.argv[1:])
