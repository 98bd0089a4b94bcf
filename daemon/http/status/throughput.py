"""The last minutes of this process's own counters, for a page that has no Prometheus to ask."""

import time
from collections import deque
from itertools import pairwise

from prometheus_client import Counter, Gauge

from termsieve.daemon.process import metrics

STEP_SECONDS = 2.0
SAMPLES = 151  # Five minutes.


def reading(metric: Counter | Gauge) -> float:
    """The sum of a metric's series."""
    return sum(sample.value for family in metric.collect() for sample in family.samples)


class Throughput:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque(maxlen=SAMPLES)

    def sample(self) -> None:
        """Call this often; it takes a sample when one is due."""
        now = time.monotonic()
        if not self._samples or now - self._samples[-1][0] >= STEP_SECONDS:
            self._samples.append((now, reading(metrics.RECORDS_IN)))

    def rates(self) -> list[float]:
        """Records a second in each step, oldest first."""
        steps = pairwise(self._samples.copy())
        return [(after - before) / (end - start) for (start, before), (end, after) in steps]
