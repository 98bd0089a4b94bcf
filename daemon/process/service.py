"""`termsieve run` on Kafka: checks the cluster, then keeps each loop of the role going."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing

from termsieve.connectors.kafka.client import TIMEOUT, Admin, client_for
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import prepare
from termsieve.daemon.filter.kafka_loop import FilterLoop
from termsieve.daemon.filter.lag import Lag
from termsieve.daemon.filter.model_follower import Feed
from termsieve.daemon.learner.loop import LearnerLoop
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.runtime import Runtime
from termsieve.models.snapshot import kernel

log = logging.getLogger(__name__)

Loop = Callable[[], None]

_FIRST_RETRY, _SLOWEST_RETRY = 0.25, 5.0
_ELECTION_SECONDS = 30.0


def serve(runtime: Runtime) -> None:
    """Run until `runtime.stopping` is set. A fault before the loops start is final."""
    settings, stopping = runtime.config.kafka, runtime.stopping
    assert settings
    client = client_for(settings)
    with closing(client.admin()) as admin:
        _prepare(admin, settings, runtime)

    # A batch is tens of thousands of short-lived tuples, which are not worth searching for cycles.
    gc.set_threshold(100_000)
    loops: dict[str, Loop] = {}  # The first is the main one, which liveness follows.
    if runtime.role != "learn":
        with runtime.busy():  # Compile now, or the whole group would wait for it.
            kernel.apply(runtime.filter.snapshot.table, ["one wörd"], runtime.config.emit)
        feed = None if runtime.pinned else Feed(client, settings, stopping)
        lag = Lag(client, settings, stopping)
        loops = {"filter": FilterLoop(runtime, client, settings, feed, lag).run, "lag": lag.run}
        if feed:
            loops["models"] = feed.run
    if runtime.role != "filter" and not runtime.pinned:
        loops["learner"] = LearnerLoop(runtime, client, settings).run
    _run_together(loops, runtime)


def _prepare(admin: Admin, settings: KafkaSettings, runtime: Runtime) -> None:
    """A cluster that answers may still be replacing a leader or its controller."""
    deadline = time.monotonic() + _ELECTION_SECONDS
    while True:
        try:
            wanted = {"models": not runtime.pinned, "dead_letters": runtime.role != "learn"}
            return prepare(admin, settings, **wanted)
        except Unavailable:
            if time.monotonic() > deadline or runtime.stopping.wait(_FIRST_RETRY):
                raise


def _run_together(loops: dict[str, Loop], runtime: Runtime) -> None:
    """If one loop dies the others are stopped in good order, and then its error is raised."""
    errors: list[BaseException] = []

    def watched(name: str, main: bool) -> None:
        try:
            _persist(name, loops[name], runtime, main)
        except BaseException as error:
            errors.append(error)
        finally:
            runtime.stopping.set()

    first, *others = loops
    threads = [threading.Thread(None, watched, n, (n, False), daemon=True) for n in others]
    for thread in threads:
        thread.start()
    watched(first, True)
    runtime.ready = False
    deadline = time.monotonic() + TIMEOUT  # A refresh that is cut short has published nothing.
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    if errors:
        raise errors[0]


def _persist(name: str, loop: Loop, runtime: Runtime, main: bool) -> None:
    delay = _FIRST_RETRY
    while not runtime.stopping.is_set():
        began = time.monotonic()
        try:
            loop()
        except Unavailable as error:
            log.warning("%s: %s", name, error)
            metrics.RECONNECTS.labels(name).inc()
            if main:
                runtime.ready = False
                runtime.beat()
            lasted = time.monotonic() - began > 2 * TIMEOUT
            delay = _FIRST_RETRY if lasted else min(2 * delay, _SLOWEST_RETRY)
            runtime.stopping.wait(delay)
            gc.collect()  # kafka-python leaves each refused connection's socket to the collector.
