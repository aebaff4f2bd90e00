"""How much an input may claim to hold. Each limit is checked before memory or disk is taken."""

from collections.abc import Sequence
from math import prod

from grisea.errors import InputError

MAX_VOXELS = 2**30  # 1024 x 1024 x 1024: a whole head at 0.25 mm


def describe_shape(shape: Sequence[int]) -> str:
    return " x ".join(str(side) for side in shape)


def check_shape(shape: Sequence[int], name: str) -> None:
    if not shape or min(shape) < 1:
        raise InputError(
            f"{name} holds no voxels: its shape is {describe_shape(shape)}. Export the scan again."
        )
    if prod(map(int, shape)) > MAX_VOXELS:
        raise InputError(
            f"{name} claims {describe_shape(shape)} voxels, and the limit is {MAX_VOXELS:,}. "
            "Crop or downsample it, or export it again if its header is damaged."
        )
