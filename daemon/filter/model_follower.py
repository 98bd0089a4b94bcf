"""Keeps up with the model topic, on a thread of its own. It needs no daemon around it."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import chain

from termsieve.connectors.kafka.client import Admin, Client
from termsieve.connectors.kafka.horizon import refuse_sharing
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.learner.history import Model, models
from termsieve.models.snapshot.past import Seen, worth_keeping
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.vectors.table import WordVectors

log = logging.getLogger(__name__)


class ModelFollower:
    def __init__(
        self,
        client: Client,
        settings: KafkaSettings,
        stopping: threading.Event,
        vectors: WordVectors | None = None,
        on_damage: Callable[[], None] = lambda: None,
        opened: Callable[[bytes], Snapshot] = Snapshot.from_bytes,
    ) -> None:
        """With `vectors`, a snapshot that was learnt with others is ignored as a damaged one is."""
        self.latest: Publication | None = None
        self.model: Model | None = None
        self._history: list[Seen] = []
        self.caught_up = threading.Event()
        self._client, self._settings, self._stopping = client, settings, stopping
        self._vectors, self._on_damage, self._opened = vectors, on_damage, opened

    def run(self) -> None:
        """Follow until stopped. After `Unavailable` call it again; the last model stays."""
        with (
            closing(self._client.admin()) as admin,
            closing(ModelReader(self._client, admin, self._settings, self._on_damage)) as reader,
        ):
            self._adopt(admin, reader.latest, reader.recent())
            self.caught_up.set()
            while not self._stopping.is_set():
                if publications := reader.poll(0.5):
                    self._adopt(admin, reader.latest, reversed(publications))

    def _adopt(
        self, admin: Admin, latest: Publication | None, newest_first: Iterable[Publication]
    ) -> None:
        refuse_sharing(admin, self._settings, latest)
        found = models(newest_first, self._vectors, self._on_damage, self._opened)
        if model := next(found, None):
            _ = model.snapshot.table, model.snapshot.version  # Built here, not between batches.
            log.log(logging.DEBUG if self.model else logging.INFO, "received %r", model.snapshot)
            earlier = chain(
                (each.seen for each in found if each.publication.labelled is not None),
                self._history,
            )
            history = worth_keeping(model.seen, earlier)
            self.model = model._replace(history=history)
            # Release 0.1 did not say whose labels a snapshot had seen, so it can serve for none.
            self._history = history if model.publication.labelled is not None else []
        # This ends a cold start, so it comes last: the filter must not go on without the model.
        self.latest = latest or self.latest
