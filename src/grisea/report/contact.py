"""Many pictures at a glance, each with its tumour outlined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any
from unicodedata import normalize

import numpy as np
from PIL import Image as Picture
from PIL import ImageColor, ImageDraw

from grisea.brain.tumor.finding import Finding
from grisea.brain.tumor.sequences import sequence_for
from grisea.report.page import render
from grisea.report.slices import data_url, outline
from grisea.report.tumor import regions_of, view_of
from grisea.report.views import as_bytes

TILE, CAPTION = 220, 38  # pixels
COLUMNS, PER_SHEET = 6, 60
NAME_LETTERS = 30  # fit under a tile


@dataclass(frozen=True)
class Thumbnail:
    name: str
    caption: str
    jpeg: bytes | None  # None if the picture could not be used


def thumbnail(found: Finding) -> bytes:
    view = replace(view_of(found, None), tile=TILE)
    pixels = np.dstack([as_bytes(view.draw(found.images[sequence_for(found.images)].data))] * 3)
    for region, color in regions_of(view, found.labels):
        pixels[outline(region)] = ImageColor.getrgb(color)
    file = BytesIO()
    Picture.fromarray(pixels).save(file, "jpeg", quality=90, subsampling=0)
    return file.getvalue()


def pages(thumbnails: Sequence[Thumbnail]) -> list[Sequence[Thumbnail]]:
    return [thumbnails[start : start + PER_SHEET] for start in range(0, len(thumbnails), PER_SHEET)]


def contact_sheet(thumbnails: Sequence[Thumbnail]) -> Picture.Image:
    rows = -(-len(thumbnails) // COLUMNS)
    sheet = Picture.new("RGB", (TILE * min(len(thumbnails), COLUMNS), rows * (TILE + CAPTION)))
    pen = ImageDraw.Draw(sheet)
    for place, each in enumerate(thumbnails):
        left, top = place % COLUMNS * TILE, place // COLUMNS * (TILE + CAPTION)
        if each.jpeg:
            sheet.paste(Picture.open(BytesIO(each.jpeg)), (left, top))
        name = (
            each.name if len(each.name) <= NAME_LETTERS else f"...{each.name[3 - NAME_LETTERS :]}"
        )
        name = normalize("NFKD", name).encode("ascii", "ignore").decode()  # the font has no accents
        pen.text((left + 6, top + TILE), f"{name}\n{each.caption}", "white", font_size=12)
    return sheet


def pictures_report(
    table: list[dict[str, Any]], thumbnails: Sequence[Thumbnail], provenance: Mapping[str, Any]
) -> str:
    sheets = [data_url(contact_sheet(page), "jpeg", quality=85) for page in pages(thumbnails)]
    empty = [column for column in table[0] if all(row[column] is None for row in table)]
    return render("pictures.html", provenance=provenance, table=table, empty=empty, sheets=sheets)
