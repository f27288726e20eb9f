"""Who may reach the page: not other sites, and beyond this machine only with the password."""

import base64
import ipaddress
import secrets
import socket
from collections import Counter
from contextlib import suppress
from time import monotonic
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from barnface.monitor.settings import Server, is_loopback

_MOST_GUESSES = 20  # wrong passwords from one address in a minute
_LARGEST_BODY = 100_000  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, server: Server) -> None:
        self._app, self._password = app, server.password.get_secret_value().encode()
        own = socket.gethostname().lower()
        self._names = {server.host.lower(), *map(str.lower, server.names)}
        self._names |= {own, f"{own}.local"} if self._password else set()
        self._guesses: Counter[str] = Counter()
        self._minute = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if not self._is_ours(headers.get("host", "")):
            return PlainTextResponse(
                "To reach the monitor by this name, add it to server.names.", 403
            )
        arriving = (request.method, path, headers.get("sec-fetch-dest")) == ("GET", "/", "document")
        foreign = (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not arriving
        )
        if (
            foreign
            or headers.get("origin", f"://{headers['host']}").partition("://")[2] != headers["host"]
        ):
            return PlainTextResponse("Other sites may not use the monitor.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _LARGEST_BODY:
            return PlainTextResponse(
                f"A request must state its length, of at most {_LARGEST_BODY} bytes.", 413
            )
        return self._challenge(request) if self._password and path != "/healthz" else None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot be named by a number."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return (
                is_loopback(name)
                or name in self._names
                or bool(ipaddress.ip_address(name) and self._password)
            )
        return False

    def _challenge(self, request: Request) -> Response | None:
        if monotonic() - self._minute > 60:
            self._guesses, self._minute = Counter(), monotonic()
        client = request.client.host if request.client else ""
        if self._guesses[client] >= _MOST_GUESSES:
            return PlainTextResponse("Too many wrong passwords: wait a minute.", 429)
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        with suppress(ValueError):
            given = (
                credentials.encode("latin-1")
                if scheme.lower() == "bearer"
                else base64.b64decode(credentials).partition(b":")[2]
            )
            if secrets.compare_digest(given, self._password):
                return None
        self._guesses[client] += bool(credentials)
        return PlainTextResponse(
            "Give the password, with any name.",
            401,
            {"WWW-Authenticate": 'Basic realm="barnface", charset="UTF-8"'},
        )
