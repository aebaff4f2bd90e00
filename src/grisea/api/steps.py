"""The classical steps by name, each bound to its options."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from grisea.api.choice import bound, check_choice
from grisea.io.extras import require

# Where each is, under `grisea`. Only the one that is chosen is imported.
STEPS = {
    "denoise": {
        "model": "filters.denoise:nonlocal_means",
        "wavelet": "filters.classical:wavelet",
        "gaussian": "filters.classical:gaussian",
        "both": "filters.classical:wavelet_then_gaussian",
    },
    "enhance": {
        name: f"filters.enhance:{name}" for name in ("window", "stretch", "equalize", "clahe")
    },
    "strip": {name: f"brain.stripping.{name}:{name}" for name in ("morphology", "bet", "grow")},
    "cluster": {name: f"cluster:{name}" for name in ("kmeans", "gmm", "mvq", "meanshift", "fcm")},
}
# The libraries of the `filters` extra that a method needs.
NEEDS = {"wavelet": ("pywt", "skimage"), "both": ("pywt", "skimage"), "clahe": ("skimage",)}


def step(kind: str, method: str, option: str = "method", **options: Any) -> Callable[..., Any]:
    """`option` is what the user chose the method with."""
    check_choice(option, method, STEPS[kind])
    for module in NEEDS.get(method, ()):
        require(module, "filters", f"--{option} {method}")
    return bound(method, resolve_name(f"grisea.{STEPS[kind][method]}"), options)
