"""What both sites share: their guards, pages, downloads and server."""

import gc
import io
import ipaddress
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import polars as pl
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phrasespace import __version__
from phrasespace.errors import InputError, PhrasespaceError, check_range, warn
from phrasespace.output import write_table
from phrasespace.render.pages import STATIC, render

LOOPBACK = "127.0.0.1"
LONGEST_URL = 16_384
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    # A link is a password here, so it must not follow a reader to another site.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache, private",
}


@dataclass(frozen=True)
class Address:
    """Where a server listens, and where a proxy in front of it is reached."""

    host: str = LOOPBACK
    port: int = 0
    public_url: str | None = None

    def __post_init__(self) -> None:
        check_range("port", self.port, 0, 65535)
        if self.public_url is not None:
            parts = urlsplit(self.public_url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.query:
                raise InputError(
                    f"--public-url must be like https://example.org/study, not {self.public_url!r}."
                )

    @property
    def is_local(self) -> bool:
        try:
            return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False

    @property
    def names(self) -> list[str]:
        """The Host headers to answer. Another site could point its own name at loopback."""
        if not self.is_local:
            return ["*"]
        public = urlsplit(self.public_url or "").hostname
        return [LOOPBACK, "localhost", "[::1]", self.host, *filter(None, [public])]


class _Guard:
    """Refuses an overlong address, and adds the headers that every answer has."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        app = self.app
        if len(scope.get("path", "")) + len(scope.get("query_string", b"")) > LONGEST_URL:
            app = PlainTextResponse(f"An address has at most {LONGEST_URL:,} characters.", 414)
        await app(scope, receive, with_headers)


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Links start at `root`, which is relative, so a proxy may serve the site under any path."""
    root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    return HTMLResponse(render(template, root=root, **values), status)


def download(table: pl.DataFrame, name: str) -> Response:
    """CSV in which no cell runs as a formula. The byte order mark tells Excel that it is UTF-8."""
    stream = io.StringIO()
    write_table(table, stream, "csv")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(stream.getvalue().encode("utf-8-sig"), media_type="text/csv", headers=headers)


def _plain_failure(request: Request, status: int, message: str) -> Response:
    return page(request, "error.html", status, message=message)


def new_app(
    address: Address,
    largest_body: int,
    failure: Callable[[Request, int, str], Response] = _plain_failure,
    **options: Any,
) -> FastAPI:
    """A mistake gets the page that `failure` makes, or JSON under /api/."""
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(
        version=__version__, docs_url=None, redoc_url=None, max_body_size=largest_body, **options
    )
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=address.names, www_redirect=False)
    app.add_middleware(_Guard)
    app.mount("/static", StaticFiles(directory=STATIC))

    def refuse(request: Request, error: Exception) -> Response:
        status, message = 404 if isinstance(error, LookupError) else 422, str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, f"{error.detail}."
        elif isinstance(error, RequestValidationError):
            faults = (
                f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}." for e in error.errors()[:3]
            )
            message = " ".join(fault.removeprefix(": ") for fault in faults)
        if request.url.path.startswith("/api/"):
            return JSONResponse({"detail": message}, status)
        return failure(request, status, message)

    for kind in (PhrasespaceError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    return app


def listen(address: Address) -> tuple[socket.socket, str]:
    """A listening socket, and the address at which this machine reaches it."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family, backlog=512)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address.host}, port {address.port}: {error.strerror}. "
            "Choose another with --port, or --port 0 for any free one."
        ) from error
    # Without this, a reply that is sent in two parts waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not address.is_local:
        warn(f"Other machines can reach {address.host}, and the connection is not encrypted.")
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(address.host, address.host)
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until interrupted. Requests are not logged, since their addresses are secrets."""
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=5
    )
    # A rendered page is garbage in a cycle, with its tables. A command collects that too seldom.
    gc.freeze()
    gc.collect()
    gc.set_threshold(1000)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
