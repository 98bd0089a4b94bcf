"""Writes training examples to `kafka.examples`, at least once."""

import logging
import time
from collections.abc import Iterable

from termsieve.connectors.kafka.client import Admin, Producer
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.records import Records
from termsieve.connectors.kafka.topics import rules_of
from termsieve.daemon.learner.rows import Rows
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.replica import Replica
from termsieve.models.window.observations import TOMBSTONE, Examples

log = logging.getLogger(__name__)

_CONFIRM_SECONDS = 20.0
_FRAME_BYTES = 100


class ExampleWriter:
    """After `Unavailable`, close it. What is unconfirmed is sent again by the next `flush`."""

    def __init__(self, replica: Replica, topic: str) -> None:
        self._replica, self._topic = replica, topic
        self._unsent: list[tuple[bytes | None, bytes | None]] = []
        self._producer: Producer | None = None

    def add(self, examples: Iterable[Examples], rows: Rows) -> None:
        """The examples that these rows gave. Each is keyed by its id."""
        for each in examples:
            values = self._replica.filter.examples(*each)
            self._unsent += zip(map(_key, each.ids), values, strict=True)
        if (rows.table["kind"] == TOMBSTONE).any():
            last = dict(zip(map(_key, rows.table["id"]), rows.table["kind"].tolist(), strict=True))
            self._unsent += [(key, None) for key, kind in last.items() if kind == TOMBSTONE]

    def flush(self, admin: Admin) -> None:
        if not self._unsent:
            return
        if not self._producer:
            self._rules = rules_of(admin, self._topic)
            limit = self._rules.max_bytes
            self._producer = self._replica.client.producer(limit, limit)
        records = self._acceptable()
        if records:
            keys, values = zip(*records, strict=True)
            self._producer.send(
                self._topic, Records(keys, values, [[]] * len(keys), [0] * len(keys))
            )
        if not self._producer.flush(_CONFIRM_SECONDS):
            raise Unavailable(f"cannot write to topic {self._topic!r}: timed out")
        metrics.EXAMPLES.inc(sum(value is not None for _, value in records))
        self._unsent = []

    def _acceptable(self) -> list[tuple[bytes | None, bytes | None]]:
        """A compacted topic needs a key for each record, and is the only one to get tombstones."""
        compacted, room = self._rules.compacted, self._rules.max_bytes - _FRAME_BYTES
        records = []
        for number, (key, value) in enumerate(self._unsent):
            if compacted and key is None:
                key = b"%d.%d" % (time.time_ns(), number)
            if len(key or b"") + len(value or b"") > room:
                log.warning("an example is over the max.message.bytes of kafka.examples")
                metrics.EXAMPLES_REFUSED.inc()
            elif compacted or value is not None:
                records.append((key, value))
        self._unsent = records
        return records

    def close(self) -> None:
        if self._producer:
            self._producer.close()
        self._producer = None


def _key(id_: object) -> bytes | None:
    return None if id_ is None else str(id_).encode(errors="backslashreplace")
