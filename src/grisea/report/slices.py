"""Slices as pictures. Volumes are in RAS order; the subject's left is on the left."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image as Picture
from PIL import ImageColor, ImageDraw

from grisea.image import Array, Image, bounding_box

TILE = 300  # pixels
SIDES = {0: "PA", 1: "LR", 2: "LR"}

Cut = tuple[int, int]  # an axis, and an index along it


@dataclass(frozen=True, eq=False)
class Mosaic:
    """Rows of cuts through one grid, all at one scale around one centre."""

    rows: Sequence[Sequence[Cut]]
    voxel_mm: Array
    center: Array  # voxel coordinates
    width_mm: float
    tile: int

    @classmethod
    def around(cls, mask: Image, corner: Array, columns: int) -> "Mosaic":
        """Three planes through a mask whose first voxel is the grid's voxel `corner`."""
        box = bounding_box(mask.data)
        low, length = np.array([(side.start, side.stop - side.start) for side in box]).T
        low = low + corner
        # An even spread would put a sagittal cut right between the hemispheres.
        places = np.linspace(0.2, 0.86, columns) if columns > 1 else [0.55]
        axes = [axis for axis in (2, 1, 0) if np.delete(length, axis).min() > 1] or [2]
        rows = [
            [(axis, index) for index in sorted({int(low[axis] + p * length[axis]) for p in places})]
            for axis in axes
        ]
        if columns == 1:
            rows = [[cut for row in rows for cut in row]]
        tile = TILE * (2 if sum(map(len, rows)) == 1 else 1)
        width_mm = 1.12 * (length * mask.voxel_mm).max()
        return cls(rows, mask.voxel_mm, low + length / 2, width_mm, tile)

    def draw(self, volume: Array, corner: Array | Sequence[int] = (0, 0, 0)) -> Array:
        """The cuts as one float picture, of an array whose first voxel is the grid's `corner`."""

        def plane(axis: int, index: int) -> Array:
            return np.moveaxis(volume, axis, 0)[index - corner[axis]]

        return self.draw_planes(plane, np.asarray(corner))

    def draw_planes(self, plane: Callable[[int, int], Array], corner: Array) -> Array:
        size = self.tile
        sheet = np.zeros((len(self.rows) * size, max(map(len, self.rows)) * size), np.float32)
        for top, left, (axis, index) in self._tiles():
            x, y = np.delete(self.center - corner, axis)
            across, up = self.width_mm / size / np.delete(self.voxel_mm, axis)
            to_plane = across, 0, x - across * size / 2, 0, -up, y + up * size / 2
            source = Picture.fromarray(np.ascontiguousarray(plane(axis, index).T, np.float32))
            tile = source.transform(
                (size, size), Picture.Transform.AFFINE, to_plane, Picture.Resampling.BILINEAR
            )
            sheet[top : top + size, left : left + size] = np.asarray(tile)
        return sheet

    def gray(self, sheet: Array, window: tuple[float, float], sides: bool = True) -> str:
        """As a JPEG, with the sides marked if they are known."""
        picture = Picture.fromarray(windowed(sheet, window))
        pen = ImageDraw.Draw(picture)
        for top, left, (axis, _) in self._tiles():
            if sides and (left == 0 or len(self.rows) == 1):
                for letter, x in zip(SIDES[axis], (left + 6, left + self.tile - 16), strict=True):
                    pen.text((x, top + 6), letter, fill=230, font_size=15)
        return data_url(picture, "jpeg", quality=85)

    def _tiles(self) -> list[tuple[int, int, Cut]]:
        return [
            (down * self.tile, across * self.tile, cut)
            for down, row in enumerate(self.rows)
            for across, cut in enumerate(row)
        ]


def windowed(sheet: Array, window: tuple[float, float]) -> Array:
    low, high = window
    return np.clip((sheet - low) * (255 / max(high - low, 1e-20)), 0, 255).astype(np.uint8)


def gradient_palette(colors: Sequence[str]) -> Array:
    """For `paletted`: codes 1 to 255 run evenly through the colours."""
    stops = np.array([ImageColor.getrgb(color) for color in colors])
    places = np.linspace(1, 255, len(stops))
    return np.transpose([np.interp(range(256), places, band) for band in stops.T])


def outline(inside: Array) -> Array:
    core = inside.copy()
    core[1:-1, 1:-1] &= inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
    return inside > core


def overlay(layers: Sequence[tuple[Array, str]]) -> str:
    """Masks, each in its colour and over those before it, as a PNG that is clear elsewhere."""
    codes = np.zeros(layers[0][0].shape, np.uint8)
    for code, (where, _) in enumerate(layers, 1):
        np.maximum(codes, where * np.uint8(code), out=codes)
    return paletted(codes, [(0, 0, 0), *(ImageColor.getrgb(color) for _, color in layers)])


def paletted(codes: Array, colors: Sequence[Sequence[int]] | Array) -> str:
    """A PNG in which code 0 is clear."""
    picture = Picture.fromarray(codes)
    picture.putpalette(np.asarray(colors, np.uint8).tobytes())
    return data_url(picture, "png", transparency=0, compress_level=2)


def data_url(picture: Picture.Image, kind: str, **options: int) -> str:
    file = BytesIO()
    picture.save(file, kind, **options)
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"
