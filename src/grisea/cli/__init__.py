"""The command line: parse, call, show progress."""

from importlib import import_module

from grisea.cli.app import app, main

# Each module adds its commands to `app`, and imports the library only when one of them runs.
COMMAND_MODULES = (
    *("tissue", "tumor", "cord", "atlas", "cohort", "gui"),
    *("prepare", "classical", "scoring", "files", "fsl"),
)
for _module in COMMAND_MODULES:
    import_module(f"grisea.cli.{_module}")

__all__ = ["app", "main"]
