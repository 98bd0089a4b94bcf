"""The filter on Kafka: poll, filter, checkpoint.

Nothing is in flight during a poll, so a rebalance needs no draining, and after any fault it is
enough to start again from the committed offsets.
"""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress

import msgspec

from termsieve.connectors.kafka.client import POLL_RECORDS, TIMEOUT, Admin, Reading
from termsieve.connectors.kafka.failures import Denied, Unavailable
from termsieve.connectors.kafka.horizon import proven, sample_of
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.outgoing import Outcome, Outgoing, route
from termsieve.connectors.kafka.publication import Publication, quota_ends
from termsieve.connectors.kafka.ranges import newest_records
from termsieve.connectors.kafka.records import Offsets, Partition, Run
from termsieve.connectors.kafka.topics import partitions_of
from termsieve.connectors.kafka.values import Decoded
from termsieve.daemon.filter.checkpoint import Checkpointer
from termsieve.daemon.filter.deferred import Deferred, value_bytes
from termsieve.daemon.filter.lag import Lag
from termsieve.daemon.filter.model_follower import ModelFollower
from termsieve.daemon.filter.returning import outputs_of
from termsieve.daemon.filter.survey import ENOUGH, SAMPLE, Survey
from termsieve.daemon.learner.handover import Piece
from termsieve.daemon.learner.rows import Rows
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.metrics import BYTES_IN, LATENCY
from termsieve.daemon.process.replica import Replica
from termsieve.models.snapshot.past import Seen
from termsieve.models.snapshot.snapshot import Rule

log = logging.getLogger(__name__)

# A turn costs much the same for one record as for a hundred, so each takes at least this long.
TURN_SECONDS, TRANSACTION_SECONDS = 0.02, 0.1


