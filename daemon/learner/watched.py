"""The learner as the daemon runs it: following reloads, and reporting what it does."""

import logging
import time

from msgspec.structs import replace
from prometheus_client import Counter

from termsieve.daemon.config import Config, CurrentConfig
from termsieve.daemon.filter.survey import Joins, Survey
from termsieve.daemon.process import metrics
from termsieve.daemon.process.health import Health
from termsieve.models.learner import REASONS, Learner
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.evidence import MAX_CLASSES
from termsieve.models.window.observations import Examples, Observations
from termsieve.word_vectors import vectors_for

log = logging.getLogger(__name__)

_MATCHED, _UNMATCHED, _EXPIRED = map(metrics.JOINS.labels, ("matched", "unmatched", "expired"))
_WAITING_DOCUMENTS, _WAITING_LABELS = map(metrics.JOIN_WAITING.labels, ("documents", "labels"))


class WatchedLearner(Learner):
    def __init__(
        self,
        current: CurrentConfig,
        health: Health,
        snapshot: Snapshot | None = None,
        examples: bool = False,
        survey: Survey | None = None,
    ) -> None:
        self._current, self._health, self._config = current, health, current()
        embeddings = Embeddings(vectors_for(self._config), background=bool(self._config.kafka))
        super().__init__(_for_learning(self._config), embeddings, snapshot, examples)
        self._survey = survey or Survey(self._config)
        self._counted: dict[Counter, int] = {}  # How much of each running total is in its metric.
        self._show_totals()
        self.classes_met: set[str] = set()  # On files, those that any model has had.
        # A run on files refreshes many times a second, and reports its outcome at the end.
        self._level = logging.INFO if self._config.kafka else logging.DEBUG
        for reason in REASONS:
            metrics.REFRESH_FAILURES.labels(reason)
        self._show_churn(0, 0)

    @property
    def reconfigured(self) -> bool:
        """Whether a reload has changed what a refresh would give."""
        new, old = self._current(), self._config
        changed = (new.stoplist, new.weights, new.tuning) != (old.stoplist, old.weights, old.tuning)
        return changed and len(self.window) > 0

    @property
    def due(self) -> bool:
        return super().due or self.reconfigured

    def slide(self) -> None:
        self._follow_reload()
        super().slide()
        self._show_totals()

    def refresh(self, retrain: bool = False) -> Snapshot | None:
        earlier, began = self.snapshot, time.monotonic()
        self._follow_reload()
        with self._health.busy():
            snapshot = super().refresh(retrain)
        config = self._config
        if snapshot and not config.kafka and len(self.classes_met) < MAX_CLASSES:
            self.classes_met.update(snapshot.origin.classes)
        heard = config.kafka or config.http.listen or config.status.listen
        if heard or log.isEnabledFor(self._level):  # Most runs on files have nobody to tell.
            self._report(snapshot, earlier, time.monotonic() - began)
        return snapshot

    def close(self) -> None:
        """A replica that has stopped learning has nothing to say about the window."""
        self._survey.joins = None
        metrics.show_classes({})
        metrics.REFRESH_BLOCKED.clear()
        window = metrics.WINDOW_DOCUMENTS, metrics.WINDOW_FILL, metrics.DRIFT_READING
        for gauge in (*window, _WAITING_DOCUMENTS, _WAITING_LABELS):
            gauge.set(0)

    def _learn(self, part: Observations) -> list[Examples]:
        alarms, examples = self.drift.alarms, super()._learn(part)
        self._show_totals()
        if self.drift.alarms > alarms:
            log.log(self._level, "the vocabulary has drifted; refreshing early")
        return examples

    def _report(self, snapshot: Snapshot | None, earlier: Snapshot | None, seconds: float) -> None:
        metrics.REFRESH_SECONDS.observe(seconds)
        self._show_window()
        if not snapshot:
            metrics.REFRESH_FAILURES.labels(self.reason).inc()
            log.log(self._level, "no new model: %s", self.obstacle)
            return
        stopped, restored = map(len, snapshot.churn(earlier)) if earlier else (0, 0)
        self._show_churn(stopped, restored)
        fields = {"version": snapshot.version, "documents": len(self.window)}
        fields |= {"stopped": stopped, "restored": restored, "seconds": round(seconds, 3)}
        log.log(self._level, "new model", extra={"fields": fields})

    def _follow_reload(self) -> None:
        if (config := self._current()) is not self._config:
            self._config, self.settings = config, _for_learning(config)

    def _show_totals(self) -> None:
        join = self.join
        alone = join.waiting_documents + join.expired, join.waiting_labels + join.unmatched
        self._survey.joins = Joins(join.matched, *alone)
        for counter, total in (
            (_MATCHED, join.matched),
            (_UNMATCHED, join.unmatched),
            (_EXPIRED, join.expired),
            (metrics.ERASED, join.erased),
            (metrics.RECORDS_UNTIMELY, self.clock.untimely),
            (metrics.DRIFT_ALARMS, self.drift.alarms),
        ):
            if (more := total - self._counted.get(counter, 0)) > 0:
                counter.inc(more)
                self._counted[counter] = total
        _WAITING_DOCUMENTS.set(join.waiting_documents)
        _WAITING_LABELS.set(join.waiting_labels)
        metrics.DRIFT_READING.set(self.drift.reading)
        # The window overshoots between two slides, but no model sees the excess.
        capacity = self.settings.window.documents
        metrics.WINDOW_DOCUMENTS.set(documents := min(len(self.window), capacity))
        metrics.WINDOW_FILL.set(documents / capacity)

    def _show_window(self) -> None:
        metrics.show_classes(self.window.class_sizes())
        for reason in REASONS:
            metrics.REFRESH_BLOCKED.labels(reason).set(reason == self.reason)

    def _show_churn(self, stopped: int, restored: int) -> None:
        metrics.CHURN.labels("stopped").inc(stopped)
        metrics.CHURN.labels("restored").inc(restored)


def _for_learning(config: Config) -> Config:
    """On Kafka, the loop keeps `refresh.interval` by the clock, not by the documents' times."""
    if not config.kafka:
        return config
    return replace(config, refresh=replace(config.refresh, interval=None))
