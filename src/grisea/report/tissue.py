"""The report on one head's tissues."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grisea.align.resample import sample
from grisea.brain.segmentation import TISSUES, Distribution, Segmentation
from grisea.image import Array, Image, all_indices, transform
from grisea.report.page import render
from grisea.report.plots import Scale
from grisea.report.slices import Mosaic, gradient_palette, outline, overlay, paletted
from grisea.report.style import COLORS, GAIN_COLORS, TITLES

CHART_WIDTH, CHART_HEIGHT = 400, 170
LESION_CUTS = 4


def tissue_report(
    found: Segmentation,
    volumes: list[dict[str, Any]],
    lesions: Sequence[dict[str, Any]],
    provenance: Mapping[str, Any],
) -> str:
    corner = np.array([side.start for side in found.box])
    mask = Image(found.mask, found.grid.affine)
    wide, small = Mosaic.around(mask, corner, 5), Mosaic.around(mask, corner, 1)
    sides = found.oriented
    csf, gm, wm = (wide.draw(fraction, corner) for fraction in found.fractions)
    inside, brain = csf + gm + wm > 0.5, gm + wm > 0.5
    white = brain & (wm > gm)
    regions = [(inside, COLORS["CSF"]), (brain, COLORS["GM"]), (white, COLORS["WM"])]
    if found.lesions is not None:
        lesion_map = found.lesions.on_grid(found.mask.shape)
        regions.append((wide.draw(lesion_map, corner) > 0.5, COLORS["L"]))
    windows = {name: _window(image, found) for name, image in found.corrected.items()}
    small_inside = small.draw(found.mask, corner) > 0.5
    small_white = small.draw(found.fractions[2], corner) > 0.5
    return render(
        "tissue.html",
        provenance=provenance,
        volumes={row["name"]: row for row in volumes},
        lesions=lesions,
        lesion_view=lesions and _lesion_view(found, lesion_map, corner, windows),
        found=found,
        colors=COLORS,
        gain_colors=GAIN_COLORS,
        titles=TITLES,
        scan=wide.gray(wide.draw(found.grid.data), next(iter(windows.values())), sides),
        outlines=overlay([(outline(region), color) for region, color in regions]),
        fill=overlay(regions),
        small_outlines=overlay(
            [(outline(small_inside), COLORS["CSF"]), (outline(small_white), COLORS["WM"])]
        ),
        sequences=[
            {
                "name": name,
                "scan": small.gray(small.draw(image.data), windows[name], sides),
                "motion": _motion(provenance.get("motions", {}).get(name), found),
                "bias": name in found.gains
                and _bias(found.gains[name], found, small, small_inside),
                "chart": _chart(found.distributions[name]),
            }
            for name, image in found.corrected.items()
        ],
    )


def _lesion_view(
    found: Segmentation, lesions: Array, corner: Array, windows: dict[str, tuple[float, float]]
) -> dict[str, str]:
    """Axial cuts that share the lesion load evenly, in the sequence that shows it best."""
    name = next((key for key in ("flair", "pd", "t2") if key in windows), next(iter(windows)))
    mosaic = Mosaic.around(Image(found.mask, found.grid.affine), corner, 1)
    axis = mosaic.rows[0][0][0]
    load = np.cumsum(np.moveaxis(lesions > 0.5, axis, 0).sum((1, 2)))
    planes = np.searchsorted(load, load[-1] * (np.arange(LESION_CUTS) + 0.5) / LESION_CUTS)
    mosaic = replace(mosaic, rows=[[(axis, int(i + corner[axis])) for i in np.unique(planes)]])
    low, high = windows[name]
    sheet = mosaic.draw(found.corrected[name].data)
    return {
        "scan": mosaic.gray(sheet, (low, high + 0.15 * (high - low)), found.oriented),
        "outlines": overlay([(outline(mosaic.draw(lesions, corner) > 0.5), COLORS["L"])]),
        "sequence": TITLES[name],
    }


def _window(image: Image, found: Segmentation) -> tuple[float, float]:
    values = image.data[found.box][::2, ::2, ::2]
    low, high = np.percentile(values, 0.5), np.percentile(values[found.mask[::2, ::2, ::2]], 99)
    return low, low + 1.1 * (high - low)


def _motion(matrix: list[list[float]] | None, found: Segmentation) -> dict[str, float] | None:
    """How far the brain's centre was moved, and by what angle it was turned."""
    if matrix is None:
        return None
    motion = np.array(matrix)
    center = transform(found.grid.affine, np.array([[(s.start + s.stop) / 2] for s in found.box]))
    cosine = np.clip((motion[:3, :3].trace() - 1) / 2, -1, 1)
    shift_mm = np.linalg.norm(transform(motion, center) - center)
    return {"mm": float(shift_mm), "degrees": float(np.degrees(np.arccos(cosine)))}


def _bias(gain: Image, found: Segmentation, mosaic: Mosaic, inside: Array) -> dict[str, Any]:
    grid = found.grid
    to_gain = np.linalg.inv(gain.affine) @ grid.affine

    def plane(axis: int, index: int) -> Array:
        shape = np.delete(grid.shape, axis)
        voxels = np.insert(all_indices(shape), axis, index, 0)
        return sample(gain.data, transform(to_gain, voxels)).reshape(shape)

    sheet = mosaic.draw_planes(plane, np.zeros(3))
    change = sheet / np.median(sheet[inside]) - 1
    reach = max(np.ceil(20 * np.abs(change[inside]).max()) / 20, 0.1)
    codes = (128 + 127 * np.clip(change / reach, -1, 1)).astype(np.uint8) * inside
    return {
        "picture": paletted(codes, gradient_palette(GAIN_COLORS)),
        "percent": round(100 * reach),
    }


def _chart(distribution: Distribution) -> dict[str, Any]:
    """Points for SVG, with the origin at the top left."""
    centers, total = distribution.centers, distribution.fitted.sum(0)
    x = Scale((centers[0], centers[-1]), (0, CHART_WIDTH))
    y = Scale((0, 1.04 * max(distribution.counts.max(), total.max())), (CHART_HEIGHT, 0))

    def points(counts: Array) -> str:
        return " ".join(f"{a},{b}" for a, b in zip(x(centers), y(counts), strict=True))

    return {
        "width": CHART_WIDTH,
        "height": CHART_HEIGHT,
        "histogram": points(distribution.counts),
        "total": points(total),
        "curves": dict(zip(TISSUES, map(points, distribution.fitted), strict=True)),
        "ticks": x.ticks,
    }
