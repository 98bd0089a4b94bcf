"""Notices when the stream turns to terms that the window has not met. It needs no labels."""

import math
from typing import TYPE_CHECKING

from termsieve.models.jit import Array, at, kernel

if TYPE_CHECKING:
    from river.drift import PageHinkley

BLOCK = 250  # Documents to a reading.
_FLOOR = 0.01  # Keeps the ratio of two tiny shares from looking like a change.
_PACE = 0.2  # How fast the baseline follows, as it must while a filling window learns its words.
_TOLERANCE, _THRESHOLD = 0.1, 0.5  # For Page-Hinkley, on the log of reading over baseline.


class Drift:
    """A reading is the mean share of a document's terms that are new since the last refresh."""

    def __init__(self) -> None:
        self.alarms = 0
        self.reading = 0.0
        self._baseline: float | None = None
        self._detector: PageHinkley | None = None
        self._unread: list[float] = []  # The rises that the detector has yet to be told.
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
        self._unread.append(level - baseline)
        if self._detector is None:
            # Importing river takes most of a second, which a stream with no real rise never pays.
            rise = sum(self._unread) - _TOLERANCE * len(self._unread)
            if rise <= 0:
                self._unread.clear()
            if rise <= _THRESHOLD:
                return False
            self._detector = _calm_detector()
        while self._unread:
            self._detector.update(self._unread.pop(0))
        if not self._detector.drift_detected:
            return False
        self._baseline, self._detector = level, None
        return True


def _calm_detector() -> "PageHinkley":
    from river.drift import PageHinkley

    detector = PageHinkley(min_instances=1, delta=_TOLERANCE, threshold=_THRESHOLD, mode="up")
    for _ in range(20):  # The steady readings that it did not see.
        detector.update(0)
    return detector


@kernel
def _add_shares(total: float, numbers: Array, offsets: Array, known: int) -> float:
    for document in range(1, len(offsets)):
        start, end, new = offsets[document - 1], offsets[document], 0
        for j in range(start, end):
            new += numbers[at(j)] >= known
        total += new / max(1, end - start)
    return total
