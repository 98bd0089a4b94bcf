"""A small HTTP listener, which both the probes and the status page are served from."""

import errno
import logging
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from termsieve.daemon.process.settings import Address
from termsieve.errors import ConfigError, TermsieveError

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 * 1024


class Request(NamedTuple):
    method: str  # GET or POST. A HEAD is answered as a GET, less the body.
    path: str
    headers: Message
    body: bytes


class Response(NamedTuple):
    body: bytes
    status: HTTPStatus = HTTPStatus.OK
    type: str = "text/plain; charset=utf-8"
    headers: Mapping[str, str] = {}


Application = Callable[[Request], Response]


def refusal(status: HTTPStatus, why: str = "") -> Response:
    return Response(f"{why or status.phrase.lower()}\n".encode(), status)


@contextmanager
def listening(
    application: Application, key: str, configured: str | None, default: str
) -> Iterator[Address]:
    """Serve for the length of the block. Only a port that nobody chose may give way."""
    address = Address.parse(configured or default, key)
    try:
        server = _Server(address, application)
    except OSError as error:
        taken = error.errno == errno.EADDRINUSE
        if configured or not taken:
            failure = TermsieveError if taken else ConfigError
            raise failure(f"{key}: cannot listen on {address}: {error.strerror}") from None
        server = _Server(Address(address.host, 0), application)
        log.info("%s: %s is taken, so this copy uses %s", key, address, server.address)
    with server:
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        try:
            yield server.address
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 64

    def __init__(self, address: Address, application: Application) -> None:
        self.address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        super().__init__(address, _Handler)
        self.address = Address(address.host, self.server_address[1])
        self.application = application

    def handle_error(self, *_: Any) -> None:
        log.debug("a connection failed", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def _answer(self) -> None:
        response = self._response()
        self.send_response_only(response.status)
        self.send_header("Content-Type", response.type)
        self.send_header("Content-Length", str(len(response.body)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST = _answer

    def _response(self) -> Response:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            limit = f"the limit is {MAX_BODY_BYTES // 1024} KiB"
            return refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, limit)
        method = "GET" if self.command == "HEAD" else self.command
        body = self.rfile.read(int(length))
        request = Request(method, self.path.partition("?")[0], self.headers, body)
        try:
            return self.server.application(request)
        except Exception:
            log.exception("a request failed")
            return refusal(HTTPStatus.INTERNAL_SERVER_ERROR)

    def log_message(self, *_: Any) -> None:
        """A request line may hold anything."""
