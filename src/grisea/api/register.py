"""Linear registration of two scans."""

from dataclasses import dataclass, field

import nibabel as nib

from grisea.align import register as alignment
from grisea.align.resample import resample
from grisea.api.inputs import check_same_kind
from grisea.api.results import Content, Result
from grisea.api.run import Progress, running
from grisea.errors import InputError, Notice
from grisea.image import Array
from grisea.io.scan import Source, read_scan
from grisea.io.transform import flirt_text, itk_text
from grisea.parallel import each

# Two scans of one head share more nats than this, once aligned.
MIN_INFORMATION = 0.25


@dataclass(frozen=True, eq=False, kw_only=True)
class RegisterResult(Result):
    fixed_to_moving: Array  # 4 x 4, between RAS points in mm
    moved: nib.Nifti1Image = field(repr=False)  # the moving scan on the fixed one's grid
    _flirt: str = field(repr=False)

    def files(self) -> dict[str, Content]:
        return {
            f"desc-moved_image{self.suffix}": self.moved,
            "xfm.txt": itk_text(self.fixed_to_moving),
            "xfm.mat": self._flirt,
        }


def register(
    fixed: Source,
    moving: Source,
    *,
    dof: int = 6,
    series: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> RegisterResult:
    """Align two scans of any contrast: rigidly (`dof` 6), with zooms (9), or affinely (12).

    `series` picks from DICOM: one for both scans, or as in "3,5" the fixed and the moving one.
    """
    if dof not in (6, 9, 12):
        raise InputError(f"The degrees of freedom must be 6, 9 or 12, not {dof}.")
    with running("register", threads, progress) as run:
        first, _, second = (series or "").partition(",")
        picks = (fixed, first or None), (moving, second.strip() or first or None)
        target, source = each(lambda pick: read_scan(pick[0], series=pick[1]), picks)
        check_same_kind(target, source)
        run.scans |= {"fixed": target, "moving": source}
        run.sources += [fixed, moving]
        run.step("Aligning")
        found = alignment.register(target.image, source.image, dof)
        run.step("Resampling")
        moved = resample(source.image, target.image, found.fixed_to_moving)
        message = f"{target.name} and {source.name} have little in common. Check the moved image."
        poor = bool(found.information < MIN_INFORMATION)
        return RegisterResult(
            fixed_to_moving=found.fixed_to_moving,
            moved=target.restore(moved.data),
            _flirt=flirt_text(found.fixed_to_moving, target, source),
            **run.record(
                {"dof": dof},
                [Notice("poor-alignment", message)] * poor,
                convergence={"mutual_information": round(found.information, 4)},
            ),
        )
