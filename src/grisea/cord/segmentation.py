"""One scan's cord: from the fit on the straightened slices to fractions on the scan's own grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grisea.cord.areas import Sections, measure
from grisea.cord.fitting import Stack, fit_stack
from grisea.cord.flags import flag_slices
from grisea.cord.fractions import at, fractions_of
from grisea.cord.gray import gray_matter
from grisea.cord.locate import Located
from grisea.cord.quality import doubts, figures
from grisea.cord.shape import CSF
from grisea.errors import Notice
from grisea.filters.smooth import blur
from grisea.image import Array, Image, all_indices
from grisea.model.fit import Fit, Parameters
from grisea.model.spread import spread
from grisea.model.template import Template

SURROUNDINGS_MM = 0.5  # the lattice on which CSF is told from what else is around the cord


@dataclass(frozen=True, eq=False)
class Cord:
    """Its arrays are on the grid of `located.image`."""

    located: Located
    fractions: Array  # GM, WM and CSF
    sections: Sections
    flags: tuple[str, ...]  # of each slice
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
        moved = [one + at(field[..., z], one) for z, one in enumerate(places)]
        data = np.transpose(moved, (2, 0, 1)).reshape(*image.shape, 2)
        return Image(data.astype(np.float32), image.affine)


def segment(located: Located, stack: Stack, template: Template) -> Cord:
    fit = fit_stack(stack, template)
    parameters, course, quality = fit.parameters, located.course, figures(fit)
    # The bias field is known only in the cord.
    unbiased = replace(parameters, bias=parameters.bias.moved(-parameters.bias.coefficients))
    wide = Fit.resume(stack.problem(fit.problem.template, SURROUNDINGS_MM, wide=True), unbiased)
    fluid = _dense(wide, wide.posteriors[CSF] / wide.posteriors[CSF:].sum(0))
    cord = _dense(fit, fit.posteriors[:CSF].sum(0))
    gray = gray_matter(stack.image, cord > 0.5, fit.warp.field.values, template)
    fractions = fractions_of(located, cord, gray, fluid)
    sections = measure(fractions, located.image, course)
    flags = flag_slices(located, fit, fractions, sections)
    fractions[..., [flag == "no-cord" for flag in flags]] = 0
    values = wide.problem.values[0]
    layers = np.stack([np.nan_to_num(values), np.isfinite(values)])
    return Cord(
        located,
        fractions,
        sections,
        flags,
        parameters,
        spread(layers, wide.warp.points, template.maps),
        quality,
        (*located.warnings, *doubts(quality, flags, sections.cord_mm2, course.masked)),
    )


def mean_image(cords: Sequence[Cord], template: Template) -> Image:
    """All slices, warped to the template and averaged. The cord is about 1."""
    sums = np.moveaxis(np.sum([cord.intensities for cord in cords], 0), 3, 0)
    total, count = blur(sums, SURROUNDINGS_MM / 3 / template.maps.voxel_mm)
    return Image(total / (count + 1e-6), template.maps.affine)


def _dense(fit: Fit, values: Array) -> Array:
    """Values at the fit's points, on its whole lattice."""
    points = fit.problem.sample
    dense = np.zeros(points.lattice.shape, np.float32)
    dense.ravel()[points.nodes] = values
    return dense
