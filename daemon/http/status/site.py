"""The status page's listener: who may ask, and for what."""

import ipaddress
from functools import cached_property
from http import HTTPStatus
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from termsieve.daemon.config import CurrentConfig
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.http.listener import reply
from termsieve.daemon.http.status.history import History
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.settings import STATUS_DEFAULT, Address, Role

if TYPE_CHECKING:
    from termsieve.daemon.http.status.page import Page

_ASSETS = {"/page.css": "text/css", "/page.js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(self, current: CurrentConfig, health: Health, filter: Filter, role: Role) -> None:
        self._parts = current, health, filter, role
        self.history = History(filter)
        settings = current().status
        own = Address.parse(settings.listen or STATUS_DEFAULT, "status.listen").host
        self._hosts = {host.lower() for host in ("localhost", own, *settings.hosts)}

    def __call__(self, request: WSGIEnvironment, start: StartResponse) -> list[bytes]:
        if not self._is_known(request.get("HTTP_HOST", "")):
            return reply(start, HTTPStatus.FORBIDDEN, "unknown host name; add it to status.hosts\n")
        path, kind = request["PATH_INFO"], "text/html"
        text: str | None
        if path in _ASSETS:
            text, kind = (files(__package__) / path[1:]).read_text("utf-8"), _ASSETS[path]
        elif path == "/":
            text = self._page.whole()
        else:
            body = request["wsgi.input"].read(int(request["CONTENT_LENGTH"]))
            form = parse_qs(body.decode(errors="replace"))
            text = self._page.part(path[1:], form.get("text", [""])[0])
        if text is None:
            return reply(start, HTTPStatus.NOT_FOUND)
        return reply(start, HTTPStatus.OK, text, kind, _HEADERS.items())

    def _is_known(self, header: str) -> bool:
        """A web site can point a name of its own at this listener, but never an IP address."""
        try:
            host = urlsplit(f"//{header}").hostname or ""
            return host in self._hosts or ipaddress.ip_address(host) is not None
        except ValueError:
            return False

    @cached_property
    def _page(self) -> "Page":
        from termsieve.daemon.http.status.page import Page  # Most daemons are never looked at.

        return Page(*self._parts, self.history)
