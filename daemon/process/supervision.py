"""The process around a run's loops: its signals, logs, listeners and service manager."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue

from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.http.listener import listening
from termsieve.daemon.http.probes import probes
from termsieve.daemon.process import logs, metrics
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.reload import Reloadable
from termsieve.daemon.process.settings import HTTP_DEFAULT, OFF, STATUS_DEFAULT, Role
from termsieve.daemon.process.systemd import Notifier

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_FINISHED = 0  # No signal has this number.


@contextmanager
def supervised(current: Reloadable, health: Health, filter: Filter, role: Role) -> Iterator[None]:
    config = current()
    logs.configure(config.log)
    current.listeners.append(filter.configure)
    metrics.describe(role, bool(filter.pinned), lambda: health.state == "ready")

    def wanted(listen: str | None) -> bool:
        return listen != OFF and bool(listen or config.kafka)

    with ExitStack() as stack:
        chores: list[Callable[[], None]] = [filter.survey.report] if config.kafka else []
        stack.enter_context(_attending(current, health, chores))
        if wanted(listen := config.http.listen):
            answer = probes(health)
            address = stack.enter_context(listening(answer, "http.listen", listen, HTTP_DEFAULT))
            log.info("metrics at http://%s/metrics", address)
        if wanted(listen := config.status.listen):
            from termsieve.daemon.http.status.site import Site

            site = Site(current, health, filter, role)
            chores.append(site.history.sample)
            address = stack.enter_context(listening(site, "status.listen", listen, STATUS_DEFAULT))
            log.info("status page at http://%s/", address)
        yield


@contextmanager
def _attending(
    current: Reloadable, health: Health, chores: list[Callable[[], None]]
) -> Iterator[None]:
    """A thread that acts on signals. A handler only queues them, as it may not take a lock."""
    signals: SimpleQueue[int] = SimpleQueue()

    def enqueue(number: int, _: object) -> None:
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)  # A second Ctrl-C does not wait.
        signals.put(number)

    def attend() -> None:
        notifier, number = Notifier(health), None
        while number != _FINISHED:
            number = None
            with suppress(Empty):
                number = signals.get(timeout=_TICK_SECONDS)
            # Were this thread to die, nothing would stop the daemon.
            try:
                if number == signal.SIGHUP:
                    notifier.send(f"STATUS={current.reload()}")
                elif number is not None:
                    health.stopping.set()
                notifier.tick()
                for chore in chores:
                    chore()
            except Exception:
                log.exception("the supervisor met an unexpected error")

    signal.signal(signal.SIGTERM, enqueue)
    signal.signal(signal.SIGHUP, enqueue)
    if current().kafka:
        signal.signal(signal.SIGINT, enqueue)
    thread = threading.Thread(target=attend, name="supervisor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        signals.put(_FINISHED)
        thread.join()
