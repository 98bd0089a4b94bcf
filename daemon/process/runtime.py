"""What a run's loops share with the process around them: signals, health and configuration."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from termsieve.daemon.config import Config
from termsieve.daemon.filter.filter import Filter
from termsieve.models.snapshot.snapshot import Snapshot

Role = Literal["all", "filter", "learn"]
State = Literal["starting", "ready", "disconnected", "stalled", "stopping"]

STALL_SECONDS = 120.0  # Several times the compilation on a first start, and any wait for Kafka.
REFRESH_SECONDS = 3600.0  # The longest that a refresh on the main loop counts as progress.


class WindowReport(NamedTuple):
    """The learner's window, as of its last slide."""

    documents: int
    classes: dict[str, int]
    obstacle: str | None


class Runtime:
    def __init__(
        self, load: Callable[[], Config], role: Role = "all", pinned: Snapshot | None = None
    ) -> None:
        self.load = load
        self.config = self._applied = load()  # Replaced whole by a reload, from another thread.
        self.role = role
        self.pinned = pinned  # From `--model`: applied to every record, and nothing is learnt.
        self.filter = Filter(self.config)
        self.filter.use(pinned)
        self.models: tuple[Snapshot | None, Snapshot | None] = None, pinned  # The last two.
        self.window: WindowReport | None = None  # Only on the replica that learns.
        self.stopping = threading.Event()
        self.started = self.last_beat = time.monotonic()
        self._ready = self._was_ready = False
        self._busy_until = 0.0

    @property
    def latest(self) -> Snapshot | None:
        """The newest model known, for `--save-model` and the status page."""
        return self.models[1]

    @latest.setter
    def latest(self, snapshot: Snapshot | None) -> None:
        earlier, last = self.models
        same = last and snapshot and last.version == snapshot.version
        self.models = earlier if same else last, snapshot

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
        if (config := self.config) is not self._applied:
            self._applied = config
            self.filter.configure(config)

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
