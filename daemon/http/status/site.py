"""The status page's listener: who may ask, and for what."""

import ipaddress
from functools import cached_property
from http import HTTPStatus
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from termsieve.daemon.http.listener import Request, Response, refusal
from termsieve.daemon.http.status.throughput import Throughput
from termsieve.daemon.process.runtime import Runtime
from termsieve.daemon.process.settings import STATUS_DEFAULT, Address

if TYPE_CHECKING:
    from termsieve.daemon.http.status.page import Page

_ASSETS = {"/page.css": "text/css; charset=utf-8", "/page.js": "text/javascript; charset=utf-8"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.throughput = Throughput()
        settings = runtime.config.status
        own = Address.parse(settings.listen or STATUS_DEFAULT, "status.listen").host
        self._hosts = {host.lower() for host in ("localhost", own, *settings.hosts)}

    def __call__(self, request: Request) -> Response:
        if not self._is_known(request.headers.get("Host", "")):
            return refusal(HTTPStatus.FORBIDDEN, "unknown host name; add it to status.hosts")
        return self._route(request)._replace(headers=_HEADERS)

    def _is_known(self, header: str) -> bool:
        """A web site can point a name of its own at this listener, but never an IP address."""
        try:
            host = urlsplit(f"//{header}").hostname or ""
            return host in self._hosts or ipaddress.ip_address(host) is not None
        except ValueError:
            return False

    def _route(self, request: Request) -> Response:
        match request.method, request.path:
            case "GET", "/":
                html = self._page.whole()
            case "GET", "/health":
                html = self._page.health()
            case "GET", "/model":
                html = self._page.model()
            case "POST", "/try":
                form = parse_qs(request.body.decode(errors="replace"))
                html = self._page.trial(form.get("text", [""])[0])
            case "GET", path if path in _ASSETS:
                return Response((files(__package__) / path[1:]).read_bytes(), type=_ASSETS[path])
            case _:
                return refusal(HTTPStatus.NOT_FOUND)
        return Response(html.encode(), type="text/html; charset=utf-8")

    @cached_property
    def _page(self) -> "Page":
        from termsieve.daemon.http.status.page import Page  # Most daemons are never looked at.

        return Page(self._runtime, self.throughput)
