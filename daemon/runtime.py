"""What a run's loops share with the process around them: signals, health and configuration."""

import threading
import time
from collections.abc import Callable
from typing import Literal

from termsieve.daemon.config import Config
from termsieve.daemon.filter import Filter
from termsieve.models.snapshot import Snapshot

Role = Literal["all", "filter", "learn"]


class Runtime:
    def __init__(
        self, load: Callable[[], Config], role: Role = "all", pinned: Snapshot | None = None
    ) -> None:
        self.config = load()
        self.role = role
        self.pinned = pinned  # From `--model`: applied to every record, and nothing is learnt.
        self.filter = Filter(self.config)
        self.filter.use(pinned)
        self.latest: Snapshot | None = pinned  # The newest model known, for `--save-model`.
        self.stopping = threading.Event()
        self.ready = False  # Set by the loop while it can reach its input and output.
        self.last_beat = time.monotonic()

    def beat(self) -> None:
        """Say that the main loop has turned. Call it between batches, and while waiting."""
        self.last_beat = time.monotonic()