class FilterLoop:
    def __init__(self, replica: Replica, follower: ModelFollower | None, lag: Lag) -> None:
        self._replica, self._follower, self._lag = replica, follower, lag
        self._client, self._settings = replica.client, replica.settings
        self._health, self._filter = replica.health, replica.filter
        self._values = replica.new_values()
        # Of a group that has never committed, until a record has been accepted.
        self._first_run: Survey | None = Survey(replica.current())
        self._has_committed = False
        self._positions: Offsets = {}  # Of the partitions that we own; all before is committed.
        self._cold = follower is not None
        self._limits: Offsets = {}  # Where a cold start waits for a model.
        self._wait_until: float | None = None
        self._turn_began = self._markers_due = 0.0
        self._stop_by: float | None = None
        self._most = POLL_RECORDS  # From a partition in one turn.

    def run(self) -> None:
        """Filter until asked to stop."""
        health, settings = self._health, self._settings
        while self._follower and not self._follower.caught_up.wait(0.5):
            health.beat()
            if health.stopping.is_set():
                return
        with ExitStack() as stack:
            admin = stack.enter_context(closing(self._client.admin()))
            consumer = self._client.consumer(Reading(settings.group_id, settings.input))
            self._consumer = stack.enter_context(closing(consumer))
            checkpointer = Checkpointer(self._client, admin, consumer, settings, self._waiting)
            self._checkpointer = stack.enter_context(closing(checkpointer))
            self._wait_until = rebalances = None
            while not health.stopping.is_set():
                health.beat()
                health.ready = self._lag.reachable
                if rebalances != consumer.rebalances:
                    rebalances = consumer.rebalances
                    self._take_over(admin)
                self._follow_cold_start()
                self._use_latest_model()
                self._deferred.fetch_again(self._positions, self._limits)
                backlog = self._positions if self._lag.draining else ()
                ahead = {p: self._positions[p] for p in self._replica.handover.begin_turn(backlog)}
                runs = consumer.poll(0.02 if self._deferred else 0.5)
                if rebalances == consumer.rebalances:
                    self._turn(runs, self._limits | ahead, admin)

    def _take_over(self, admin: Admin) -> None:
        owned, self._turn_began = self._consumer.owned, time.monotonic()
        committed = self._checkpointer.take_over(owned)
        self._positions, self._expired = {}, Counter[Partition]()
        self._deferred = Deferred(self._consumer)
        if owned:
            committed |= self._resume(admin, set(owned) - committed.keys())
            inputs = partitions_of(admin, self._settings.input)
            if not self._has_committed and admin.committed(self._settings.group_id, inputs):
                self._first_run = None
            elif not self._has_committed and not self._follower:
                self._warn_of_repeats(admin)
            starts = admin.starts(owned)
            self._limits = quota_ends(starts, len(inputs)) if self._cold else {}
            self._positions = starts | committed  # The consumer reports those that have expired.
            self._consumer.read_from(self._positions)
        self._lag.committed = self._positions
        metrics.PARTITIONS.set(len(owned))
        metrics.WAITING.set(0)
        if not self._consumer.joining:
            metrics.REBALANCES.inc()
            log.info("filtering %s", ", ".join(map(str, owned)) or "nothing; standing by")

    def _resume(self, admin: Admin, missing: set[Partition]) -> Offsets:
        """Commit again what the model topic proves was done, where Kafka has forgotten it."""
        if not any(admin.ends(missing).values()):
            return {}
        latest = self._follower.latest if self._follower else self._last_publication()
        if offsets := proven(self._client, admin, self._settings, latest, missing):
            self._checkpointer.checkpoint([], offsets)
            log.warning(
                "Kafka has forgotten the group's offsets; resuming from the model topic's, at %s. "
                "To reprocess, rewind the group or set a new kafka.group",
                ", ".join(f"{partition}:{offset}" for partition, offset in sorted(offsets.items())),
            )
        return offsets

    def _last_publication(self) -> Publication | None:
        """With `--model` there may be no model topic, or no right to read it."""
        with suppress(Denied), closing(self._client.admin()) as admin:
            if admin.partitions(self._settings.model_topic):
                with closing(ModelReader(self._client, admin, self._settings)) as reader:
                    return reader.latest
        return None

    def _warn_of_repeats(self, admin: Admin) -> None:
        """With no learner, nothing tells a new group from one that Kafka has forgotten."""
        if any(admin.ends(admin.partitions(self._settings.output)).values()):
            log.warning(
                "the group has no offsets, though kafka.output has been written to; "
                "all input is filtered from its start, which may repeat that output"
            )

    def _follow_cold_start(self) -> None:
        """Emit one quota, wait once for the learner's answer, and then run."""
        if not self._limits or not self._follower:
            return
        latest, positions, now = self._follower.latest, self._positions, time.monotonic()
        # After a rewind, the learner's last word is about records that are still to come.
        rewound = latest and any(at < latest.unlearnt_from(p) for p, at in positions.items())
        self._cold = bool(not latest or latest.cold or rewound)
        waiting = any(at >= self._limits[p] and p in self._deferred for p, at in positions.items())
        if not waiting or not self._lag.reachable or not self._wait_until:
            self._wait_until = now + self._settings.model_wait
        elif now >= self._wait_until and self._cold:
            log.warning("no word from a learner within kafka.model_wait; going on without")
            self._cold = False
        metrics.WAITING.set(waiting and self._cold)
        if not self._cold:
            self._limits = {}

    def _turn(self, runs: list[Run], limits: Offsets, admin: Admin) -> None:
        self._turn_began = time.monotonic()
        offsets = self._past_markers()
        self._expired.update(self._consumer.expired())
        runs, ends = self._deferred.share_out(runs, limits, self._most)
        offsets = {p: end for p, end in (offsets | ends).items() if end != self._positions[p]}
        if not offsets:
            return
        batch = [(run.partition, out) for run in runs for out in self._filtered(run, admin)]
        # Markers are handed over too, or the learner would ask Kafka what they are.
        for p in offsets.keys() - ends.keys() - self._expired.keys():
            self._replica.handover.put(p, Piece(self._positions[p], offsets[p]))

        self._checkpoint(batch, offsets, max((len(run.offsets) for run in runs), default=1))

        self._account(batch, offsets)
        self._positions.update(offsets)
        self._has_committed = True
        LATENCY.observe(elapsed := time.monotonic() - self._turn_began)
        least = TRANSACTION_SECONDS if self._settings.exactly_once else TURN_SECONDS
        time.sleep(max(least - elapsed, 0))

    def _checkpoint(
        self, batch: list[tuple[Partition, Outgoing]], ends: Offsets, size: int
    ) -> None:
        """Halve a batch that fails: a throttled topic might never take it in time."""
        try:
            self._checkpointer.checkpoint(batch, ends)
        except Unavailable:
            self._most = max(1, size // 2)
            raise
        if time.monotonic() - self._turn_began < TIMEOUT / 2:
            self._most = min(2 * self._most, POLL_RECORDS)

    def _account(self, batch: list[tuple[Partition, Outgoing]], committed: Offsets) -> None:
        emitted = sum(len(outgoing.outputs.values) for _, outgoing in batch)
        rejected = [(p, *entry) for p, outgoing in batch for entry in outgoing.rejections]
        self._filter.account(emitted, [rejection for _, _, rejection in rejected])
        if rejected:
            partition, offset, (_, detail) = rejected[0]
            log.warning("%d dead letters, from %s:%d: %s", len(rejected), partition, offset, detail)
        for partition in committed.keys() & self._expired.keys():
            metrics.EXPIRED.inc(count := self._expired.pop(partition))
            log.error(
                "%d records of %s expired before they were filtered, from offset %d on",
                *(count, partition, self._positions[partition]),
            )

    def _past_markers(self) -> Offsets:
        """Partitions that end in transaction markers or deleted records, which are no lag."""
        if self._turn_began < self._markers_due or not self._positions:
            return {}
        self._markers_due = self._turn_began + 0.5
        positions = self._consumer.positions().items()
        return {p: at for p, at in positions if at > self._positions[p] and p not in self._deferred}

    def _filtered(self, run: Run, admin: Admin) -> list[Outgoing]:
        # Where records have expired, the learner must find that out from Kafka.
        start = run.offsets[0] if run.partition in self._expired else self._positions[run.partition]
        model = self._follower and self._follower.model
        if not model:
            return [self._route(run, start, admin, ())]
        # After a rewind, or a long pause, the model may have learnt these very records.
        horizon = model.publication.unlearnt_from(run.partition)
        parts = run.split(horizon) if run.offsets[0] < horizon else (None, run)
        outgoing = []
        for part, snapshot in zip(parts, (None, model.snapshot), strict=True):
            if part and part.offsets:
                self._filter.use(snapshot, model.publication.made)
                outgoing.append(self._route(part, start, admin, model.history if snapshot else ()))
                start = part.end
        return outgoing

    def _route(self, run: Run, start: int, admin: Admin, history: Sequence[Seen]) -> Outgoing:
        filter, handover = self._filter, self._replica.handover
        BYTES_IN.inc(value_bytes(run))
        batch, rows, rejections, _ = decoded = self._values.decode(run)
        filter.survey.add(batch, rejections.values(), self._values.findings)
        if self._first_run:
            self._check_first_run(self._first_run, decoded, admin)
        tokens = filter.tokenize(batch)
        outputs = outputs_of(filter, batch, tokens, history)
        outcomes: list[Outcome] = [*self._values.encode(run, rows, outputs)]
        if handover.wanted and filter.snapshot.tokenizer == self._replica.current().tokenizer:
            piece = Piece(start, run.end, Rows.of(run, decoded, tokens), sample_of(run))
            handover.put(run.partition, piece)
        if len(outcomes) < len(run.offsets):
            by_row = dict(zip(rows, outcomes, strict=True)) | rejections
            outcomes = [by_row.get(row) for row in range(len(run.offsets))]
        return route(run, outcomes, *self._checkpointer.rules)

    def _check_first_run(self, survey: Survey, decoded: Decoded, admin: Admin) -> None:
        """Stop where the oldest and the newest records are all rejected: a setting is at fault."""
        survey.add(decoded.batch, decoded.rejections.values(), tuple)
        if survey.size == survey.rejected >= ENOUGH:
            inputs = partitions_of(admin, self._settings.input)
            newest = newest_records(self._client, admin, inputs, SAMPLE)
            if not any(self._values.decode(run).rows for run in newest):
                survey.require_usable()
        if survey.documents or survey.rejected >= ENOUGH:
            self._first_run = None

    def _use_latest_model(self) -> None:
        """So that an idle replica reports it too."""
        if model := self._follower and self._follower.model:
            self._filter.use(model.snapshot, model.publication.made)
        latest = self._follower and self._follower.latest
        if latest and latest.warming_rule:
            self._filter.warming_rule = msgspec.convert(latest.warming_rule, Rule)

    def _waiting(self) -> None:
        health, now = self._health, time.monotonic()
        health.beat()
        if health.ready and now - self._turn_began > TIMEOUT:
            health.ready = False
            log.warning("the brokers are not accepting writes; nothing is read until they do")
        if health.stopping.is_set():
            self._stop_by = self._stop_by or now + TIMEOUT
            if now > self._stop_by:
                raise Unavailable("the last batch is unconfirmed, so it will be read again")
