"""One scan's cord: from the fit on the straightened slices to fractions on the scan's own grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grisea.align.resample import sample
from grisea.cord import shape
from grisea.cord.areas import Sections, measure
from grisea.cord.fitting import Stack, fit_stack
from grisea.cord.locate import Located
from grisea.cord.quality import check, figures
from grisea.cord.shape import CSF, WM
from grisea.errors import Notice
from grisea.filters.smooth import blur
from grisea.image import Array, Image, all_indices
from grisea.model.fit import Fit, Parameters
from grisea.model.spread import spread
from grisea.model.template import Template

# Neighbouring points of the fine lattice share their noise, and the warp has already heard them.
# So each one's intensity counts for this much in choosing between grey and white matter.
EVIDENCE = 0.6
SURROUNDINGS_MM = 0.5  # the lattice on which CSF is told from what else is around the cord


@dataclass(frozen=True, eq=False)
class Cord:
    """Its arrays are on the grid of `located.image`."""

    located: Located
    fractions: Array  # GM, WM and CSF
    sections: Sections
    flags: tuple[str, ...]  # what is wrong with each slice, if anything
    parameters: Parameters
    intensities: Array  # in the template's world: the sum of the slices, and their number
    quality: dict[str, float]
    warnings: tuple[Notice, ...]

    @property
    def labels(self) -> Array:
        gray, white, fluid = self.fractions
        outside = np.where(fluid > 1 - self.fractions.sum(0), CSF + 1, 0)
        return np.where(gray + white > 0.5, 1 + (white >= gray), outside).astype(np.uint8)

    @property
    def to_template(self) -> Image:
        """X x Y x Z x 2: where each voxel lies in the template, in mm."""
        image, field = self.located.image, replace(self.parameters.warp).values
        places = self.located.course.places(image.voxel_mm[:2, None] * all_indices(image.shape[:2]))
        moved = [at + _at(field[..., z], at) for z, at in enumerate(places)]
        data = np.transpose(moved, (2, 0, 1)).reshape(*image.shape, 2)
        return Image(data.astype(np.float32), image.affine)


def segment(located: Located, stack: Stack, template: Template) -> Cord:
    fit = fit_stack(stack, template)
    parameters, image = fit.parameters, located.image
    # The bias field is known only in the cord.
    unbiased = replace(parameters, bias=parameters.bias.moved(-parameters.bias.coefficients))
    wide = Fit.resume(stack.problem(fit.problem.template, SURROUNDINGS_MM, wide=True), unbiased)
    fractions = _fractions(fit, wide, located)
    sections = measure(fractions, image, located.course)
    flags, doubts = check(located, fit, fractions, sections)
    fractions[..., [flag == "no-cord" for flag in flags]] = 0
    values = wide.problem.values[0]
    layers = np.stack([np.nan_to_num(values), np.isfinite(values)])
    intensities = spread(layers, wide.warp.points, template.maps)
    warnings = (*located.warnings, *doubts)
    return Cord(
        located, fractions, sections, flags, parameters, intensities, figures(fit), warnings
    )


def mean_image(cords: Sequence[Cord], template: Template) -> Image:
    """All slices, warped to the template and averaged. The cord is about 1."""
    sums = np.moveaxis(np.sum([cord.intensities for cord in cords], 0), 3, 0)
    total, count = blur(sums, SURROUNDINGS_MM / 3 / template.maps.voxel_mm)
    return Image(total / (count + 1e-6), template.maps.affine)


def _fractions(fit: Fit, wide: Fit, located: Located) -> Array:
    """The posteriors on the fine lattice, averaged over each voxel."""
    image, course = located.image, located.course
    odds = fit.priors[:CSF] * fit.expected.likelihoods[:CSF] ** EVIDENCE
    tissue = _dense(fit, fit.posteriors[:CSF].sum(0) * odds / odds.sum(0))
    fluid = _dense(wide, wide.posteriors[[CSF]] / wide.posteriors[CSF:].sum(0))
    parts = np.ceil(image.voxel_mm[:2] / shape.FINEST_MM - 0.01).astype(int)[:, None]
    fine = image.shape[:2] * parts[:, 0]
    points = ((all_indices(fine) + 0.5) / parts - 0.5) * image.voxel_mm[:2, None]
    rows = [
        np.repeat(np.eye(n, dtype=np.float32), p, 1) / p
        for n, p in zip(image.shape, (*parts[:, 0], 1), strict=True)
    ]
    fractions = np.zeros((3, *image.shape), np.float32)
    for z, inverse in enumerate(np.linalg.inv(course.axes)):
        places = inverse @ (points - course.centers[z, :, None])
        field = np.flatnonzero((np.abs(places) < shape.FIELD_MM[:, None] / 2).all(0))
        shares = np.zeros((3, points.shape[1]), np.float32)
        cord = _at(tissue[..., z], places[:, field])
        shares[:, field] = *cord, (1 - cord.sum(0)) * _at(fluid[..., z], places[:, field])[0]
        fractions[..., z] = rows[0] @ shares.reshape(3, *fine) @ rows[1].T
    seen = 1 if image.missing is None else ~image.missing
    fractions[CSF] *= seen
    if course.masked:  # all of the mask is cord, and nothing else is
        fractions[WM] += 1e-3
        fractions[:CSF] *= seen / fractions[:CSF].sum(0)
        fractions[CSF] = 0
    return fractions.clip(0, 1)


def _dense(fit: Fit, values: Array) -> Array:
    """Channels x N at the fit's points, as channels x its lattice."""
    points = fit.problem.sample
    dense = np.zeros((len(values), points.lattice.data.size), np.float32)
    dense[:, points.nodes] = values
    return dense.reshape(-1, *points.lattice.shape)


def _at(maps: Array, places: Array) -> Array:
    """Channels x X x Y maps of the textbook's field, at 2 x N places in it."""
    pixels = (places / shape.FIELD_MM[:, None] + 0.5) * np.array(maps.shape[1:])[:, None] - 0.5
    return sample(np.moveaxis(maps, 0, 2)[:, :, None], np.pad(pixels, ((0, 1), (0, 0))))
