"""A time limit for the calls in both libraries that have none."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from termsieve.connectors.kafka.client import TIMEOUT

T = TypeVar("T")


def within(call: Callable[[], T], seconds: float = TIMEOUT) -> T:
    """Return what the call does, or raise `TimeoutError` and leave it to end by itself."""
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    # Not a pool's thread, which would hold up the process's exit.
    threading.Thread(target=attempt, name="kafka-call", daemon=True).start()
    return outcome.result(seconds)


def let_go(owner: object, attribute: str) -> None:
    """Drop a librdkafka client. It closes with its last reference, which can take for ever."""
    with suppress(TimeoutError):
        within(lambda: setattr(owner, attribute, None), 2)
