"""`/metrics`, `/healthz` and `/readyz`. They show no vocabulary, so they may listen widely."""

from collections.abc import Iterable
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import make_wsgi_app

from termsieve.daemon.http.listener import reply
from termsieve.daemon.process.health import Health


def probes(health: Health) -> WSGIApplication:
    metrics: WSGIApplication = make_wsgi_app()

    def answer(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        state = health.state
        match request["REQUEST_METHOD"], request["PATH_INFO"]:
            case "GET", "/metrics":
                return metrics(request, start)
            case "GET", "/healthz" if health.alive:
                return reply(start, HTTPStatus.OK)
            case "GET", "/readyz" if state == "ready":
                return reply(start, HTTPStatus.OK)
            case "GET", "/healthz" | "/readyz":
                return reply(start, HTTPStatus.SERVICE_UNAVAILABLE, f"{state}\n")
        return reply(start, HTTPStatus.NOT_FOUND)

    return answer
