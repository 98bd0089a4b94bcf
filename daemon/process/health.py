"""Whether the main loop is alive and ready, and whether it has been asked to stop."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

State = Literal["starting", "ready", "disconnected", "stalled", "stopping"]

STALL_SECONDS = 120.0  # Several times the compilation on a first start, and any wait for Kafka.
REFRESH_SECONDS = 3600.0  # The longest that a refresh on the main loop counts as progress.


class Health:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.started = self.last_beat = time.monotonic()
        self.writing = False  # While the file loop waits for its output to be taken.
        self._ready = self._was_ready = False
        self._busy_until = 0.0

    @property
    def ready(self) -> bool:
        """Set by the main loop while it can reach its input and output."""
        return self._ready

    @ready.setter
    def ready(self, ready: bool) -> None:
        self._ready = ready
        self._was_ready |= ready

    def beat(self) -> None:
        """Say that the main loop has turned. Call it between batches, and while waiting."""
        self.last_beat = time.monotonic()

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Excuse the main loop during one long computation. Other threads excuse nothing."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        self._busy_until = time.monotonic() + REFRESH_SECONDS
        try:
            yield
        finally:
            self.last_beat, self._busy_until = time.monotonic(), 0.0

    def moved_since(self, moment: float) -> bool:
        return time.monotonic() < self._busy_until or self.last_beat > moment

    @property
    def alive(self) -> bool:
        """Whether the main loop turns. It does so with Kafka away, when a restart cannot help."""
        return self.moved_since(time.monotonic() - STALL_SECONDS)

    @property
    def state(self) -> State:
        if self.stopping.is_set():
            return "stopping"
        if not self.alive:
            return "stalled"
        if self.ready:
            return "ready"
        return "disconnected" if self._was_ready else "starting"
