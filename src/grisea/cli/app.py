"""The application that commands add themselves to, and its exit statuses."""

import atexit
import gc
import os
import sys

import typer

from grisea.errors import InputError

app = typer.Typer(
    help="Segment brain MRI, with no training data. For research; not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    # Each of these would cost a run of seconds a tenth of one or more: idle BLAS threads, huge
    # pages for short-lived arrays, and collecting garbage during imports and at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except InputError as error:
        typer.echo(f"grisea: {error}", err=True)
        sys.exit(2)
