"""Running any `Method` but the plain default on a head."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from grisea.api.choice import MODEL
from grisea.api.inputs import Inputs
from grisea.api.method import OPTIONS, Method
from grisea.api.model import segment_by_model
from grisea.api.run import Progress
from grisea.api.steps import step
from grisea.brain.classical.brain import Brain
from grisea.brain.classical.locate import locate
from grisea.brain.classical.tissue import Plan, segment
from grisea.brain.segmentation import FUSED, Segmentation
from grisea.errors import InputError, Notice
from grisea.image import Image
from grisea.model.template import Template

CSF_CLUSTERS = {"kmeans": 1, "gmm": 2, "mvq": 1, "meanshift": None, "fcm": 1}


def segment_by(
    method: Method, inputs: Inputs, progress: Progress, atlas: Template | None = None
) -> Segmentation:
    if method.name == MODEL:
        return _by_model(method, inputs, progress, atlas)
    brain = find_brain(method, inputs, progress)
    progress("Clustering")
    return by_clustering(method, brain)


def preparation(method: Method) -> dict[str, Callable[..., Any]]:
    """The steps that a method asks for, or InputError if one is unknown or not installed."""
    asked = {"denoise": method.denoise, "enhance": method.enhance, "strip": method.strip}
    return {kind: step(kind, name, kind) for kind, name in asked.items() if name is not None}


def find_brain(method: Method, inputs: Inputs, progress: Progress) -> Brain:
    steps = preparation(method)
    images = _denoised(method, inputs, progress)
    progress("Finding the brain")
    masks = inputs.mask, inputs.exclude
    brain = locate(images, inputs.first.oriented, *masks, steps.get("strip"), method.bias_correct)
    return brain.filtered(steps["enhance"]) if method.enhance else brain


def by_clustering(method: Method, brain: Brain) -> Segmentation:
    own = {key: getattr(method, key) for key in ("restarts", "seed", "bandwidth", "fuzziness")}
    plan = Plan(
        step("cluster", method.name, **own),
        CSF_CLUSTERS[method.name],
        started="starts" in OPTIONS[method.name] and method.restarts is None,
        starts=method.starts or {},
        background=method.as_published and method.name != "gmm",  # the paper's EM has none
        per_slice=method.per_slice,
    )
    return segment(_fused(brain) if method.as_published and method.name == "mvq" else brain, plan)


def _fused(brain: Brain) -> Brain:
    images = {name: image for name, image in brain.images.items() if name in FUSED} or brain.images
    if set(images) == set(FUSED):
        return replace(brain, images=images)
    message = f"MVQ was published on T2*, FLAIR and T1. Here it ran on {', '.join(images)}."
    return replace(brain, images=images, warnings=(*brain.warnings, Notice("not-fused", message)))


def _denoised(method: Method, inputs: Inputs, progress: Progress) -> dict[str, Image]:
    """Zeros stay zero, so that a stripped scan is still seen to be one."""
    if method.strip and inputs.mask is not None:
        raise InputError("Give either --mask or --strip, not both.")
    if not method.denoise:
        return inputs.images
    progress("Denoising")
    denoise = preparation(method)["denoise"]
    return {
        name: replace(image, data=denoise(image).data * (image.data != 0))
        for name, image in inputs.images.items()
    }


def _by_model(
    method: Method, inputs: Inputs, progress: Progress, atlas: Template | None
) -> Segmentation:
    steps, oriented = preparation(method), inputs.first.oriented
    images, mask = _denoised(method, inputs, progress), inputs.mask
    warnings: tuple[Notice, ...] = ()
    if method.strip:
        progress("Finding the brain")
        brain = locate(dict([*images.items()][:1]), oriented, stripper=steps["strip"])
        mask, warnings = Image(brain.mask, brain.grid.affine), brain.warnings
    prepared = replace(inputs, images=images, mask=mask)
    found = segment_by_model(prepared, progress, atlas, steps.get("enhance"))
    return replace(found, warnings=(*warnings, *found.warnings))
