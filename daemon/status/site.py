"""The status page's listener: who may ask, and for what."""

import ipaddress
from http import HTTPStatus
from urllib.parse import urlsplit

from termsieve.daemon.listener import Request, Response, refusal
from termsieve.daemon.runtime import Runtime
from termsieve.daemon.settings import STATUS_DEFAULT, Address
from termsieve.daemon.status.throughput import Throughput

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
        return refusal(HTTPStatus.NOT_FOUND)
