"""`/metrics`, `/healthz` and `/readyz`. They show no vocabulary, so they may listen widely."""

from http import HTTPStatus

from prometheus_client import generate_latest

from termsieve.daemon.http.listener import Request, Response, refusal
from termsieve.daemon.process.runtime import Runtime


def answer(runtime: Runtime, request: Request) -> Response:
    match request.method, request.path:
        case "GET", "/metrics":
            return Response(generate_latest(), type="text/plain; version=0.0.4; charset=utf-8")
        case "GET", "/healthz":
            return _verdict(runtime.alive, "stalled")
        case "GET", "/readyz":
            return _verdict(runtime.state == "ready", runtime.state)
    return refusal(HTTPStatus.NOT_FOUND)


def _verdict(good: bool, otherwise: str) -> Response:
    return Response(b"ok\n") if good else refusal(HTTPStatus.SERVICE_UNAVAILABLE, otherwise)
