"""Notices when the stream turns to terms that the window has not met. It needs no labels."""

import math

from termsieve.models.jit import Array, at, kernel

BLOCK = 250  # Documents to a reading.
_FLOOR = 0.01  # Keeps the ratio of two tiny shares from looking like a change.
_PACE = 0.2  # How fast the baseline follows, as it must while a filling window learns its words.
_TOLERANCE, _THRESHOLD = 0.1, 0.5  # For Page's CUSUM test, on the log of reading over baseline.


class Drift:
    """A reading is the mean share of a document's terms that are new since the last refresh."""

    def __init__(self) -> None:
        self.alarms = 0
        self.reading = 0.0
        self._baseline: float | None = None
        self._rise = 0.0  # How far the last readings together are above it.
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
        """Take up to `room` documents as term numbers, and say whether they set off an alarm."""
        self._sum = _add_shares(self._sum, numbers, offsets, self._known)
        self._filled += len(offsets) - 1
        if self.room:
            return False
        self.reading, self._sum, self._filled = self._sum / BLOCK, 0.0, 0
        rose = self._rose(math.log(self.reading + _FLOOR))
        self.alarms += rose
        return rose

    def _rose(self, level: float) -> bool:
        baseline = level if self._baseline is None else self._baseline
        # A fall is the window learning, so the baseline follows it faster.
        self._baseline = baseline + (level - baseline) * (_PACE if level > baseline else 2 * _PACE)
        self._rise = max(self._rise + level - baseline - _TOLERANCE, 0)
        if self._rise <= _THRESHOLD:
            return False
        self._baseline, self._rise = level, 0.0
        return True


@kernel
def _add_shares(total: float, numbers: Array, offsets: Array, known: int) -> float:
    for document in range(1, len(offsets)):
        start, end, new = offsets[document - 1], offsets[document], 0
        for j in range(start, end):
            new += numbers[at(j)] >= known
        total += new / max(1, end - start)
    return total
