"""Serves a WSGI application from a thread: the probes, or the status page."""

import errno
import io
import logging
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from termsieve.daemon.process.settings import Address
from termsieve.errors import ConfigError, TermsieveError

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 * 1024


def reply(
    start: StartResponse,
    status: HTTPStatus,
    text: str | None = None,
    kind: str = "text/plain",
    headers: Iterable[tuple[str, str]] = (),
) -> list[bytes]:
    start(f"{status} {status.phrase}", [("Content-Type", f"{kind}; charset=utf-8"), *headers])
    return [(f"{status.phrase.lower()}\n" if text is None else text).encode()]


@contextmanager
def listening(
    application: WSGIApplication, key: str, configured: str | None, default: str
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


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def __init__(self, address: Address, application: WSGIApplication) -> None:
        # `[::]` means every interface: IPv4 too, and IPv4 alone on a host that lacks IPv6.
        both = address.host == "::" and socket.has_dualstack_ipv6()
        host = "0.0.0.0" if address.host == "::" and not both else address.host
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        bound = socket.create_server((host, address.port), family=family, dualstack_ipv6=both)
        super().__init__(address, _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.address = bound, Address(host, bound.getsockname()[1])
        self.server_name, self.server_port = self.address
        self.setup_environ()
        self._application = application
        self.set_app(self._answer)

    def _answer(self, request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        length = request["CONTENT_LENGTH"] = request["CONTENT_LENGTH"] or "0"
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            limit = f"the limit is {MAX_BODY_BYTES // 1024} KiB\n"
            return reply(start, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, limit)
        if head := request["REQUEST_METHOD"] == "HEAD":
            request["REQUEST_METHOD"] = "GET"
        try:
            body = self._application(request, start)
        except Exception:  # wsgiref would print the error's words, which may quote a request.
            log.exception("a request failed")
            return reply(start, HTTPStatus.INTERNAL_SERVER_ERROR)
        return [] if head else body

    def handle_error(self, *_: Any) -> None:
        log.debug("a connection failed", exc_info=True)


class _Handler(WSGIRequestHandler):
    timeout = 10

    def get_stderr(self) -> io.StringIO:
        """Discards wsgiref's tracebacks about clients that went away."""
        return io.StringIO()

    def log_message(self, *_: Any) -> None:
        """A request line may hold anything."""
