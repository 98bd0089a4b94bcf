"""The filter on Kafka: poll, filter, checkpoint.

Nothing is in flight during a poll, so a rebalance needs no draining, and after any fault it is
enough to start again from the committed offsets.
"""

import logging
import time
from contextlib import ExitStack, closing

from termsieve.connectors.kafka.client import POLL_RECORDS, TIMEOUT, Admin, Client, Reading
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.outgoing import Outcome, Outgoing, route
from termsieve.connectors.kafka.records import Offsets, Partition, Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import partitions_of
from termsieve.connectors.kafka.values import documents_of
from termsieve.daemon.filter.brake import Brake
from termsieve.daemon.filter.checkpoint import Checkpointer
from termsieve.daemon.filter.lag import Lag
from termsieve.daemon.filter.model_follower import Feed
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.metrics import LATENCY
from termsieve.daemon.process.runtime import Runtime

log = logging.getLogger(__name__)

# A turn costs much the same for one record as for a hundred, so a trickle is let gather this long.
TURN_SECONDS, TRANSACTION_SECONDS = 0.02, 0.1
SETTLED_SECONDS = 300  # After this, another replica's commits show that the settings are right.


class FilterLoop:
    def __init__(
        self, runtime: Runtime, client: Client, settings: KafkaSettings, feed: Feed | None, lag: Lag
    ) -> None:
        self._runtime, self._filter = runtime, runtime.filter
        self._client = client
        self._settings = settings
        self._feed = feed
        self._lag = lag
        self._brake = Brake(settings.model_wait if feed else None)
        self._first_run = True  # Until the group is seen to have committed before we came.
        self._has_committed = False
        self._positions: Offsets = {}  # Of the partitions that we own; all before is committed.
        self._reading: set[Partition] | None = None  # None: the consumer is not at `_positions`.
        self._turn_began = self._markers_due = 0.0
        self._stop_by: float | None = None
        self._most = POLL_RECORDS  # From a partition in one turn.
        self._started = time.monotonic()

    def run(self) -> None:
        """Filter until asked to stop."""
        runtime, settings = self._runtime, self._settings
        while self._feed and not self._feed.caught_up.wait(0.5):
            runtime.beat()
            if runtime.stopping.is_set():
                return
        with ExitStack() as stack:
            admin = stack.enter_context(closing(self._client.admin()))
            consumer = self._client.consumer(Reading(settings.group_id, settings.input))
            self._consumer = stack.enter_context(closing(consumer))
            checkpointer = Checkpointer(self._client, admin, consumer, settings, self._waiting)
            self._checkpointer = stack.enter_context(closing(checkpointer))
            self._brake.excuse()
            rebalances = None
            while not runtime.stopping.is_set():
                runtime.beat()
                runtime.ready = self._lag.reachable
                self._use_latest_model()
                if rebalances != consumer.rebalances:
                    rebalances = consumer.rebalances
                    self._take_over(admin)
                runs = consumer.poll(0.05 if self._steer() else 0.5)
                if rebalances == consumer.rebalances:
                    self._turn(runs, admin)

    def _take_over(self, admin: Admin) -> None:
        owned, self._turn_began = self._consumer.owned, time.monotonic()
        committed = self._checkpointer.take_over(owned)
        self._positions, self._reading = {}, None
        if owned:
            inputs = partitions_of(admin, self._settings.input)
            if not self._has_committed and admin.committed(self._settings.group_id, inputs):
                self._first_run = False
            starts = admin.starts(owned)
            self._brake.take_over(starts, len(inputs))
            for partition, start in starts.items():
                if (lost := start - committed.get(partition, start)) > 0:
                    log.warning("%d records of %s expired before they were read", lost, partition)
                self._positions[partition] = max(start, committed.get(partition, 0))
        self._lag.committed = self._positions
        metrics.PARTITIONS.set(len(owned))
        if not self._consumer.joining:
            metrics.REBALANCES.inc()
            log.info("filtering %s", ", ".join(map(str, owned)) or "nothing; standing by")

    def _steer(self) -> bool:
        """Read the partitions that the brake leaves open, and say whether it holds any back."""
        if self._feed:
            self._brake.hear(self._feed.latest)
        if not self._lag.reachable:
            self._brake.excuse()
        free = self._brake.open(self._positions, time.monotonic())
        if free.keys() != self._reading and self._positions:
            self._consumer.read_from(free)
            self._reading = set(free)
        return len(free) < len(self._positions)

    def _turn(self, runs: list[Run], admin: Admin) -> None:
        self._turn_began = time.monotonic()
        runs = self._within_limits(runs)
        offsets = self._past_markers() | {run.partition: run.end for run in runs}
        if not offsets:
            return
        batch = [(run.partition, outgoing) for run in runs for outgoing in self._filtered(run)]
        emitted = sum(len(outgoing.outputs.values) for _, outgoing in batch)
        rejected = [(p, *entry) for p, outgoing in batch for entry in outgoing.rejections]
        rejections = [rejection for _, _, rejection in rejected]
        if self._first_run and rejections and self._turn_began - self._started > SETTLED_SECONDS:
            others = set(partitions_of(admin, self._settings.input)) - self._positions.keys()
            self._first_run = not admin.committed(self._settings.group_id, others)
        if self._first_run:
            documents = any(any(outgoing.outputs.values) for _, outgoing in batch)
            self._filter.check_first_run(documents, rejections)

        self._checkpoint(batch, offsets, max((len(run.offsets) for run in runs), default=1))

        self._positions.update(offsets)
        self._has_committed = True
        self._filter.account(emitted, rejections)
        if rejected:
            partition, offset, (_, detail) = rejected[0]
            log.warning("%d dead letters, from %s:%d: %s", len(rejected), partition, offset, detail)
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

    def _within_limits(self, runs: list[Run]) -> list[Run]:
        kept = []
        for run in runs:
            # A gap in the offsets may lead past the limit. One record there shows the learner so.
            limit = max(self._brake.limit(run.partition, run.offsets[0]), run.offsets[0] + 1)
            if len(run.offsets) > self._most:
                limit = min(limit, run.offsets[self._most])
            if run.end > limit:
                run, self._reading = run.split(limit)[0], None  # The rest will be read again.
            kept.append(run)
        return kept

    def _past_markers(self) -> Offsets:
        """Partitions that end in transaction markers, which would otherwise count as lag."""
        if self._reading is None or self._turn_began < self._markers_due:
            return {}
        self._markers_due = self._turn_began + 0.5
        return {p: at for p, at in self._consumer.positions().items() if at > self._positions[p]}

    def _filtered(self, run: Run) -> list[Outgoing]:
        model = self._feed and self._feed.model
        if not model:
            return [self._route(run)]
        # After a rewind, or a long pause, the model may have learnt these very records.
        horizon = model.publication.unlearnt_from(run.partition)
        parts = run.split(horizon) if run.offsets[0] < horizon else (None, run)
        outgoing = []
        for part, snapshot in zip(parts, (None, model.snapshot), strict=True):
            if part and part.offsets:
                self._filter.use(snapshot, model.publication.made)
                outgoing.append(self._route(part))
        return outgoing

    def _route(self, run: Run) -> Outgoing:
        fields = self._runtime.config.fields
        documents, rows, rejections = documents_of(run, self._filter.decode, self._settings, fields)
        outcomes: list[Outcome] = [*self._filter.apply(documents)]
        if len(outcomes) < len(run.offsets):
            by_row = dict(zip(rows, outcomes, strict=True)) | rejections
            outcomes = [by_row.get(row) for row in range(len(run.offsets))]
        return route(run, outcomes, *self._checkpointer.rules)

    def _use_latest_model(self) -> None:
        """So that an idle replica reports it too."""
        if model := self._feed and self._feed.model:
            self._filter.use(model.snapshot, model.publication.made)
            self._runtime.latest = model.snapshot

    def _waiting(self) -> None:
        now = time.monotonic()
        self._runtime.beat()
        if self._runtime.ready and now - self._turn_began > TIMEOUT:
            self._runtime.ready = False
            log.warning("the brokers are not accepting writes; nothing is read until they do")
        if self._runtime.stopping.is_set():
            self._stop_by = self._stop_by or now + TIMEOUT
            if now > self._stop_by:
                raise Unavailable("the last batch is unconfirmed, so it will be read again")
