"""A run's signals, logs and listeners."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from termsieve.daemon.runtime import Runtime


@contextmanager
def supervised(runtime: Runtime) -> Iterator[None]:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("termsieve").setLevel(runtime.config.log.level.upper())
    signal.signal(signal.SIGTERM, lambda *_: runtime.stopping.set())
    if runtime.config.kafka:
        signal.signal(signal.SIGINT, lambda *_: runtime.stopping.set())
    if runtime.config.http.listen:
        from prometheus_client import start_http_server

        host, _, port = runtime.config.http.listen.rpartition(":")
        start_http_server(int(port), host)
    yield
