"""Files and pipes: filter and learner take turns, so the same input gives the same bytes."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from termsieve import storage
from termsieve.connectors.files.dead_letters import DeadLetter
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.writer import Writer, open_writer, writing
from termsieve.connectors.formats.batch import Batch
from termsieve.daemon.config import CurrentConfig
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.filter.review import Review
from termsieve.daemon.process import metrics
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.progress_bar import progress
from termsieve.errors import InputError, TermsieveError
from termsieve.models.snapshot.snapshot import Snapshot

if TYPE_CHECKING:
    from termsieve.daemon.learner.watched import WatchedLearner

FEW = 10  # So many rejections and nothing else, in a whole input, point to a setting.


class FileLoop:
    def __init__(self, current: CurrentConfig, health: Health, filter: Filter) -> None:
        self._config, self._health, self._filter = current(), health, filter
        self.learner: WatchedLearner | None = None
        self.review = Review(self._config)
        if not filter.pinned:
            from termsieve.daemon.learner import watched

            self.learner = watched.WatchedLearner(current, health)

    def run(
        self,
        source: Path | None,
        output: Path | None,
        dead_letters: Path | None,
        model: Path | None,
    ) -> None:
        """Outputs replace earlier ones only if all goes well, saving the `model` included."""
        health, config, review = self._health, self._config, self.review
        with ExitStack() as stack:
            reader = Reader(
                source, config.fields, config.files, health.stopping.is_set, config.emit
            )
            stack.enter_context(reader)
            dead = stack.enter_context(writing(dead_letters)) if dead_letters else None
            out = stack.enter_context(open_writer(output, config.fields, config.emit))
            watched = not out.isatty() and not (source is None and sys.stdin.isatty())
            advance = stack.enter_context(progress(reader.name, reader.size, watched))
            health.ready = True
            survey, consumed = self._filter.survey, 0
            survey.matched = 0 if self.learner else None
            for batch, letters in reader.batches():
                health.beat()
                accepted, rejections = batch.accepted(), batch.rejections.values()
                survey.add(accepted, rejections, reader.findings)
                survey.require_usable()
                if batch:
                    with metrics.LATENCY.time():
                        self._emit(accepted, out)
                        _reject(letters, dead)
                    self._filter.account(len(accepted) - len(accepted.label_only), rejections)
                    review.add(accepted, len(rejections))
                    metrics.BYTES_IN.inc(reader.consumed - consumed)
                    advance(consumed := reader.consumed, f"{review.emitted:,} records")
                survey.report()
            # A pipe may never end, so a signal is its normal finish. A file was cut short.
            if health.stopping.is_set() and reader.size is not None:
                raise TermsieveError(f"stopped before the end of {reader.name}")
            if review.rejected and not review.emitted and not dead:
                raise InputError(f"every record of {reader.name} was rejected")
            survey.require_usable(FEW)
            survey.report(ended=True)
            if model:
                storage.save(last := self._last_snapshot(), model)
                if self.learner:
                    review.forgotten = len(self.learner.classes_met - last.origin.classes.keys())

    def _last_snapshot(self) -> Snapshot:
        if self.learner:
            self.learner.refresh(retrain=True)
        if snapshot := self.learner.snapshot if self.learner else self._filter.pinned:
            return snapshot
        raise TermsieveError(f"no model to save: {self.learner and self.learner.obstacle}")

    def _emit(self, batch: Batch, out: Writer) -> None:
        batch = batch.documents()
        if not self.learner:
            self._write(out, batch)
            return
        for part in self.learner.steps(batch.texts, batch.labels, batch.times):
            self._filter.use(self.learner.snapshot)
            self.review.warming += 0 if self.learner.snapshot else part.stop - part.start
            self._write(out, batch.take(part))

    def _write(self, out: Writer, batch: Batch) -> None:
        results = self._filter.results(self._filter.tokenize(batch), self._filter.snapshot)
        self._health.writing = True
        metrics.BYTES_OUT.inc(out.write(batch, results))
        out.flush()
        self._health.writing = False


def _reject(letters: list[DeadLetter], file: BinaryIO | None) -> None:
    if file:
        file.writelines(letter.to_json() for letter in letters)
        file.flush()
    else:
        sys.stderr.writelines(f"{letter}\n" for letter in letters)
