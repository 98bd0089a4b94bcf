"""The process around a run's loops: its signals, logs, listeners and service manager."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue

from termsieve.daemon.http import probes
from termsieve.daemon.http.listener import listening
from termsieve.daemon.process import logs, metrics
from termsieve.daemon.process.reload import reload
from termsieve.daemon.process.runtime import Runtime
from termsieve.daemon.process.settings import HTTP_DEFAULT, OFF, STATUS_DEFAULT
from termsieve.daemon.process.systemd import Notifier

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_FINISHED = 0  # No signal has this number.


@contextmanager
def supervised(runtime: Runtime) -> Iterator[None]:
    config = runtime.config
    logs.configure(config.log)
    metrics.describe(runtime.role, bool(runtime.pinned), lambda: runtime.state == "ready")

    def wanted(listen: str | None) -> bool:
        return listen != OFF and bool(listen or config.kafka)

    with ExitStack() as stack:
        chores: list[Callable[[], None]] = []
        stack.enter_context(_attending(runtime, chores))
        if wanted(listen := config.http.listen):
            answer = partial(probes.answer, runtime)
            address = stack.enter_context(listening(answer, "http.listen", listen, HTTP_DEFAULT))
            log.info("metrics at http://%s/metrics", address)
        if wanted(listen := config.status.listen):
            from termsieve.daemon.http.status.site import Site

            site = Site(runtime)
            chores.append(site.throughput.sample)
            address = stack.enter_context(listening(site, "status.listen", listen, STATUS_DEFAULT))
            log.info("status page at http://%s/", address)
        yield


@contextmanager
def _attending(runtime: Runtime, chores: list[Callable[[], None]]) -> Iterator[None]:
    """A thread that acts on signals. A handler only queues them, as it may not take a lock."""
    signals: SimpleQueue[int] = SimpleQueue()

    def enqueue(number: int, _: object) -> None:
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)  # A second Ctrl-C does not wait.
        signals.put(number)

    signal.signal(signal.SIGTERM, enqueue)
    signal.signal(signal.SIGHUP, enqueue)
    if runtime.config.kafka:
        signal.signal(signal.SIGINT, enqueue)
    thread = threading.Thread(None, _attend, "supervisor", (runtime, signals, chores), daemon=True)
    thread.start()
    try:
        yield
    finally:
        signals.put(_FINISHED)
        thread.join()


def _attend(runtime: Runtime, signals: SimpleQueue[int], chores: list[Callable[[], None]]) -> None:
    notifier, number = Notifier(runtime), None
    while number != _FINISHED:
        number = None
        with suppress(Empty):
            number = signals.get(timeout=_TICK_SECONDS)
        # Were this thread to die, nothing would stop the daemon.
        try:
            if number == signal.SIGHUP:
                notifier.send(f"STATUS={reload(runtime)}")
            elif number is not None:
                runtime.stopping.set()
            notifier.tick()
            for chore in chores:
                chore()
        except Exception:
            log.exception("the supervisor met an unexpected error")
