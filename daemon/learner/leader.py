"""A learner's work while it is elected: rebuild the window, then follow the filters."""

import logging
import math
import time
from functools import partial

from termsieve.connectors.kafka.client import Client
from termsieve.connectors.kafka.model_topic import ModelWriter
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.records import Offsets
from termsieve.daemon.learner import pacing, recovery
from termsieve.daemon.learner.announcer import Announcer
from termsieve.daemon.learner.history import Model
from termsieve.daemon.learner.offsets import Progress
from termsieve.daemon.learner.reader import Intake
from termsieve.daemon.learner.rows import Row, Rows
from termsieve.daemon.learner.watched import WatchedLearner
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.runtime import Runtime
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.window import Positions

log = logging.getLogger(__name__)

REFRESH_SECONDS = 60.0  # Where `refresh.interval` is not set.
OVERLOAD_SECONDS = 30.0
_LOOK_BUSY, _LOOK_IDLE = 0.2, 1.0


class Tenure:
    def __init__(
        self,
        runtime: Runtime,
        client: Client,
        progress: Progress,
        writer: ModelWriter,
        latest: Publication | None,
        model: Model | None,
    ) -> None:
        config = runtime.config
        assert config.kafka
        self._runtime = runtime
        self._window = config.window
        self._progress = progress
        self._announcer = Announcer(writer, progress, latest)
        progress.look()
        self._plan = plan = recovery.plan(progress, model, config.window.documents)
        self._rebuilding = True
        # Limits that an earlier learner has lifted stay lifted.
        self._warm = bool(plan.recount and latest and latest.limits is None)

        self._owed = min(plan.owed, config.window.documents)  # To learn before publishing.
        self._new_intake = partial(Intake, client, Rows(config, config.kafka).of, plan.starts)
        self._begin(plan.goal, model.snapshot if model and plan.recount else None)
        if model and plan.recount:
            self._show(model.snapshot, model.publication.made)
        self._look_at = self._idle_at = time.monotonic()
        self._stale_since = math.inf  # When the window first got what no refresh has seen.
        self._look_every = _LOOK_BUSY

    def _begin(self, ends: Offsets, last: Snapshot | None) -> None:
        """Start with an empty window."""
        self._learner = WatchedLearner(self._runtime)
        self._learner.window.ends.update({str(p): end for p, end in ends.items()})
        self._learner.snapshot = last
        self._intake = self._new_intake(dict(self._plan.recount))

    def step(self) -> bool:
        """Do a little work, or wait a moment. False if the window no longer fits the group."""
        if time.monotonic() >= self._look_at and not self._look():
            return False
        if self._rebuilding:
            self._rebuild()
        else:
            self._follow()
        self._measure()
        return True

    def _look(self) -> bool:
        horizon = self._progress.horizon()
        changed = self._progress.look()
        self._look_every = _LOOK_BUSY if changed else min(1.5 * self._look_every, _LOOK_IDLE)
        self._look_at = time.monotonic() + self._look_every
        if snapshot := self._learner.snapshot:
            metrics.RETENTION_GAP.set(recovery.expired(snapshot, self._progress.starts))
        replaced = self._progress.replaced(self._learner.window.ends)
        return not replaced and not self._progress.rewound(horizon)

    def _rebuild(self) -> None:
        """Nothing is published from here until the window is whole."""
        # A recount must be whole. A new window waits its turn, as it will when following.
        pending, slack = self._progress.pending(), self._slack()
        if self._plan.recount:
            pending, slack = [], 0
        rows = self._intake.take(self._plan.goal, pending, slack)
        if rows is not None:
            self._learn(rows)
            if len(self._learner.window) > 2 * self._window.documents:
                self._learner.slide()
            return
        self._rebuilding, self._idle_at = False, time.monotonic()
        self._refresh()

    def _follow(self) -> None:
        if not (slack := self._slack()) and self._intake.out_of_turn:
            self._relearn_in_order()
        learner, progress, now = self._learner, self._progress, time.monotonic()
        rows = self._intake.take(progress.allowed, progress.pending(), slack)
        self._learn(rows or [])
        interval = self._runtime.config.refresh.interval or REFRESH_SECONDS
        if learner.due or now - self._stale_since >= interval:
            self._refresh()
        if (rows is None or self._warm) and self._announcer.filters_wait():
            self._refresh(awaited=True)
        if rows is None:
            self._runtime.stopping.wait(self._look_at - time.monotonic())
            self._idle_at = time.monotonic()
        elif now - self._idle_at > OVERLOAD_SECONDS:
            self._skip()

    def _slack(self) -> float:
        """While nothing leaves the window by count, only its age makes the order matter.

        A first model then gets every partition's class, however far apart their times are.
        """
        coming = sum(self._progress.allowed.values()) - sum(self._plan.starts.values())
        if self._warm or coming > self._window.documents:
            return 0
        return (self._window.age or math.inf) / 2

    def _relearn_in_order(self) -> None:
        """What was taken early would leave early, and with it perhaps all of a scarce class."""
        self._owed = max(self._owed, self._learner.window.arrived)
        self._intake.close()
        self._begin(self._plan.starts, self._learner.snapshot)

    def _learn(self, rows: list[Row]) -> None:
        if rows:
            self._stale_since = min(self._stale_since, time.monotonic())
            texts, labels, times, sources, offsets = zip(*rows, strict=True)
            self._learner.learn(texts, labels, times, Positions(sources, offsets))

    def _refresh(self, awaited: bool = False) -> None:
        """Publish a model if there is one. Filters that wait are answered either way."""
        learner, snapshot = self._learner, None
        if learner.window.arrived < self._owed:
            learner.slide()
        elif self._stale_since < math.inf or learner.reconfigured:
            snapshot = learner.refresh()
        self._stale_since = math.inf
        if not snapshot and not awaited:
            return
        reached = self._intake.reached(self._progress.allowed)
        read = {
            p: max(reached.get(p, 0) - self._plan.starts.get(p, 0), 0)
            for p in self._progress.allowed
        }
        self._warm |= sum(read.values()) >= min(pacing.WARM, self._window.documents)
        self._announcer.announce(snapshot, None if self._warm else read)
        if snapshot:
            self._show(snapshot)

    def _skip(self) -> None:
        """Having had no rest for so long, pass by all but the newest window's worth of records."""
        allowed = self._progress.allowed
        reached = self._intake.reached(allowed)
        targets = recovery.newest_part(reached, allowed, self._window.documents)
        if skipped := sum(targets.values()) - sum(reached.values()):
            log.warning("the learner cannot keep up, and skips %d records", skipped)
            metrics.LEARNER_SKIPPED.inc(skipped)
            self._intake.skip_to(targets)
            self._idle_at = time.monotonic()

    def _show(self, snapshot: Snapshot, made: float | None = None) -> None:
        if self._runtime.role == "learn":  # Otherwise the filter does, when the model reaches it.
            self._runtime.filter.use(snapshot, made)
            self._runtime.latest = snapshot

    def _measure(self) -> None:
        allowed = self._progress.allowed
        metrics.LEARNER_LAG.set(sum(allowed.values()) - sum(self._intake.reached(allowed).values()))
        metrics.REBUILDING.set(self._rebuilding)

    def close(self) -> None:
        self._intake.close()
        self._learner.close()
