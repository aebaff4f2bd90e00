"""Who is answered: this machine's browser, at the secret address, on behalf of no other site."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

HOSTS = ("127.0.0.1", "localhost")  # on any port, since a tunnel may have another
POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",  # so that no scan stays in the browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
REFUSAL = b"Open the address that `grisea gui` printed, on the machine where it runs.\n"


@dataclass
class Guard:
    """A WSGI application that serves `app` under /TOKEN/.

    /TICKET leads there once. The browser is started with that, since other users of the machine
    can read a program's arguments.
    """

    app: Callable[..., Iterable[bytes]]
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    ticket: str | None = field(default_factory=lambda: secrets.token_urlsafe(24))

    def __call__(self, environ: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        def respond(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            return start(status, list((HEADERS | dict(headers)).items()), *error)

        first, slash, rest = environ["PATH_INFO"][1:].partition("/")
        if _is_local(environ):
            if slash and _same(first, self.token):
                return self.app({**environ, "PATH_INFO": slash + rest}, respond)
            if self.ticket and _same(first, self.ticket):
                first, self.ticket = self.token, None
            if _same(first, self.token):
                respond("303 See Other", [("Location", f"/{self.token}/")])
                return []
        respond("403 Forbidden", [("Content-Type", "text/plain")])
        return [REFUSAL]


def _is_local(environ: dict[str, Any]) -> bool:
    host = environ.get("HTTP_HOST", "")
    site = environ.get("HTTP_SEC_FETCH_SITE", "none")
    is_link = (
        environ.get("HTTP_SEC_FETCH_DEST") == "document" and environ["REQUEST_METHOD"] == "GET"
    )
    return (
        host.partition(":")[0] in HOSTS
        and environ.get("HTTP_ORIGIN") in (None, f"http://{host}")
        and (site in ("none", "same-origin") or is_link)
    )


def _same(text: str, secret: str) -> bool:
    return secrets.compare_digest(text.encode(), secret.encode())
