"""Keeps a filter supplied with the learner's latest word, from a thread of its own."""

import logging
import threading
from collections.abc import Iterable
from contextlib import closing

from termsieve.connectors.kafka.client import Client
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.learner.history import Model, newest
from termsieve.daemon.process import kafka_metrics as metrics

log = logging.getLogger(__name__)


class Feed:
    def __init__(self, client: Client, settings: KafkaSettings, stopping: threading.Event) -> None:
        self.latest: Publication | None = None
        self.model: Model | None = None
        self.caught_up = threading.Event()
        self._client = client
        self._settings = settings
        self._stopping = stopping

    def run(self) -> None:
        with (
            closing(self._client.admin()) as admin,
            closing(
                ModelReader(self._client, admin, self._settings, metrics.DAMAGED.inc)
            ) as reader,
        ):
            self._adopt(reader.catch_up())
            self.caught_up.set()
            while not self._stopping.is_set():
                self._adopt(reader.poll(0.5))

    def _adopt(self, publications: Iterable[Publication]) -> None:
        latest, model = newest(publications)
        if model:
            _ = model.snapshot.table, model.snapshot.version  # Built here, not between batches.
            log.log(logging.DEBUG if self.model else logging.INFO, "received %r", model.snapshot)
            self.model = model
        # The limits move last, so that the filter does not go on without the model.
        self.latest = latest or self.latest
