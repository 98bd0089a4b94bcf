"""The snapshots on the model topic."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.topics import require
from termsieve.daemon.config import Config
from termsieve.errors import ConfigError, SnapshotError
from termsieve.models.snapshot.past import Seen
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.vectors.table import WordVectors

log = logging.getLogger(__name__)


class Model(NamedTuple):
    snapshot: Snapshot
    publication: Publication
    history: Sequence[Seen] = ()  # In a filter: this snapshot, and then earlier ones.

    @property
    def seen(self) -> Seen:
        return Seen(self.snapshot, np.frombuffer(self.publication.labelled or b"", "<u8"))


def models(
    publications: Iterable[Publication],
    vectors: WordVectors | None = None,
    on_damage: Callable[[], None] = lambda: None,
    opened: Callable[[bytes], Snapshot] = Snapshot.from_bytes,
) -> Iterator[Model]:
    """Those publications that hold a snapshot which this release can apply with these vectors."""
    for publication in publications:
        if publication.snapshot:
            try:
                snapshot = opened(publication.snapshot)
                if vectors:
                    vectors.check(snapshot.origin.vectors)
            except SnapshotError as error:
                log.error("ignoring a snapshot on the model topic: %s", error)
                on_damage()
            else:
                yield Model(snapshot, publication)


def snapshots(config: Config, *, recent: bool = False) -> Iterator[Snapshot]:
    """All valid snapshots, the oldest first; or the last few, the newest first.

    All may be thousands, so keep only those that are needed.
    """
    if config.kafka is None:
        raise ConfigError("there is no model topic without a kafka section")
    client = client_for(config.kafka)
    with closing(client.admin()) as admin:
        require(admin, "models", config.kafka.model_topic)
        with closing(ModelReader(client, admin, config.kafka)) as reader:
            for model in models(reader.recent() if recent else reader.history()):
                yield model.snapshot
