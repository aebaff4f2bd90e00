"""What a command shows: progress and a summary on a terminal, and warnings everywhere."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import typer

import grisea
from grisea.errors import Notice

if TYPE_CHECKING:
    from grisea.api.results import Result

R = TypeVar("R", bound="Result")
COMPILING = "grisea is compiling its kernels for this machine. This is done once and then kept."


def run_and_save(
    command: str,
    call: Callable[..., R],
    output: Path,
    names: Iterable[str],
    threads: int | None,
    **options: Any,
) -> R:
    """Check that the files `names` can be written, make the library call, and save its result.

    In `names`, a final `.*` stands for the suffix of the result's images.
    """
    from grisea.io.folder import check_output
    from grisea.io.sources import is_picture
    from grisea.parallel import on_compiling

    arguments = (*getattr(call, "args", ()), *options.values())
    inputs = [value for value in arguments if isinstance(value, Path)]
    suffix = ".png" if any(map(is_picture, inputs)) else ".nii.gz"
    check_output(output, [name.replace(".*", suffix) for name in names], inputs, command=command)
    explain_once = cache(partial(print, COMPILING, file=sys.stderr))
    with _progress() as progress, on_compiling(explain_once):
        result = call(**options, threads=threads, progress=progress)
        progress("Writing")
        grisea.save(result, output, threads=threads)
    warn(result.warnings)
    return result


def warn(warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        typer.echo(f"warning: {warning}", err=True)


def summarize(text: str) -> None:
    if sys.stdout.isatty():
        typer.echo(text)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda step: status.update(Text(step))
