"""Where a new learner starts reading, and how far it must get before it may publish."""

import logging
from typing import NamedTuple

from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.daemon.learner.history import Model
from termsieve.daemon.learner.offsets import Progress
from termsieve.models.snapshot.snapshot import Snapshot, Span

log = logging.getLogger(__name__)

_LEAST_HISTORY = 50_000


class Plan(NamedTuple):
    starts: Offsets
    goal: Offsets
    recount: dict[Partition, Span]  # The last window, where there is one to rebuild.
    owed: int = 0  # Documents to learn before publishing, where some of that window have expired.


def plan(progress: Progress, model: Model | None, window: int) -> Plan:
    if model and progress.rewound(model.publication.horizon):
        log.info("the group has been rewound, so the last model's window is not resumed")
    elif model and progress.replaced({p: s.end for p, s in model.snapshot.spans.items()}):
        log.info("a learn-only topic is new, so the last model's window is not resumed")
    elif model and (spans := _spans(model.snapshot, progress.allowed)):
        return _resume(progress, model.snapshot, spans)
    history = max(2 * window, _LEAST_HISTORY)
    return Plan(newest_part(progress.starts, progress.allowed, history), dict(progress.allowed), {})


def _resume(progress: Progress, snapshot: Snapshot, spans: dict[Partition, Span]) -> Plan:
    starts = progress.starts | {p: max(span.start, progress.starts[p]) for p, span in spans.items()}
    goal = starts | {p: max(span.end, starts[p]) for p, span in spans.items()}
    owed = 0
    if lost := expired(snapshot, progress.starts):
        owed = min(sum(len(span.held) for span in spans.values()), snapshot.origin.documents)
        log.warning(
            "%d documents of the last window have expired from Kafka, whose retention is shorter "
            "than the window; the last model serves until as many have been learnt",
            lost,
        )
    return Plan(starts, goal, spans, owed)


def expired(snapshot: Snapshot, starts: Offsets) -> int:
    """How many of a snapshot's documents lie before the start of their partitions."""
    spans = _spans(snapshot, starts)
    return sum(int(span.held.searchsorted(starts[p])) for p, span in spans.items())


def newest_part(starts: Offsets, ends: Offsets, count: int) -> Offsets:
    """Where the last `count` records begin, when each partition gives the same share of its own."""
    total = sum(max(end - starts[p], 0) for p, end in ends.items())
    if total <= count:
        return {partition: starts[partition] for partition in ends}
    return {p: max(starts[p], end + (starts[p] - end) * count // total) for p, end in ends.items()}


def _spans(snapshot: Snapshot, partitions: Offsets) -> dict[Partition, Span]:
    return {p: snapshot.spans[str(p)] for p in partitions if str(p) in snapshot.spans}
