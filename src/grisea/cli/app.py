"""The application that commands add themselves to, and its exit statuses."""

import sys

import typer

from grisea.errors import InputError
from grisea.startup import tune_process

app = typer.Typer(
    help="Segment brain and cord MRI, with no training data. For research; not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    tune_process()
    try:
        app()
    except InputError as error:
        typer.echo(f"grisea: {error}", err=True)
        sys.exit(2)
