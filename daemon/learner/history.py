"""The snapshots on the model topic."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from termsieve.connectors.kafka.client import client_for
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.topics import require
from termsieve.daemon.config import Config
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.errors import ConfigError, SnapshotError
from termsieve.models.snapshot.snapshot import Snapshot

log = logging.getLogger(__name__)

_FALLBACKS = 10


class Model(NamedTuple):
    snapshot: Snapshot
    publication: Publication


def models(publications: Iterable[Publication]) -> Iterator[Model]:
    """Those publications that hold a snapshot which this release can apply."""
    for publication in publications:
        if publication.snapshot:
            try:
                yield Model(Snapshot.from_bytes(publication.snapshot), publication)
            except SnapshotError as error:
                log.warning("ignoring a snapshot on the model topic: %s", error)
                metrics.DAMAGED.inc()


def newest(publications: Iterable[Publication]) -> tuple[Publication | None, Model | None]:
    """The last publication, and the last model. Snapshots before that one are not unpacked."""
    last, candidates = None, deque[Publication](maxlen=_FALLBACKS)
    for last in publications:
        if last.snapshot:
            candidates.append(last)
    return last, next(models(reversed(candidates)), None)


def snapshots(config: Config) -> Iterator[Snapshot]:
    """The whole, valid snapshots, oldest first."""
    if config.kafka is None:
        raise ConfigError("there is no model topic without a kafka section")
    client = client_for(config.kafka)
    with closing(client.admin()) as admin:
        require(admin, "models", config.kafka.model_topic)
        with closing(ModelReader(client, admin, config.kafka)) as reader:
            for model in models(reader.catch_up()):
                yield model.snapshot
