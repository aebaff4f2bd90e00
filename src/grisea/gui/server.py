"""Starting the page's server on loopback, and clearing up after it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from os.path import abspath
from pathlib import Path
from socketserver import ThreadingMixIn
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from grisea.errors import InputError
from grisea.gui.desk import Desk
from grisea.gui.guard import Guard
from grisea.gui.routes import application

LOOPBACK = "127.0.0.1"


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@dataclass(frozen=True)
class Page:
    address: str
    ticket: str  # an address that works once
    workspace: Path
    quit: Event


@contextmanager
def serving(
    paths: Iterable[Path], output: Path, port: int = 0, threads: int | None = None
) -> Iterator[Page]:
    """Serve on other threads until the block ends, and then delete the uploads."""
    *roots, output = (Path(abspath(path.expanduser())) for path in (*paths, output))  # noqa: PTH100
    for root in roots:
        if not root.exists():
            raise InputError(f"{root} does not exist. Check the path.")
    with ExitStack() as stack:
        try:
            server = stack.enter_context(_Server((LOOPBACK, port), _Quiet))
        except OSError as error:
            remedy = "Choose another, or leave out --port."
            raise InputError(f"Cannot use port {port}: {error.strerror}. {remedy}") from error
        temporary = TemporaryDirectory(prefix="grisea-gui-", ignore_cleanup_errors=True)
        workspace, quit = Path(stack.enter_context(temporary)), Event()
        desk = Desk(tuple(roots), workspace, output, threads)
        stack.enter_context(closing(desk.worker))
        guard = Guard(application(desk, quit.set))
        server.set_app(guard)
        Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        stack.callback(server.shutdown)
        origin = f"http://{LOOPBACK}:{server.server_port}"
        yield Page(f"{origin}/{guard.token}/", f"{origin}/{guard.ticket}", workspace, quit)
