"""The classical steps by name, each bound to its options."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grisea import cluster
from grisea.api.choice import bound, check_choice
from grisea.brain.stripping.bet import bet
from grisea.brain.stripping.grow import grow
from grisea.brain.stripping.morphology import morphology
from grisea.filters import classical, enhance
from grisea.filters.denoise import denoise, noise_level
from grisea.image import Image
from grisea.io.extras import require

NOISE_VOXELS = 100_000  # enough to measure the noise to under 1 %


def _nonlocal_means(image: Image, noise_sd: float | None = None) -> Image:
    """The default model's denoising, with the noise measured where the head is."""
    if noise_sd is None:
        head = np.flatnonzero(image.data > image.data.mean())
        noise_sd = noise_level(image, head[:: 1 + len(head) // NOISE_VOXELS])
    return denoise(image, classical.checked_noise(noise_sd))


STEPS: dict[str, dict[str, Any]] = {
    "denoise": {
        "model": _nonlocal_means,
        "wavelet": classical.wavelet,
        "gaussian": classical.gaussian,
        "both": classical.wavelet_then_gaussian,
    },
    "enhance": {
        "window": enhance.window,
        "stretch": enhance.stretch,
        "equalize": enhance.equalize,
        "clahe": enhance.clahe,
    },
    "strip": {"morphology": morphology, "bet": bet, "grow": grow},
    "cluster": {
        "kmeans": cluster.kmeans,
        "gmm": cluster.gmm,
        "mvq": cluster.mvq,
        "meanshift": cluster.meanshift,
        "fcm": cluster.fcm,
    },
}
# The libraries of the `filters` extra that a method needs.
NEEDS = {"wavelet": ("pywt", "skimage"), "both": ("pywt", "skimage"), "clahe": ("skimage",)}


def step(kind: str, method: str, option: str = "method", **options: Any) -> Callable[..., Any]:
    """`option` is what the user chose the method with."""
    check_choice(option, method, STEPS[kind])
    for module in NEEDS.get(method, ()):
        require(module, "filters", f"--{option} {method}")
    return bound(method, STEPS[kind][method], options)
