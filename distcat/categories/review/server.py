"""The page's HTTP server. It answers only this machine, its own page, and whoever has its token."""

import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Protocol
from urllib.parse import parse_qs, urlsplit

from distcat.categories.review.requests import REQUESTS
from distcat.errors import DistcatError, UserError

_LOOPBACK = "127.0.0.1"
_MOST_BYTES = 16 << 20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page states the rest of its policy
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}


class Page(Protocol):
    def page(self) -> str: ...

    def call(self, name: str, body: bytes) -> object: ...


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, review: Page, port: int = 0) -> None:
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise UserError(f"cannot listen on port {port} ({error.strerror}); choose another with --port") from None
        self.review, self.token, port = review, secrets.token_urlsafe(32), self.server_address[1]
        self.hosts = [f"{_LOOPBACK}:{port}", f"localhost:{port}"]
        self.url = f"http://{self.hosts[0]}/?token={self.token}"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own would look up the machine's name


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        if not self._admits():
            return
        if urlsplit(self.path).path == "/":
            self._answer(self.server.review.page, "text/html")
        else:
            self._send(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if not self._admits():
            return
        name, length = urlsplit(self.path).path.removeprefix("/"), self.headers.get("Content-Length", "")
        if name not in REQUESTS:
            self._send(HTTPStatus.NOT_FOUND, "There is no such request.")
        elif not length.isdecimal() or int(length) > _MOST_BYTES:
            self._send(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request states its length, up to {_MOST_BYTES:,}.")
        else:
            body, review = self.rfile.read(int(length)), self.server.review
            self._answer(lambda: json.dumps(review.call(name, body), separators=(",", ":")), "application/json")

    def _answer(self, reply: Callable[[], str], kind: str) -> None:
        try:
            text = reply()
        except (DistcatError, OSError) as error:
            is_mistake = isinstance(error, UserError)
            self._send(HTTPStatus.BAD_REQUEST if is_mistake else HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
        else:
            self._send(HTTPStatus.OK, text, kind)

    def _admits(self) -> bool:
        """Another site can point a name of its own at this address, or have the browser send requests to it."""
        host, token = self.headers.get("Host"), parse_qs(self.path.partition("?")[2]).get("token", [""])[0]
        if host not in self.server.hosts or self.headers.get("Origin") not in (None, f"http://{host}"):
            self._send(HTTPStatus.FORBIDDEN, "This server answers only its own page.")
        elif not secrets.compare_digest(token.encode(), self.server.token.encode()):
            self._send(HTTPStatus.FORBIDDEN, "Open the whole address that distcat review printed when it last started.")
        else:
            return True
        return False

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Nothing is logged, since each address holds the token."""
