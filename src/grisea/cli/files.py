"""`grisea convert` and `grisea info`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import grisea
from grisea.cli.app import app
from grisea.cli.console import warn
from grisea.cli.options import AnyImage, PixelMm, Series

if TYPE_CHECKING:
    from grisea.api.files import ImageInfo


@app.command()
def convert(
    source: AnyImage,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write: .nii.gz, .nii or .png.")
    ],
    series: Series = None,
    volume: Annotated[
        int | None, typer.Option(help="Keep one volume of a 4-D image, counted from 0.")
    ] = None,
    pixel_mm: PixelMm = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Convert an image or a DICOM series to NIfTI."""
    warn(
        grisea.convert(
            source, output, series=series, volume=volume, pixel_mm=pixel_mm, overwrite=overwrite
        )
    )


@app.command()
def info(source: AnyImage) -> None:
    """Show an image's shape, voxel size and orientation, or a DICOM folder's series."""
    from grisea.io.columns import in_columns

    images = grisea.info(source)
    facts = [_facts(image) for image in images]
    if len(facts) == 1:
        typer.echo(in_columns([("name", images[0].name), *facts[0].items()]))
    else:
        typer.echo(in_columns([list(facts[0]), *(list(row.values()) for row in facts)]))
    warn(dict.fromkeys(warning for image in images for warning in image.warnings))


def _facts(image: "ImageInfo") -> dict[str, str]:
    facts = {
        "shape": " x ".join(map(str, image.shape)),
        "voxel (mm)": " x ".join(f"{side:.4g}" for side in image.voxel_mm or ()) or "unknown",
        "orientation": image.orientation or "unknown",
    }
    if (series := image.series) is None:
        return {"format": image.format, "type": image.dtype, **facts}
    return {
        "series": series.number,
        "seems to be": series.sequence,
        **facts,
        "person": str(series.person),
        "description": series.description,
    }
