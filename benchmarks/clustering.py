"""Time grisea.cluster beside faiss, scikit-learn and scikit-fuzzy, call against call.

    python benchmarks/clustering.py FOLDER [--only kmeans mvq gmm fcm meanshift]

FOLDER holds T1, T1c, T2 and FLAIR .nii.gz of one skull-stripped brain, on one grid. Every call
fits four clusters and labels every voxel. Each peer is tried at rising effort, and is timed at
the first that comes within 0.1 % of the best objective (0.001 nats per voxel for EM).
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy.spatial.distance import cdist

from grisea import cluster

K = 4
SEQUENCES = ("T1", "T1c", "T2", "FLAIR")
CLOSE = 1e-3


def brain_voxels(folder, count):
    """`count` rows, the brain's voxels repeated if need be, each column scaled to unit spread."""
    scans = np.stack([nib.load(folder / f"{name}.nii.gz").get_fdata() for name in SEQUENCES], -1)
    voxels = scans[scans[..., 0] > 0]
    # Dithering makes every row distinct, as bias correction does: the hard case for a histogram.
    voxels = np.resize(voxels, (count, len(SEQUENCES)))
    voxels += np.random.default_rng(0).uniform(-0.5, 0.5, voxels.shape)
    return np.float32(voxels / voxels.std(axis=0))


def timed(call, budget_s=2.0):
    """The result and the least time of up to 9 calls."""
    times = []
    while len(times) < 9 and sum(times) < budget_s:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return result, min(times)


# A peer returns a function that gives its loss, so that scoring is not timed.
def kmeans_loss(points, centers):
    return np.log(cdist(points, centers, "sqeuclidean").min(axis=1).mean())


def faiss_kmeans(points, per_cluster, restarts):
    import faiss

    model = faiss.Kmeans(points.shape[1], K, max_points_per_centroid=per_cluster, nredo=restarts)
    model.train(points)
    model.index.search(points, 1)
    return lambda: kmeans_loss(points, model.centroids)


def sklearn_kmeans(points, tol, restarts):
    from sklearn.cluster import KMeans

    model = KMeans(K, tol=tol, n_init=restarts, random_state=0).fit(points)
    return lambda: kmeans_loss(points, model.cluster_centers_)


def sklearn_gmm(points, tol):
    from sklearn.mixture import GaussianMixture

    model = GaussianMixture(K, tol=tol, max_iter=1000, random_state=0)
    model.fit_predict(points)
    return lambda: -model.score(np.float64(points))


def skfuzzy_fcm(points, iterations):
    from skfuzzy.cluster import cmeans

    _, memberships, _, _, history, *_ = cmeans(points.T, K, 2, 0, iterations, seed=0)
    memberships.argmax(axis=0)
    return lambda: np.log(history[-1] / len(points))


def sklearn_meanshift(points, bandwidth):
    from sklearn.cluster import MeanShift

    # Its kernel is flat: a ball of this radius has the Gaussian's variance.
    radius = bandwidth * np.sqrt(points.shape[1] + 2)
    MeanShift(bandwidth=radius, bin_seeding=True, min_bin_freq=len(points) // 1000).fit(points)


PEERS = {
    "kmeans": {
        faiss_kmeans: [(256, 1), (1024, 1), (4096, 1), (4096, 4), (16384, 1), (16384, 4)],
        sklearn_kmeans: [(1e-3, 1), (1e-4, 1), (1e-5, 1), (1e-4, 4)],
    },
    "gmm": {sklearn_gmm: [(1e-3,), (1e-4,), (1e-5,)]},
    "fcm": {skfuzzy_fcm: [(10,), (15,), (22,), (33,), (50,), (75,), (110,)]},
    "mvq": {},
}


def report(name, seconds, ours_s, note=""):
    print(f"  {name:<18}{seconds:9.3f} s{seconds / ours_s:9.1f}x  {note}", flush=True)


def race(method, points):
    fit = partial(getattr(cluster, method), points, K)
    fit()  # compile
    result, ours_s = timed(fit)
    loss = (lambda r: r.objective) if method == "gmm" else (lambda r: np.log(r.objective))
    best = min(loss(result), loss(fit(sample_size=len(points))))
    report(f"grisea {method}", ours_s, ours_s, f"excess {loss(result) - best:+.3%}")
    for peer, efforts in PEERS[method].items():
        for effort in efforts:
            score, seconds = timed(partial(peer, points, *effort))
            if (excess := score() - best) < CLOSE:
                break
        report(peer.__name__, seconds, ours_s, f"excess {excess:+.3%} at {effort}")


def race_meanshift(points):
    bandwidth = cluster.meanshift(points).bandwidth
    result, ours_s = timed(lambda: cluster.meanshift(points, bandwidth=bandwidth))
    report("grisea meanshift", ours_s, ours_s, f"{len(result.centers)} modes at {bandwidth:.3f}")
    report("  with the search", timed(lambda: cluster.meanshift(points))[1], ours_s)
    report("sklearn_meanshift", timed(lambda: sklearn_meanshift(points, bandwidth))[1], ours_s)


def main():
    methods = [*PEERS, "meanshift"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=methods, default=methods)
    parser.add_argument("--voxels", type=int, default=2_000_000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    voxels = brain_voxels(arguments.folder, arguments.voxels)
    for columns in (1, len(SEQUENCES)):
        points = np.ascontiguousarray(voxels[:, :columns])
        print(f"{len(points):,} voxels x {columns}")
        for method in arguments.only:
            race_meanshift(points) if method == "meanshift" else race(method, points)


if __name__ == "__main__":
    main()
