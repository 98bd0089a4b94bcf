"""Measures the filter's lag from a thread of its own, so that it is right while that is blocked."""

import threading
from contextlib import closing

from termsieve.connectors.kafka.client import Client
from termsieve.connectors.kafka.records import Offsets
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.process import kafka_metrics as metrics

_SECONDS = 2.0


class Lag:
    def __init__(self, client: Client, settings: KafkaSettings, stopping: threading.Event) -> None:
        self.committed: Offsets = {}  # The filter keeps this up to date.
        self.reachable = True  # An idle consumer does not say when the brokers have gone.
        self._client = client
        self._settings = settings
        self._stopping = stopping

    def run(self) -> None:
        try:
            with closing(self._client.admin()) as admin:
                while True:
                    admin.partitions(self._settings.output)
                    ends = admin.ends(list(self.committed))
                    committed = self.committed
                    metrics.LAG.set(sum(max(e - committed.get(p, e), 0) for p, e in ends.items()))
                    self.reachable = True
                    if self._stopping.wait(_SECONDS):
                        return
        finally:
            self.reachable = False
