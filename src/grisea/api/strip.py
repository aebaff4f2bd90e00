"""Brain extraction."""

from dataclasses import dataclass, field

import nibabel as nib

from grisea.api.inputs import read_inputs
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.brain import tissue
from grisea.brain.head import assemble
from grisea.io.scan import Source


@dataclass(frozen=True, eq=False, kw_only=True)
class StripResult(Result):
    mask: nib.Nifti1Image = field(repr=False)  # the inside of the skull, outer CSF included
    stripped: nib.Nifti1Image = field(repr=False)  # the scan's own values, and 0 outside the mask

    def files(self) -> dict[str, Content]:
        return {
            f"desc-stripped_image{self.suffix}": self.stripped,
            f"label-brain_mask{self.suffix}": self.mask,
        }


def strip(
    source: Source,
    *,
    series: str | None = None,
    pixel_mm: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> StripResult:
    """Find the inside of the skull in a scan of any contrast."""
    with running("strip", threads, progress) as run:
        inputs = read_inputs(run, {"scan": source}, series=series, pixel_mm=pixel_mm)
        scan = inputs.first
        with run.naming_inputs():
            run.step("Aligning")
            mask, warnings, details = tissue.strip(assemble(inputs.images, scan.oriented), run.step)
        return StripResult(
            mask=scan.restore(mask),
            stripped=scan.restore(scan.image.data * mask),
            **run.record({"method": "model", "pixel_mm": pixel_mm}, warnings, **details),
        )
