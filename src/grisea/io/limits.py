"""How much an input may claim to hold. Each limit is checked before memory or disk is taken."""

from collections.abc import Sequence
from math import prod

from grisea.errors import InputError

MAX_VOXELS = 2**30  # 1024 x 1024 x 1024: a whole head at 0.25 mm
MAX_ARCHIVE_FILES = 100_000
MAX_UNPACKED_BYTES = 2**33
MAX_PACKING = 100  # scans pack about 3 to 1, and decompression bombs 1000 to 1
ALWAYS_UNPACKED_BYTES = 2**28  # so little does no harm, however tightly it is packed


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


def check_archive(files: int, unpacked_bytes: int, packed_bytes: int, name: str) -> None:
    allowed = min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING * packed_bytes))
    if files > MAX_ARCHIVE_FILES or unpacked_bytes > allowed:
        raise InputError(
            f"{name} claims {unpacked_bytes:,} bytes in {files:,} files, and the limit for it is "
            f"{allowed:,} bytes in {MAX_ARCHIVE_FILES:,} files. "
            "If you trust it, unpack it and give the folder."
        )
