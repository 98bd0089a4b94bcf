"""`termsieve run` on Kafka: checks the cluster, then keeps each loop of the role going."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing

from termsieve.connectors.kafka.client import TIMEOUT, Client
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.failures import LoginFailed, Unavailable
from termsieve.connectors.kafka.horizon import refuse_sharing
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import prepare
from termsieve.connectors.kafka.values import compacted_topics
from termsieve.daemon.config import CurrentConfig
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.filter.kafka_loop import FilterLoop
from termsieve.daemon.filter.lag import Lag
from termsieve.daemon.filter.model_follower import ModelFollower
from termsieve.daemon.learner.handover import Handover
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.replica import Replica
from termsieve.daemon.process.settings import Role
from termsieve.models.text.tokenizer import tokenize

log = logging.getLogger(__name__)

Loop = Callable[[], None]

_FIRST_RETRY, _SLOWEST_RETRY = 0.25, 5.0
_ELECTION_SECONDS = 30.0


def serve(current: CurrentConfig, health: Health, filter: Filter, role: Role) -> None:
    """Run until `health.stopping` is set. A fault before the loops start is final."""
    settings, stopping = current().kafka, health.stopping
    assert settings
    client = client_for(settings, lambda side, seconds: metrics.THROTTLED.labels(side).inc(seconds))
    filters, learns = role != "learn", role != "filter" and not filter.pinned
    wanted = {"models": not filter.pinned, "dead_letters": filters, "examples": learns}
    compacted = _prepare(client, settings, wanted, stopping)
    replica = Replica(current, settings, health, filter, client, Handover(), compacted)
    try:
        replica.new_values().check()
    except LoginFailed:
        raise
    except Unavailable as error:  # The loops wait for a registry that is away.
        log.warning("%s", error)

    # A batch is tens of thousands of short-lived tuples, which are not worth searching for cycles.
    gc.set_threshold(100_000)
    loops: dict[str, Loop] = {}  # The first is the main one, which liveness follows.
    closers: dict[str, Loop] = {}
    main_done = threading.Event()
    if filters:
        with health.busy():  # Compile now, or the whole group would wait for it.
            tokens = tokenize(["one wörd"], filter.snapshot.tokenizer)
            filter.results(tokens, filter.snapshot, counted=False)
        follower = ModelFollower(
            client, settings, stopping, filter.vectors, metrics.DAMAGED.inc, replica.handover.opened
        )
        lag = Lag(client, settings, stopping)
        loop = FilterLoop(replica, None if filter.pinned else follower, lag)
        loops = {"filter": loop.run, "lag": lag.run}
        if not filter.pinned:
            loops["models"] = follower.run
    if learns:
        from termsieve.daemon.learner.loop import LearnerLoop  # A filter need not load the methods.

        learner = LearnerLoop(replica, main_done if filters else None)
        loops["learner"], closers["learner"] = learner.run, learner.close
    _run_together(loops, closers, health, main_done)


def _prepare(
    client: Client, settings: KafkaSettings, wanted: dict[str, bool], stopping: threading.Event
) -> set[str]:
    """Check and create topics, and return the compacted ones."""
    with closing(client.admin()) as admin:
        # A cluster that answers may still be replacing a leader or its controller.
        deadline = time.monotonic() + _ELECTION_SECONDS
        while True:
            try:
                prepare(admin, settings, **wanted)
                if wanted["models"]:
                    with closing(ModelReader(client, admin, settings)) as reader:
                        refuse_sharing(admin, settings, reader.latest)
                return compacted_topics(admin, settings)
            except Unavailable:
                if time.monotonic() > deadline or stopping.wait(_FIRST_RETRY):
                    raise


def _run_together(
    loops: dict[str, Loop], closers: dict[str, Loop], health: Health, main_done: threading.Event
) -> None:
    """If one loop dies the others are stopped in good order, and then its error is raised."""
    errors: list[BaseException] = []

    def watched(name: str, main: bool) -> None:
        try:
            _persist(name, loops[name], health, main)
        except BaseException as error:
            errors.append(error)
        finally:
            health.stopping.set()
            if name in closers:
                closers[name]()

    first, *others = loops
    threads = [threading.Thread(None, watched, n, (n, False), daemon=True) for n in others]
    for thread in threads:
        thread.start()
    watched(first, True)
    main_done.set()
    health.ready = False
    deadline = time.monotonic() + TIMEOUT  # A refresh that is cut short has published nothing.
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    if errors:
        raise errors[0]


def _persist(name: str, loop: Loop, health: Health, main: bool) -> None:
    delay = _FIRST_RETRY
    while not health.stopping.is_set():
        began = time.monotonic()
        try:
            loop()
        except Unavailable as error:
            log.warning("%s: %s", name, error)
            metrics.RECONNECTS.labels(name).inc()
            if main:
                health.ready = False
                health.beat()
            lasted = time.monotonic() - began > 2 * TIMEOUT
            delay = _FIRST_RETRY if lasted else min(2 * delay, _SLOWEST_RETRY)
            health.stopping.wait(delay)
            gc.collect()  # kafka-python leaves each refused connection's socket to the collector.
