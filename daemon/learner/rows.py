"""Turns what the learner reads into the rows that it learns."""

import logging
import time

import numpy as np

from termsieve.connectors.formats.codec import Codec
from termsieve.connectors.kafka.records import Partition, Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.values import documents_of
from termsieve.daemon.config import Config
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.metrics import RECORDS_UNTIMELY
from termsieve.models.window.labels import class_of

log = logging.getLogger(__name__)

TOLERANCE_SECONDS = 3600.0  # How far a time may be ahead of the clock, or behind its partition.

Row = tuple[str, object, float, str, int]  # Text, label, time or NaN, partition and offset.


def codec_for(topic: str, config: Config, settings: KafkaSettings) -> Codec:
    # Nothing is added to a learn-only record, so no field of it can clash; nor can one under vw.
    return Codec(config.fields, "vw" if topic in settings.learn_only else config.emit)


class Rows:
    def __init__(self, config: Config, settings: KafkaSettings) -> None:
        self._config = config
        self._settings = settings
        self._latest: dict[Partition, float] = {}

    def of(self, run: Run) -> list[Row]:
        config, settings, partition = self._config, self._settings, run.partition
        codec = codec_for(partition.topic, config, settings)
        documents, rows, rejections = documents_of(run, codec.decode, settings, config.fields)
        if rejections and partition.topic in settings.learn_only:  # The filters report the rest.
            row, (_, detail) = min(rejections.items())
            count, offset = len(rejections), run.offsets[row]
            log.warning("%d records not learnt, from %s:%d: %s", count, partition, offset, detail)
            metrics.LEARNER_REJECTED.inc(count)
        if len(rows) < len(run.offsets):
            run = run.only(rows)
        times = self._times(run, documents.times)
        sources = [str(partition)] * len(rows)
        labels = map(class_of, documents.labels)  # Now, so that no huge label waits in memory.
        return list(zip(documents.texts, labels, times, sources, run.offsets, strict=True))

    def _times(self, run: Run, stated: list[float | None] | None) -> list[float]:
        """A time in the future counts as none, so it takes the stream's time in the window."""
        stamps = np.array(run.timestamps, float)
        times = np.array(stated, float) if stated else np.where(stamps > 0, stamps / 1000, np.nan)
        future = times > time.time() + TOLERANCE_SECONDS
        times[future] = np.nan
        RECORDS_UNTIMELY.inc(int(future.sum()))
        if not self._config.window.age:  # With an age, the window counts what is late for it.
            latest = np.fmax.accumulate(np.r_[self._latest.get(run.partition, np.nan), times])
            RECORDS_UNTIMELY.inc(int((times < latest[1:] - TOLERANCE_SECONDS).sum()))
            self._latest[run.partition] = latest[-1]
        return list(times.tolist())
