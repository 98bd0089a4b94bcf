"""Files and pipes: filter and learner take turns, so the same input gives the same bytes."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from termsieve import storage
from termsieve.connectors.files.dead_letters import dead_letter
from termsieve.connectors.files.reader import Chunk, Reader
from termsieve.connectors.files.writer import writing
from termsieve.connectors.formats.codec import Documents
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
            reader = Reader(source, config.fields, config.files, health.stopping.is_set)
            stack.enter_context(reader)
            dead = stack.enter_context(writing(dead_letters)) if dead_letters else None
            out = stack.enter_context(writing(output))
            watched = not out.isatty() and not (source is None and sys.stdin.isatty())
            advance = stack.enter_context(progress(reader.name, reader.size, watched))
            health.ready = True
            for chunk in reader:
                health.beat()
                if chunk.values:
                    with metrics.LATENCY.time():
                        self._step(reader.name, chunk, out, dead)
                    advance(reader.consumed, f"{review.emitted:,} records")
            # A pipe may never end, so a signal is its normal finish. A file was cut short.
            if health.stopping.is_set() and reader.size is not None:
                raise TermsieveError(f"stopped before the end of {reader.name}")
            if review.rejected and not review.emitted and not dead:
                raise InputError(f"every record of {reader.name} was rejected")
            self._filter.check_first_run(0, (), FEW)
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

    def _step(self, name: str, chunk: Chunk, out: BinaryIO, dead: BinaryIO | None) -> None:
        documents = self._filter.decode(chunk.values)
        rejections = documents.rejections
        rejections.update(chunk.broken)
        documents = documents.accepted()
        self._filter.check_first_run(len(documents.texts), rejections.values())

        self._emit(documents, out)
        out.flush()
        for row, rejection in sorted(rejections.items()):
            line = chunk.lines[row]
            if dead:
                dead.write(dead_letter(name, line, chunk.values[row], rejection))
                dead.flush()
            else:
                print(f"{name}, line {line}: {rejection.detail}", file=sys.stderr)
        self._filter.account(len(documents.texts), rejections.values())
        self.review.add(documents, len(rejections))

    def _emit(self, documents: Documents, out: BinaryIO) -> None:
        if not self.learner:
            out.write(b"\n".join([*self._filter.apply(documents), b""]))
            return
        for part in self.learner.steps(documents.texts, documents.labels, documents.times):
            self._filter.use(self.learner.snapshot)
            self.review.warming += 0 if self.learner.snapshot else part.stop - part.start
            out.write(b"\n".join([*self._filter.apply(documents.take(part)), b""]))
