"""`grisea evaluate` and `grisea compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import grisea
from grisea.cli import parsing
from grisea.cli.app import app
from grisea.cli.console import run_and_save, summarize, warn
from grisea.cli.options import Output, PixelMm, ReferenceCodes, Threads


@app.command()
def evaluate(
    result: Annotated[Path, typer.Argument(help="A label map or mask.")],
    reference: Annotated[Path, typer.Argument(help="The true one.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for a table and a report.")
    ] = None,
    result_codes: Annotated[str | None, typer.Option(help="The result's labels.")] = None,
    reference_codes: ReferenceCodes = None,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Score each class: Dice, TPF, PPV, volume error, Hausdorff distance."""
    options: dict[str, Any] = {
        "result": result,
        "reference": reference,
        "result_codes": parsing.codes(result_codes),
        "reference_codes": parsing.codes(reference_codes),
        "pixel_mm": pixel_mm,
    }
    if output is None:
        found = grisea.evaluate(**options, threads=threads)
        warn(found.warnings)
    else:
        names = ["scores.tsv", "report.html"]
        found = run_and_save("evaluate", grisea.evaluate, output, names, threads, **options)
    _show(found.scores)


@app.command()
def compare(
    subjects: Annotated[Path, typer.Argument(help="A table of files, or a BIDS folder.")],
    output: Output,
    study: Annotated[
        str | None,
        typer.Option(help="multispectral or stripping, as published; or tumor, for its methods."),
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(help="As in kmeans,gmm+per-slice,fcm+strip=bet. Default: each method."),
    ] = None,
    references: Annotated[
        Path | None, typer.Option(help="For BIDS: the derivative folder of true label maps.")
    ] = None,
    reference_codes: ReferenceCodes = None,
    confidence: Annotated[float, typer.Option(help="Of the intervals.")] = 0.99,
    pixel_mm: PixelMm = None,
    threads: Threads = None,
) -> None:
    """Run several methods on several subjects, and rank them."""
    result = run_and_save(
        "compare",
        grisea.compare,
        output,
        ["ranking.tsv", "scores.tsv", "runs.tsv", "summary.tsv", "report.html"],
        threads,
        subjects=subjects,
        study=study,
        methods=methods,
        references=references,
        reference_codes=parsing.codes(reference_codes),
        confidence=confidence,
        pixel_mm=pixel_mm,
    )
    _show(result.ranking)
    summarize(f"Open {output / 'report.html'}")


def _show(rows: list[dict[str, Any]]) -> None:
    from grisea.io.columns import in_columns

    def cell(value: Any) -> str:
        if value is None or value != value:
            return "n/a"
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    typer.echo(in_columns([list(rows[0]), *([cell(v) for v in row.values()] for row in rows)]))
