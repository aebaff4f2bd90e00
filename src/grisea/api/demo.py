"""A result to look at without any scan."""

from dataclasses import asdict, replace

import nibabel as nib

from grisea.api.run import Progress
from grisea.api.tissue import TissueResult, segment_tissue
from grisea.brain.phantom import simulate
from grisea.errors import Notice
from grisea.parallel import using_threads

SIMULATED = Notice(
    "simulated",
    "This head is simulated from the bundled atlas. It is nobody's scan, and easier than one.",
)


def demo(*, threads: int | None = None, progress: Progress | None = None) -> TissueResult:
    """Segment a simulated T1 of a whole head."""
    if progress:
        progress("Simulating a head")
    with using_threads(threads):
        t1 = simulate().scan("t1")
    result = segment_tissue(
        t1=nib.Nifti1Image(t1.data, t1.affine), threads=threads, progress=progress
    )
    warnings = (SIMULATED, *result.warnings)
    inputs = {"t1": {**result.provenance["inputs"]["t1"], "name": "simulated head"}}
    notes = {"command": "demo", "inputs": inputs, "warnings": list(map(asdict, warnings))}
    return replace(result, warnings=warnings, provenance={**result.provenance, **notes})
