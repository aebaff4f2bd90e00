"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Output = Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")]
Threads = Annotated[
    int | None, typer.Option(min=1, help="Default: the cores that this process may use.")
]
Series = Annotated[str | None, typer.Option(help="The DICOM series: its number or description.")]
PixelMm = Annotated[float | None, typer.Option(help="A picture's pixel width, in mm.")]
AnyImage = Annotated[
    Path, typer.Argument(metavar="PATH", help="An image file, or DICOM as a folder, zip or file.")
]

Study = Annotated[Path | None, typer.Argument(help="A DICOM study, to pick the sequences from.")]
T1 = Annotated[Path | None, typer.Option(help="T1-weighted scan.")]
T1c = Annotated[Path | None, typer.Option(help="T1 with contrast agent.")]
T2 = Annotated[Path | None, typer.Option(help="T2-weighted scan.")]
T2star = Annotated[Path | None, typer.Option(help="T2*-weighted scan.")]
Pd = Annotated[Path | None, typer.Option(help="Proton-density scan.")]
Flair = Annotated[Path | None, typer.Option(help="FLAIR scan.")]
Mask = Annotated[Path | None, typer.Option(help="Your own brain mask.")]
StudySeries = Annotated[
    str | None, typer.Option(help="The DICOM series to take: 3,5 or t1=3,flair=5.")
]
DicomSeg = Annotated[bool, typer.Option("--dicom-seg", help="Also write a DICOM SEG.")]

CLUSTERING = "kmeans, gmm, mvq, meanshift or fcm"
DENOISING = "model (non-local means), wavelet, gaussian or both"
ENHANCING = "window, stretch, equalize or clahe"
STRIPPING = "morphology, bet or grow"
PerSlice = Annotated[bool, typer.Option("--per-slice", help="Cluster each slice on its own.")]
BiasCorrect = Annotated[
    bool, typer.Option("--bias-correct", help="First divide out the default model's bias field.")
]
Restarts = Annotated[
    int | None, typer.Option(help="kmeans, gmm, fcm: the best of N random starts.")
]
Seed = Annotated[int | None, typer.Option(help="For random starts and sampling. Default: 0.")]
Bandwidth = Annotated[
    float | None, typer.Option(help="meanshift: in standard deviations. Default: searched for.")
]
Fuzziness = Annotated[float | None, typer.Option(help="fcm: above 1. Default: 2.")]
ReferenceCodes = Annotated[
    str | None, typer.Option(help="The reference's labels, as in CSF=1,GM=2,WM=3+8.")
]
