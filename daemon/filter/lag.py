"""Measures the filter's lag from a thread of its own, so that it is right while that is blocked."""

import threading
from contextlib import closing

from termsieve.connectors.kafka.client import Admin, Client
from termsieve.connectors.kafka.failures import Denied
from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.process import kafka_metrics as metrics

_SECONDS = 2.0


class Lag:
    def __init__(self, client: Client, settings: KafkaSettings, stopping: threading.Event) -> None:
        self.committed: Offsets = {}  # The filter keeps this up to date.
        self.reachable = True  # An idle consumer does not say when the brokers have gone.
        self.draining = True  # Whether input is filtered at least twice as fast as it arrives.
        self._last: dict[Partition, tuple[int, int]] = {}  # Committed offsets, and ends.
        self._client = client
        self._settings = settings
        self._stopping = stopping

    def run(self) -> None:
        try:
            with closing(self._client.admin()) as admin:
                expiring = {t for t in self._settings.input if _expires(admin, t)}
                while True:
                    admin.partitions(self._settings.output)
                    self._measure(admin, expiring)
                    self.reachable = True
                    if self._stopping.wait(_SECONDS):
                        return
        finally:
            self.reachable = False

    def _measure(self, admin: Admin, expiring: set[str]) -> None:
        ends = admin.ends(list(self.committed))
        committed = self.committed
        last, self._last = self._last, {p: (committed.get(p, end), end) for p, end in ends.items()}
        moves = [(*last[p], *self._last[p]) for p in last.keys() & ends.keys()]
        self.draining = sum(at - was - 2 * (end - ended) for was, ended, at, end in moves) >= 0
        behind = {p: end - at for p, (at, end) in self._last.items() if end > at}
        metrics.LAG.set(sum(behind.values()))
        # Offsets show how near the oldest record is, whether Kafka deletes by age or by size.
        starts = admin.starts([p for p in behind if p.topic in expiring])
        shares = (behind[p] / max(ends[p] - start, behind[p]) for p, start in starts.items())
        metrics.RETENTION_USED.set(max(shares, default=0))


def _expires(admin: Admin, topic: str) -> bool:
    try:
        found = admin.configuration(topic)
    except Denied:
        return True
    unlimited = found.get("retention.ms") == found.get("retention.bytes") == "-1"
    return "delete" in found.get("cleanup.policy", "delete") and not unlimited
