"""Files and pipes: filter and learner take turns, so the same input gives the same bytes."""

import logging
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from termsieve import storage
from termsieve.connectors.files.dead_letters import DeadLetter
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.writer import Writer, open_writer, writing_lines
from termsieve.connectors.formats.batch import Batch
from termsieve.daemon.config import CurrentConfig
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.filter.review import Review
from termsieve.daemon.process import metrics
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.progress_bar import progress
from termsieve.errors import InputError, TermsieveError
from termsieve.models.snapshot.snapshot import WARMING, Snapshot
from termsieve.models.text.tokenizer import Tokens
from termsieve.models.window.observations import DOCUMENT, Observations, only

if TYPE_CHECKING:
    from termsieve.daemon.learner.watched import WatchedLearner

log = logging.getLogger(__name__)

FEW = 10  # So many rejections and nothing else, in a whole input, point to a setting.


class Paths(NamedTuple):
    source: Path | None
    output: Path | None
    dead_letters: Path | None
    examples: Path | None
    save_model: Path | None


class FileLoop:
    def __init__(
        self, current: CurrentConfig, health: Health, filter: Filter, paths: Paths
    ) -> None:
        self._config, self._health, self._filter, self._paths = current(), health, filter, paths
        self._review = Review(self._config)
        self._learner: WatchedLearner | None = None
        if not filter.pinned:
            from termsieve.daemon.learner import watched

            examples = bool(paths.examples)
            self._learner = watched.WatchedLearner(current, health, None, examples, filter.survey)

    def run(self) -> None:
        """Outputs replace earlier ones only if all goes well, saving the model included."""
        config, paths, stopped = self._config, self._paths, self._health.stopping.is_set
        with ExitStack() as stack:
            enter = stack.enter_context
            reader = enter(Reader(paths.source, config.fields, config.files, stopped, config.emit))
            dead = enter(writing_lines(paths.dead_letters)) if paths.dead_letters else None
            form = config.fields, config.emit
            self._examples = enter(open_writer(paths.examples, *form)) if paths.examples else None
            self._output = enter(open_writer(paths.output, *form))
            self._read(reader, dead)
            # A pipe may never end, so a signal is its normal finish. A file was cut short.
            if stopped() and reader.size is not None:
                raise TermsieveError(f"stopped before the end of {reader.name}")
            self._require_documents(reader.name)
            if paths.save_model:
                self._save_model(paths.save_model)
        self._conclude()

    def _read(self, reader: Reader, dead: BinaryIO | None) -> None:
        survey, consumed = self._filter.survey, 0
        typed = self._paths.source is None and sys.stdin.isatty()
        with progress(reader.name, reader.size, not (typed or self._output.isatty())) as advance:
            self._health.ready = True
            for batch, letters in reader.batches():
                self._health.beat()
                accepted, rejections = batch.accepted(), batch.rejections.values()
                survey.add(accepted, rejections, reader.findings)
                survey.require_usable()
                if batch:
                    with metrics.LATENCY.time():
                        self._emit(accepted)
                        _reject(letters, dead)
                    self._filter.account(len(accepted) - len(accepted.label_only), rejections)
                    self._review.add(accepted)
                    metrics.BYTES_IN.inc(reader.consumed - consumed)
                    advance(consumed := reader.consumed, f"{survey.documents:,} records")
                survey.report()

    def _emit(self, batch: Batch) -> None:
        if not self._learner:
            assert self._filter.pinned
            batch = batch.documents()
            self._write(self._output, batch, self._filter.tokenize(batch), self._filter.pinned)
            return
        columns = batch.labels, batch.ids, batch.times
        rows = Observations(self._filter.tokenize(batch), *columns, label_only=batch.label_only)
        for step in self._learner.run(rows):
            self._filter.use(self._learner.snapshot)
            documents, tokens = batch.take(step.rows).documents(), step.tokens
            if batch.label_only:
                tokens = only(tokens, rows.kinds[step.rows] == DOCUMENT)
            self._write(self._output, documents, tokens, step.snapshot)
            self._review.warming += len(documents) * (step.snapshot.version == WARMING)
            for snapshot, tokens, ids, labels in step.examples:
                assert self._examples
                self._write(self._examples, Batch.of_examples(ids, labels), tokens, snapshot)  # type: ignore[arg-type]

    def _write(self, writer: Writer, batch: Batch, tokens: Tokens, snapshot: Snapshot) -> None:
        if not batch:
            return
        results_of = self._filter.arrays if writer.columnar else self._filter.results
        snapshot, counted = self._filter.applied(snapshot), writer is self._output
        results = results_of(tokens, snapshot, counted)
        self._health.writing = True
        metrics.BYTES_OUT.inc(writer.write(batch, results) * counted)
        writer.flush()
        self._health.writing = False

    def _require_documents(self, name: str) -> None:
        survey = self._filter.survey
        if survey.label_only and not survey.documents:
            raise InputError(f"{name} has labels and no document; check fields.text")
        if survey.rejected and not survey.documents and not self._paths.dead_letters:
            raise InputError(f"every record of {name} was rejected")
        survey.require_usable(FEW)

    def _save_model(self, path: Path) -> None:
        learner, survey = self._learner, self._filter.survey
        if learner:
            learner.refresh(retrain=True)
        if not (last := learner.snapshot if learner else self._filter.pinned):
            cause = survey.label_fault() or (learner and learner.obstacle)
            raise TermsieveError(f"no model to save: {cause}")
        storage.save(last, path)
        if learner:
            self._review.forgotten = len(learner.classes_met - last.origin.classes.keys())

    def _conclude(self) -> None:
        learner, survey, dead_letters = self._learner, self._filter.survey, self._paths.dead_letters
        survey.report(ended=True)
        if learner and not learner.snapshot:
            learner.evidence()  # This finds the obstacle.
        if learner and not survey.no_labels:
            self._review.unmatched = learner.join.unmatched + learner.join.waiting_labels
        obstacle = learner.obstacle if learner else None
        obstacle = "there are no usable labels" if survey.no_labels else obstacle
        for warning in self._review.warnings(survey.documents, obstacle):
            log.warning("%s", warning)
        if survey.rejected and not dead_letters:
            raise InputError(f"records rejected: {survey.rejected}; --dead-letters would keep them")
        if survey.rejected:
            log.warning("records rejected: %d; they are in %s", survey.rejected, dead_letters)


def _reject(letters: list[DeadLetter], file: BinaryIO | None) -> None:
    if file:
        file.writelines(letter.to_json() for letter in letters)
        file.flush()
    else:
        sys.stderr.writelines(f"{letter}\n" for letter in letters)
