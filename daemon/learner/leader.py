"""The elected learner's work: restore the last state, follow the filters, and publish."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable

import msgspec
import numpy as np
from msgspec.structs import replace

from termsieve.connectors.kafka.client import Admin
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.publication import QUOTA, Publication
from termsieve.connectors.kafka.records import Offsets
from termsieve.daemon.learner import recovery
from termsieve.daemon.learner.examples import ExampleWriter
from termsieve.daemon.learner.offsets import GroupOffsets
from termsieve.daemon.learner.reader import InputReader
from termsieve.daemon.learner.recovery import SavedState
from termsieve.daemon.learner.rows import Rows
from termsieve.daemon.learner.watched import WatchedLearner
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.replica import Replica
from termsieve.models.learner import Learner
from termsieve.models.snapshot.past import digests
from termsieve.models.snapshot.snapshot import Snapshot

log = logging.getLogger(__name__)

REFRESH_SECONDS = 60.0  # Where `refresh.interval` is not set.
# Behind a backlog, routine refreshes take at most this share of the time. They would otherwise come
# several times a second, and every replica fetches every snapshot.
REFRESH_SHARE = 0.1
# A learner that is so far behind the filters skips. With ids that loses more, so it tries longer.
OVERLOAD_SECONDS, OVERLOAD_SECONDS_JOINING = 30.0, 600.0
HORIZON_SECONDS = 2.0  # How far the model topic may be behind the group's offsets.
_LOOK_BUSY, _LOOK_IDLE = 0.2, 1.0
_STEP_RECORDS = 4000
_EARLY_BYTES = 32 * 2**20


class Leader:
    """It outlives a connection: after `Unavailable`, call `disconnect`, and later `connect`."""

    def __init__(self, replica: Replica, admin: Admin, topic: ModelReader) -> None:
        self._replica, settings = replica, replica.settings
        self._offsets = GroupOffsets(settings)
        self._recovery = start = recovery.plan(replica, admin, topic, self._offsets)
        self._reader = InputReader(replica, self._offsets, start.starts)
        self._reader.samples |= start.samples
        self._examples = ExampleWriter(replica, settings.examples) if settings.examples else None
        self._keyed = bool(replica.new_values().keyed)
        self._saved = start.saved  # Our last state that is on the model topic.
        self._saving: bytes | None = None
        self.published = start.snapshot, start.made  # The last snapshot, and its time.
        self._begin(start.snapshot, start.owed, {p: end for p, (_, end) in start.wanted.items()})
        self._restoring, self._cold, self._catching_up = bool(start.wanted), start.cold, True
        self._early: deque[Rows] = deque()  # What has been learnt during a cold start.
        self._horizon: dict[str, int] | None = None  # As last published.
        self._unsent: Snapshot | None = None  # It outlives a failure to publish it.
        self._labelled = b""  # What goes with it.
        self._stale_since = math.inf  # When the learner first got what no refresh has seen.
        self._look_every, self._published_at, self._rest_until = _LOOK_BUSY, 0.0, 0.0
        self._passed_by(start.passed_by, "were deleted before any learner had read them")

    def _begin(self, last: Snapshot | None, owed: int, ends: Offsets) -> None:
        """Start with an empty window. The last snapshot holds the tuned recipe."""
        replica = self._replica
        self._learner = WatchedLearner(
            replica.current, replica.health, last, bool(self._examples), replica.filter.survey
        )
        self._learner.window.ends.update({str(p): end for p, end in ends.items()})
        self._owed = min(owed, self._learner.settings.window.documents)

    def continues(self, topic: ModelReader) -> bool:
        """Whether no other learner has saved its state since this one last did."""
        last = topic.at(topic.index.held)
        return last is None or last.held in (self._saved, self._saving)

    def connect(self, admin: Admin, publish: Callable[[Publication], None]) -> None:
        self._admin, self._send = admin, publish
        self._look_at = time.monotonic()
        self._goal: tuple[float, Offsets] | None = None  # A past time, and what was allowed then.

    def step(self) -> bool:
        """Do a little work, or wait a moment. False if the window no longer fits the group."""
        if time.monotonic() >= self._look_at and not self._look():
            return False
        if self._unsent:
            self._publish(save=True)
        if self._restoring:
            self._restore()
        else:
            self._follow()
        reached = self._reader.reached()
        lags = (end - reached[partition] for partition, end in self._offsets.allowed.items())
        metrics.LEARNER_LAG.set(sum(max(lag, 0) for lag in lags))
        metrics.REBUILDING.set(self._restoring)
        return True

    def finish(self) -> None:
        """Save all, so that a restart repeats no example, nor any output if Kafka forgets."""
        if self._look():
            self._publish(save=self._stale_since < math.inf)

    def _look(self) -> bool:
        offsets, now = self._offsets, time.monotonic()
        before, reached = offsets.horizon(), self._ends()
        changed = offsets.look(self._admin)
        self._look_every = _LOOK_BUSY if changed else min(1.5 * self._look_every, _LOOK_IDLE)
        self._look_at = time.monotonic() + self._look_every
        if offsets.rewound(before) or offsets.replaced(reached):
            return False
        self._reader.backlog.prune()
        if snapshot := self._learner.snapshot:
            metrics.RETENTION_GAP.set(recovery.expired(snapshot, offsets.starts))
        if offsets.horizon() != self._horizon and now - self._published_at >= HORIZON_SECONDS:
            self._publish(save=False)
        return True

    def _restore(self) -> None:
        """No model is published until the window is whole."""
        if rows := self._reader.take_only(self._recovery.wanted, _STEP_RECORDS):
            self._learner.restore(rows.observations(), self._recovery.held)
        elif not self._reader.busy:
            self._restoring = False
            self._refresh(ends_cold_start=False)

    def _follow(self) -> None:
        learner, reader, now = self._learner, self._reader, time.monotonic()
        most = _STEP_RECORDS
        if self._examples:  # An example is only as good as the last refresh before it.
            most = min(max(100, learner.window.arrived // 4), most)
        if rows := reader.take(most):
            self._learn(rows)
        if expired := reader.expired:
            reader.expired = 0
            self._passed_by(expired, "were deleted before the learner had read them")
        idle = not rows and not reader.busy
        settled = idle and not self._offsets.pending()
        # A model of so few would be a poor one for the filters to run on. Examples still need it.
        early = self._cold and learner.window.arrived < QUOTA and not settled
        if self._cold and idle and self._offsets.filters_wait():
            self._end_cold_start()
        elif (self._examples or not early) and self._refresh_due(settled, now):
            self._refresh(ends_cold_start=not early)
        if idle:
            self._replica.health.stopping.wait(self._look_at - time.monotonic())
            self._goal = None
        elif not self._examples:  # Every label is owed one, however late.
            self._skip_if_overloaded(now)

    def _learn(self, rows: Rows) -> None:
        self._stale_since = min(self._stale_since, time.monotonic())
        examples = self._learner.add(rows.observations())
        if self._cold:
            self._early.append(rows)
            while sum(each.nbytes for each in self._early) > _EARLY_BYTES:
                self._early.popleft()
        if self._examples:
            self._examples.add(examples, rows)
            self._examples.flush(self._admin)

    def _refresh_due(self, settled: bool, now: float) -> bool:
        if self._catching_up and settled and self._stale_since < math.inf:
            self._catching_up = False
            return True
        interval = self._replica.current().refresh.interval or REFRESH_SECONDS
        resting = not settled and now < self._rest_until and self._learner.can_wait
        return (self._learner.due and not resting) or now - self._stale_since >= interval

    def _refresh(self, *, ends_cold_start: bool) -> None:
        began = time.monotonic()
        if self._learner.window.arrived < self._owed:
            self._learner.slide()
        else:
            self._make_model(self._learner)
        self._stale_since = math.inf
        self._cold &= not (self._unsent and ends_cold_start)
        self._publish(save=True)
        self._rest_until = began + (time.monotonic() - began) / REFRESH_SHARE

    def _make_model(self, learner: Learner) -> None:
        self._unsent = learner.refresh()
        self._labelled = np.sort(digests(learner.join.labelled())).tobytes()

    def _end_cold_start(self) -> None:
        """The filters have emitted their quota. Give them a model of it, if it makes one.

        Some of it may be waiting for its turn in time, and a class may have only such records. So
        a learner of its own makes this model, and the window still takes them in their turn.
        """
        if waiting := self._reader.peek():
            first = Learner(self._learner.settings, self._learner.embeddings)
            for rows in [*self._early, *waiting]:
                first.add(rows.observations())
            self._make_model(first)
            self._owed = self._unsent.origin.documents if self._unsent else 0
        if not self._unsent:
            self._make_model(self._learner)
        if not self._unsent:
            log.warning("the first records give no model yet, so the filters go on without one")
        self._cold = False
        self._publish(save=True)

    def _publish(self, *, save: bool) -> None:
        """Write the horizon and any new snapshot, and perhaps the state for a successor."""
        snapshot, held = self._unsent, None
        if save or snapshot:
            if self._examples:  # A successor makes none of what lies before the saved ends.
                self._examples.flush(self._admin)
            held = self._saving = SavedState(self._learner.held(), self._ends()).to_bytes()
        if not self._cold:
            self._early.clear()
        horizon, data = self._offsets.horizon(), snapshot.to_bytes() if snapshot else None
        model, samples = self._learner.model, dict(self._reader.samples)
        rule = None if self._learner.snapshot else msgspec.to_builtins(model.rule)
        publication = Publication(horizon, data, time.time(), self._cold, held, rule)
        if snapshot and data:
            self._replica.handover.published = data, snapshot
        self._send(replace(publication, samples=samples, labelled=data and self._labelled))
        self._saved, self._unsent = held or self._saved, None
        self._horizon, self._published_at = horizon, time.monotonic()
        if snapshot and data:
            self.published = snapshot, time.time()
            metrics.PUBLISHED.inc()
            metrics.SNAPSHOT_BYTES.set(len(data))
            log.debug("published %r", snapshot)

    def _ends(self) -> dict[str, int]:
        return {str(partition): end for partition, end in self._reader.reached().items()}

    def _skip_if_overloaded(self, now: float) -> None:
        """Pass by all but the newest window's worth of records."""
        config = self._replica.current()
        reached, ends = self._reader.reached(), self._offsets.allowed
        if not self._goal or all(reached[p] >= end for p, end in self._goal[1].items()):
            self._goal = now, dict(ends)
        joining = self._keyed or config.fields.id
        if now - self._goal[0] > (OVERLOAD_SECONDS_JOINING if joining else OVERLOAD_SECONDS):
            targets = recovery.newest_part(reached, ends, config.window.documents)
            if skipped := sum(targets.values()) - sum(reached.values()):
                self._reader.skip_to(targets)
                self._passed_by(skipped, "are skipped, since the learner cannot keep up")
                self._goal = None

    def _passed_by(self, count: int, why: str) -> None:
        if count:
            log.warning("%d records %s; they give no labels and no examples", count, why)
            metrics.LEARNER_SKIPPED.inc(count)
            if self._keyed and len(self._learner.window):  # A tombstone may be among them.
                self._begin(self._learner.snapshot, len(self._learner.window), {})

    def disconnect(self) -> None:
        self._reader.close()
        if self._examples:
            self._examples.close()

    def close(self) -> None:
        self.disconnect()
        self._learner.close()
