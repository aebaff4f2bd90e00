"""The page's requests, each handed to the desk."""

import json
import traceback
from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bottle import Bottle, HTTPResponse, request, response, static_file

import grisea
from grisea.errors import InputError
from grisea.gui import folders
from grisea.gui.desk import Desk
from grisea.gui.worker import Cancelled

STATIC = Path(__file__).with_name("static")
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# A report that was opened from a folder may hold anything, so it gets no scripts and no origin.
REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
CHUNK = 2**22


def application(desk: Desk, stop: Callable[[], None]) -> Bottle:
    app = Bottle()

    def complaint(error: Exception) -> dict[str, str]:
        if isinstance(error, InputError):
            return {"error": desk.reach.without_uploads(str(error))}
        traceback.print_exception(error)
        return {"error": f"grisea is at fault ({error!r}). Its terminal has the details."}

    def complaining(route: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(route)
        def answer(**arguments: Any) -> Any:
            try:
                return route(**arguments)
            except Exception as error:
                response.status = 400 if isinstance(error, InputError) else 500
                return complaint(error)

        return answer

    app.install(complaining)

    @app.get("/")
    @app.get("/static/<name>")
    def static(name: str = "index.html") -> Any:
        return static_file(name, STATIC, TYPES.get(Path(name).suffix, False))

    @app.post("/run")
    def run() -> Iterator[str]:
        """A line of JSON for each step, and last one for how it ended."""
        response.content_type = "application/x-ndjson"
        try:
            for message in desk.run(request.json):
                yield json.dumps(message) + "\n"
        except Cancelled:
            yield '{"cancelled": true}\n'
        except Exception as error:
            yield json.dumps(complaint(error)) + "\n"

    app.get("/state")(desk.state)
    app.post("/cancel")(desk.worker.cancel)
    app.post("/quit")(stop)
    _scans(app, desk)
    _results(app, desk)
    return app


def _scans(app: Bottle, desk: Desk) -> None:
    @lru_cache(1)
    def volume(path: str, series: str | None) -> Any:
        return grisea.read_volume(desk.reach.readable(path), series=series)

    @app.post("/room")
    def room() -> None:
        desk.uploads.check_room(request.json["bytes"], request.json["files"])

    @app.put("/drops/<key:re:[0-9a-f]{1,32}>")
    def upload(key: str) -> None:
        stream = request.environ["wsgi.input"]
        desk.uploads.receive(key, request.query.name, stream, request.content_length)

    @app.post("/drops/<key:re:[0-9a-f]{1,32}>")
    def open_drop(key: str) -> dict[str, Any]:
        return desk.open(desk.uploads.drop(key))

    @app.post("/open")
    def open_path() -> dict[str, Any]:
        return desk.open(desk.reach.inside(request.json["path"]))

    @app.post("/browse")
    def browse() -> dict[str, Any]:
        path = request.json["path"]
        return folders.listing(path and desk.reach.inside(path), desk.reach)

    @app.post("/scan")
    def scan() -> dict[str, Any]:
        from grisea.gui.sheets import describe_grid

        volume.cache_clear()
        found = volume(**request.json)
        return {"grid": describe_grid(found), "source": found.sha256}

    @app.post("/scan/voxels")
    def voxels() -> Iterator[bytes]:
        return _raw(volume(**request.json).image.data)


def _results(app: Bottle, desk: Desk) -> None:
    app.post("/cohort/scan")(lambda: desk.open_cohort_scan(**request.json))
    app.post("/cohort/mark")(lambda: desk.mark(**request.json))
    app.get("/results/<number:int>")(desk.describe)
    app.delete("/results/<number:int>")(desk.close)
    app.post("/results/<number:int>/keep")(desk.keep)

    @app.get("/results/<number:int>/layers/<kind>/<key>")
    def layer(number: int, kind: str, key: str) -> Iterator[bytes]:
        return _raw(desk.sheet(number).layer(kind, key))

    @app.post("/results/<number:int>/correction")
    def correct(number: int) -> dict[str, Any]:
        """The body has the voxels' flat indices as uint32, and then their labels as uint8."""
        import numpy as np

        count, rest = divmod(request.content_length, 5)
        if rest or not 0 <= count <= desk.sheet(number).result.labels.size:
            raise InputError("This correction does not fit the result. Reload the page.")
        body = request.body.read()
        labels = np.frombuffer(body[4 * count :], np.uint8)
        return desk.correct(number, np.frombuffer(body, np.uint32, count), labels)

    @app.get("/results/<number:int>/histogram")
    def histogram(number: int) -> dict[str, Any]:
        sheet = desk.sheet(number)
        scans = {key: sheet.scans[key]() for key in request.query.getall("scan")[:2]}
        return grisea.histogram(sheet.result, scans)

    @app.get("/results/<number:int>/agreement/<other:int>")
    def compare(number: int, other: int) -> dict[str, Any]:
        from grisea.gui.sheets import agreement

        return agreement(desk.sheet(number), desk.sheet(other))

    @app.get("/results/<number:int>/report")
    def report(number: int) -> HTTPResponse:
        page = desk.sheet(number).result.files["report.html"].read_bytes()
        return HTTPResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})

    @app.get("/results/<number:int>/download")
    def download(number: int) -> Any:
        entry = desk.entry(number)
        entry.check(desk.reach)
        response.content_type = "application/zip"
        name = quote(entry.name(), errors="replace")
        response.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{name}.zip")
        return entry.packed(desk.workspace)


def _raw(array: Any) -> Iterator[bytes]:
    flat = array.ravel().view("uint8")
    response.content_type, response.content_length = "application/octet-stream", flat.size
    return (flat[start : start + CHUNK].tobytes() for start in range(0, flat.size, CHUNK))
