"""`grisea gui`."""

import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from grisea.cli.app import app
from grisea.cli.options import Threads


@app.command()
def gui(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Scans, results, cohorts, or folders of them."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Where results that you keep or correct go.")
    ] = Path("grisea-results"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    threads: Threads = None,
) -> None:
    """Open, segment, inspect, correct and export scans, on a page in your browser.

    The page is served to this machine alone. It reads what you drop on it and what lies under PATH.
    """
    import webbrowser

    from grisea.gui.server import serving

    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):  # end as on Ctrl+C, and so clear up
        signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(paths or (), output, port, threads) as page:
        tempfile.tempdir = str(page.workspace)  # for DICOM that is being unpacked at the end
        typer.echo(f"grisea is at {page.address}\nPress Ctrl+C to quit.")
        if browser:
            Thread(target=webbrowser.open, args=(page.ticket,), daemon=True).start()
        while not page.quit.wait(0.5):  # an endless wait cannot be interrupted on Windows
            pass
