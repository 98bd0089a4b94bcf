"""Holds a filter at the limits that `pacing` sets, but not for ever."""

import logging

from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.daemon.learner import pacing
from termsieve.daemon.process import kafka_metrics as metrics

log = logging.getLogger(__name__)


class Brake:
    def __init__(self, patience: float | None) -> None:
        """With no patience there is nothing to wait for: the model is pinned."""
        self._patience = patience
        self._latest: Publication | None = None
        self._first: Offsets = {}
        self._deadline: float | None = None
        self._released = patience is None

    def take_over(self, starts: Offsets, all_partitions: int) -> None:
        self._first = {p: start + pacing.quota(all_partitions) for p, start in starts.items()}

    def hear(self, latest: Publication | None) -> None:
        """A new publication sets new limits, and earns the learner the full time again."""
        if latest is not self._latest:
            self._latest, self._deadline, self._released = latest, None, False

    def excuse(self) -> None:
        """Start the wait again: a learner cannot answer while the brokers are away."""
        self._deadline = None

    def limit(self, partition: Partition, position: int) -> int:
        if self._released:
            return pacing.NO_LIMIT
        return pacing.limit(self._latest, partition, position, self._first[partition])

    def open(self, positions: Offsets, now: float) -> Offsets:
        """Those of the positions that may be read from."""
        free = {p: at for p, at in positions.items() if at < self.limit(p, at)}
        if len(free) < len(positions) and self._patience:
            self._deadline = self._deadline or now + self._patience
            if now >= self._deadline:
                log.warning("no word from a learner within kafka.model_wait; going on without")
                free, self._released = dict(positions), True
        metrics.WAITING.set(len(free) < len(positions))
        return free
