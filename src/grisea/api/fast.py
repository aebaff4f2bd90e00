"""Tissue maps with the options, file names and class order of FSL's FAST."""

from collections.abc import Iterator
from os import PathLike

import numpy as np

from grisea.align.resample import resample
from grisea.api.inputs import read_inputs
from grisea.api.model import segment_by_model
from grisea.api.run import running
from grisea.brain.segmentation import LESION_CODE, TISSUES, Segmentation
from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.fsl import checked_base, find_image, write_images

TYPES = {1: "t1", 2: "t2", 3: "pd"}
PURE = 0.95  # a voxel with this share of one tissue is not counted as mixed
ORDER = Notice(
    "class-order",
    "The classes are CSF, GM and WM, in that order. For such input, FSL's order can be another.",
)


def fast(
    *sources: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    image_type: int = 1,
    segments: bool = False,
    probabilities: bool = False,
    pve: bool = True,
    bias: bool = False,
    restored: bool = False,
    remove_bias: bool = True,
    threads: int | None = None,
) -> tuple[Notice, ...]:
    """Write `output`_seg and the other maps that are asked for. Returns the warnings.

    `sources` are one head's channels, and `output` is by default the last one's name.
    `image_type` is 1 for T1, 2 for T2 or 3 for PD, and counts only with one channel.
    """
    if image_type not in TYPES or not sources:
        raise InputError("Give at least one image, and for -t 1 (T1), 2 (T2) or 3 (PD).")
    paths = list(map(find_image, sources))
    base = checked_base(output or paths[-1])
    names = [f"channel {n}" for n in range(1, len(paths) + 1)] if paths[1:] else [TYPES[image_type]]
    with running("fast", threads, None) as run:
        inputs = read_inputs(run, dict(zip(names, paths, strict=True)))
        with run.naming_inputs():
            found = segment_by_model(inputs, run.step, unbiased=not remove_bias)
        classes = _class_maps(found, segments, probabilities, pve)
        maps = {ending: found.whole(array) for ending, array in classes}
        for number, (name, image) in enumerate(found.corrected.items(), 1):
            channel = f"_{number}" if paths[1:] else ""
            if restored:
                maps[f"_restore{channel}"] = image.data
            if bias:
                maps[f"_bias{channel}"] = resample(found.gains[name], image).data
        write_images(base, {ending: inputs.first.restore(data) for ending, data in maps.items()})
        return run.record({}, [*found.warnings, *[ORDER] * (names != ["t1"])])["warnings"]


def _class_maps(
    found: Segmentation, segments: bool, probabilities: bool, pve: bool
) -> Iterator[tuple[str, Array]]:
    """The fractions are in FAST's order already. Lesions count as white matter."""
    classes = np.zeros(256, np.uint8)
    classes[[code for code, _ in TISSUES.values()] + [LESION_CODE]] = 1, 2, 3, 3
    labels = classes[found.labels]
    yield "_seg", labels
    for index, shares in enumerate(found.fractions):
        if segments:
            yield f"_seg_{index}", labels == index + 1
        if probabilities:
            yield f"_prob_{index}", shares
        if pve:
            yield f"_pve_{index}", shares
    if pve:
        shares = found.fractions[:, found.mask]
        largest, types = np.zeros((2, *labels.shape), np.uint8)
        largest[found.mask] = 1 + shares.argmax(0)
        yield "_pveseg", largest
        # 3, 4 and 5 are the pairs that lack WM, GM and CSF.
        types[found.mask] = np.where(shares.max(0) >= PURE, shares.argmax(0), 5 - shares.argmin(0))
        yield "_mixeltype", types
