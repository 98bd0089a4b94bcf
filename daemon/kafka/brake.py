"""Holds a filter at the limits that `pacing` sets, while it goes on polling."""

import logging
import time

from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.daemon.kafka import metrics, pacing
from termsieve.daemon.kafka.feed import Feed

log = logging.getLogger(__name__)


class Brake:
    def __init__(self, feed: Feed | None, seconds: float) -> None:
        """With no feed the model is pinned, and there is nothing to wait for."""
        self._feed = feed
        self._seconds = seconds
        self._patience = pacing.Patience(seconds)
        self._first: Offsets = {}

    def take_over(self, starts: Offsets, all_partitions: int) -> None:
        self._first = {p: start + pacing.quota(all_partitions) for p, start in starts.items()}

    def limit(self, partition: Partition, position: int) -> int:
        if not self._feed or self._patience.exhausted:
            return pacing.NO_LIMIT
        return pacing.limit(self._feed.latest, partition, position, self._first[partition])

    def open(self, positions: Offsets) -> Offsets:
        """Those of the positions that may be read from."""
        free = {
            p: position for p, position in positions.items() if position < self.limit(p, position)
        }
        waiting = len(free) < len(positions)
        metrics.WAITING.set(waiting)
        if self._feed:
            self._patience.update(waiting=waiting, news=self._feed.position, now=time.monotonic())
        if waiting and self._patience.exhausted:
            log.warning(
                "no word from a learner in %g s (kafka.model_wait); going on", self._seconds
            )
        return free
