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
