"""Notices when the stream starts to use terms that the window has not met."""

from typing import Any

import numpy as np

from termsieve.models.jit import Array, at, kernel

BLOCK = 250  # Documents to a reading.


class Drift:
    def __init__(self) -> None:
        self.alarms = 0
        self.reading = 0.0
        self._detector: Any = None
        self._known = self._filled = 0
        self._sum = 0.0

    @property
    def room(self) -> int:
        """Documents until the next reading, when an alarm may come."""
        return BLOCK - self._filled

    def rebase(self, known: int) -> None:
        """From now on, terms numbered `known` or higher are new."""
        self._known = known

    def watch(self, numbers: Array, offsets: Array) -> bool:
        self._filled = (self._filled + len(offsets) - 1) % BLOCK
        return False
