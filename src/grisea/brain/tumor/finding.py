"""What every tumour method gives."""

from dataclasses import dataclass, field
from typing import Any

from grisea.errors import Notice
from grisea.image import Array, Image

CORE, EDEMA, ENHANCING = 1, 2, 3  # a tumour that is not divided is all EDEMA


@dataclass(frozen=True, eq=False)
class Finding:
    """The arrays and images are on the whole grid of the first sequence."""

    labels: Array  # all 0 if there is no tumour
    tissue: Array  # the healthy rest, in BIDS codes; 0 in the tumour
    images: dict[str, Image]  # each sequence, aligned
    divided: bool  # the sequences could tell the core and its enhancing part from oedema
    midline: Array | None  # (a, b, c, d): world points with ax + by + cz + d > 0 are on the right
    warnings: tuple[Notice, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)  # for the provenance
