"""Tells the filters of each new model, and how far they may go before the next."""

import logging
import time

from termsieve.connectors.kafka.model_topic import ModelWriter
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.records import Offsets
from termsieve.daemon.learner import pacing
from termsieve.daemon.learner.offsets import Progress
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.models.snapshot.snapshot import Snapshot

log = logging.getLogger(__name__)


class Announcer:
    def __init__(self, writer: ModelWriter, progress: Progress, latest: Publication | None) -> None:
        self._writer = writer
        self._progress = progress
        self._latest = latest

    def announce(self, snapshot: Snapshot | None, read: Offsets | None) -> None:
        """`read` is how much of each partition has been learnt; None once that is enough."""
        progress, data = self._progress, snapshot.to_bytes() if snapshot else None
        limits = None
        if read is not None:
            committed = {partition: progress.allowed[partition] for partition in progress.committed}
            limits = pacing.next_limits(committed, read, with_model=snapshot is not None)
        self._latest = Publication(progress.horizon(), limits, data, time.time())
        self._writer.publish(self._latest)
        if data:
            metrics.PUBLISHED.inc()
            metrics.SNAPSHOT_BYTES.set(len(data))
            log.debug("published %r", snapshot)

    def filters_wait(self) -> bool:
        """Whether some filter is at its limit, and no other is still on its way to its own."""
        progress = self._progress
        quota = pacing.quota(len(progress.committed))
        at_limit = {
            p
            for p in progress.committed
            if (offset := progress.allowed[p])
            >= pacing.limit(self._latest, p, offset, progress.starts[p] + quota)
        }
        return bool(at_limit) and at_limit.issuperset(progress.pending())
