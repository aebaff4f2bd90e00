"""Draw the README's picture from the demo's simulated head.

python scripts/draw_demo.py
"""

from pathlib import Path

import numpy as np
from PIL import Image as Picture
from PIL import ImageColor

import grisea
from grisea.report.slices import windowed
from grisea.report.tissue import COLORS

PLANES, ZOOM = ((2, 92), (1, 104), (0, 100)), 1.6

result = grisea.demo()
scan = np.asarray(result.corrected["t1"].dataobj)
gray = windowed(scan, (0, np.percentile(scan, 99.8)))[..., None]
tinted = gray * np.ones(3, np.float32)
for name, share in result.fractions.items():
    color = np.array(ImageColor.getrgb(COLORS[name]), np.float32)
    tinted += 0.6 * np.asarray(share.dataobj)[..., None] * (color - gray)
tinted[: len(scan) // 2] = gray[: len(scan) // 2]  # the left half shows the scan alone

tiles = [np.rot90(tinted.take(index, axis)) for axis, index in PLANES]
height = max(map(len, tiles))
margins = [(height - len(tile)) // 2 for tile in tiles]
sheet = np.hstack(
    [np.pad(t, ((m, m), (6, 6), (0, 0))) for t, m in zip(tiles, margins, strict=True)]
)
picture = Picture.fromarray(sheet.astype(np.uint8))
picture = picture.resize(
    (int(ZOOM * picture.width), int(ZOOM * height)), Picture.Resampling.BICUBIC
)
picture.save(Path(__file__).parents[1] / "docs" / "demo.jpg", quality=88)
