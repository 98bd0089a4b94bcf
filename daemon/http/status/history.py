"""The recent past of this process's own metrics, for a page that has no Prometheus to ask."""

import time
from collections import deque
from itertools import pairwise
from typing import NamedTuple

from prometheus_client import Counter

from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.process import metrics

STEP_SECONDS = 2.0
STEPS = 150  # Five minutes.
RECENT_STEPS = 15  # Long enough to show the rate of a slow stream.
MOST_SCORES = 240
TELLING_DOCUMENTS = 500  # An accuracy on fewer is mostly noise.


class Counts(NamedTuple):
    time: float
    emitted: float
    rejected: float


class Score(NamedTuple):
    time: float
    accuracy: dict[str, tuple[float, float]]  # Of each classifier: emitted, and baseline.


class History:
    def __init__(self, filter: Filter) -> None:
        self._filter = filter
        self._counts: deque[Counts] = deque(maxlen=STEPS + 1)
        self._spacing = STEP_SECONDS
        self.scores: list[Score] = []  # Since the start, ever more thinly.

    def sample(self, now: float | None = None) -> None:
        """Call this often; it takes a sample when one is due."""
        now = now or time.monotonic()
        if not self._counts or now - self._counts[-1].time >= STEP_SECONDS:
            totals = _total(metrics.RECORDS_OUT), _total(metrics.RECORDS_REJECTED)
            self._counts.append(Counts(now, *totals))
        tuning = model.origin.tuning if (model := self._filter.model) else None
        due = not self.scores or now - self.scores[-1].time >= self._spacing
        if due and tuning and tuning.documents >= TELLING_DOCUMENTS:
            if len(self.scores) >= MOST_SCORES:
                self.scores, self._spacing = self.scores[::2], 2 * self._spacing
            self.scores.append(Score(now, tuning.accuracy))

    def rates(self) -> list[float]:
        """Records written a second in each step, oldest first."""
        steps = pairwise(self._counts.copy())
        return [(b.emitted - a.emitted) / (b.time - a.time) for a, b in steps]

    def recent(self) -> Counts:
        """How much each count has grown in the last half minute."""
        counts = list(self._counts)[-RECENT_STEPS - 1 :] or [Counts(0, 0, 0)]
        return Counts(*(last - first for first, last in zip(counts[0], counts[-1], strict=True)))


def _total(metric: Counter) -> float:
    return sum(sample.value for family in metric.collect() for sample in family.samples)
