"""The learner as the daemon runs it: reporting each refresh."""

import logging

from termsieve.daemon import metrics
from termsieve.models.learner import Learner
from termsieve.models.snapshot import Snapshot

log = logging.getLogger(__name__)


class WatchedLearner(Learner):
    def refresh(self, retrain: bool = False) -> Snapshot | None:
        with metrics.REFRESH_SECONDS.time():
            snapshot = super().refresh(retrain)
        metrics.WINDOW_DOCUMENTS.set(len(self.window))
        metrics.WINDOW_FILL.set(len(self.window) / self.settings.window.documents)
        metrics.RECORDS_UNTIMELY.inc(self.window.untimely)
        self.window.untimely = 0
        if self.reason:
            metrics.REFRESH_FAILURES.labels(self.reason).inc()
            log.info("no new model: %s", self.obstacle)
        return snapshot
