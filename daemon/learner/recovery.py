"""What a learner leaves for its successor, and where that one starts.

Only offsets are stored: of the records that the window holds, and of the documents and labels that
wait for each other. An erased or replaced record is not among them, so it is never read again.
"""

import logging
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import numpy as np

from termsieve.connectors.kafka.client import Admin
from termsieve.connectors.kafka.horizon import made_again, proven
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.connectors.kafka.topics import partitions_of
from termsieve.daemon.learner.history import Model, models
from termsieve.daemon.learner.offsets import GroupOffsets
from termsieve.daemon.process.replica import Replica
from termsieve.models.jit import Array
from termsieve.models.snapshot.format import seal, unseal
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.observations import Held

log = logging.getLogger(__name__)

_LEAST_HISTORY = 50_000
_NONE = np.empty(0, np.int64)


class SavedState(NamedTuple):
    """A learner's state, for each source."""

    held: dict[str, Held]
    ends: dict[str, int]  # All before has been learnt, and its examples have been written.

    @classmethod
    def of_snapshot(cls, snapshot: Snapshot) -> "SavedState":
        """All that release 0.1 left."""
        held = {s: Held(span.held, _NONE, span.held) for s, span in snapshot.spans.items()}
        return cls(held, {source: span.end for source, span in snapshot.spans.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "SavedState":
        layout = tuple[dict[str, tuple[bytes, bytes, bytes]], dict[str, int]]
        steps, ends = msgspec.msgpack.decode(unseal(data), type=layout)
        held = {s: Held(*(np.frombuffer(x, "<i8").cumsum() for x in xs)) for s, xs in steps.items()}
        return cls(held, ends)

    def to_bytes(self) -> bytes:
        steps = {
            source: [np.diff(offsets, prepend=0).astype("<i8").tobytes() for offsets in held]
            for source, held in self.held.items()
        }
        return seal(msgspec.msgpack.encode((steps, self.ends)))


@dataclass
class Recovery:
    """Where a new learner starts."""

    starts: Offsets
    cold: bool = True  # Whether the filters may be waiting for a first model.
    saved: bytes | None = None  # The last state on the model topic, whether or not it is resumed.
    samples: dict[str, tuple[int, int]] = field(default_factory=dict)
    held: dict[str, Held] = field(default_factory=dict)
    # The offsets of those records, and where they end.
    wanted: dict[Partition, tuple[Array, int]] = field(default_factory=dict)
    snapshot: Snapshot | None = None  # To go on from.
    made: float | None = None
    owed: int = 0  # Documents to learn before a model can be as good as the last.
    passed_by: int = 0  # Records that Kafka deleted before any learner had read them.


def plan(replica: Replica, admin: Admin, topic: ModelReader, offsets: GroupOffsets) -> Recovery:
    """Also gives `offsets` its first look, and the commits that Kafka has forgotten."""
    client, settings, latest = replica.client, replica.settings, topic.latest
    inputs = partitions_of(admin, settings.input)
    missing = set(inputs) - admin.committed(settings.group_id, inputs).keys()
    offsets.forgotten = proven(client, admin, settings, latest, missing)
    offsets.look(admin)

    # Every label is owed an example. Without examples, enough history for a window will do.
    history = max(2 * replica.current().window.documents, _LEAST_HISTORY)
    starts = newest_part(
        offsets.starts, offsets.allowed, sys.maxsize if settings.examples else history
    )
    recovery = Recovery(starts)
    model, last = next(models(topic.recent()), None), topic.at(topic.index.held)
    if last and last.held:
        recovery.saved, state = last.held, SavedState.from_bytes(last.held)
    elif model:
        last, state = model.publication, SavedState.of_snapshot(model.snapshot)
    else:
        return recovery
    if offsets.rewound(last.horizon):
        log.info("the group has been rewound, so the last window is not resumed")
    elif made_again(client, admin, last, offsets.starts) or offsets.replaced(state.ends):
        log.info("a topic has been made again, so the last window is not resumed")
    else:
        recovery.cold, recovery.samples = bool(latest and latest.cold), last.samples
        _resume_records(recovery, state, offsets.starts)
        if model and not offsets.rewound(model.publication.horizon):
            _resume_model(recovery, state, offsets.starts, model)
    return recovery


def _resume_records(recovery: Recovery, state: SavedState, starts: Offsets) -> None:
    recovery.starts, recovery.held = dict(starts), state.held
    for partition, start in starts.items():
        if (end := state.ends.get(str(partition))) is not None:
            held = np.unique(np.concatenate(state.held.get(str(partition), [_NONE])))
            held = held[held >= start]
            recovery.starts[partition] = int(held[0]) if len(held) else max(start, end)
            recovery.wanted[partition] = held, max(start, end)
            recovery.passed_by += max(start - end, 0)


def _resume_model(recovery: Recovery, state: SavedState, starts: Offsets, model: Model) -> None:
    snapshot = model.snapshot
    if any(span.end > state.ends.get(source, 0) for source, span in snapshot.spans.items()):
        # A cold start's model, which has seen labels whose examples are still to be made.
        recovery.owed = snapshot.origin.documents
        return
    recovery.snapshot, recovery.made = snapshot, model.publication.made
    if lost := expired(snapshot, starts):
        recovery.owed = snapshot.origin.documents
        log.warning(
            "%d documents of the last window have expired from Kafka, whose retention is shorter "
            "than the window; the last model serves until as many have been learnt",
            lost,
        )


def expired(snapshot: Snapshot, starts: Offsets) -> int:
    """How many of a snapshot's documents lie before the start of their partitions."""
    spans = ((snapshot.spans.get(str(partition)), start) for partition, start in starts.items())
    return sum(int(span.held.searchsorted(start)) for span, start in spans if span)


def newest_part(starts: Offsets, ends: Offsets, count: int) -> Offsets:
    """Where the last `count` records begin, when each partition gives the same share of its own."""
    total = sum(max(end - starts[p], 0) for p, end in ends.items())
    if total <= count:
        return {partition: starts[partition] for partition in ends}
    return {p: max(starts[p], end + (starts[p] - end) * count // total) for p, end in ends.items()}
