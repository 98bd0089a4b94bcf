"""The filter: records in, records out, by the one snapshot that it holds."""

import threading
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from termsieve.connectors.formats.batch import Arrays, Batch, Rendered
from termsieve.connectors.formats.output import Encoder
from termsieve.connectors.formats.records import Decoder
from termsieve.connectors.formats.rejection import Rejection
from termsieve.daemon.config import Config
from termsieve.daemon.filter.survey import Survey
from termsieve.daemon.process import metrics
from termsieve.models.jit import Array
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.snapshot import WARMING, Rule, Snapshot
from termsieve.models.text.tokenizer import Tokens, tokenize
from termsieve.models.vectors import pooling
from termsieve.word_vectors import vectors_for


class Filter:
    """One thread filters. Any thread may call `configure` and `use`, and read the models."""

    def __init__(self, config: Config, pinned: Snapshot | None = None) -> None:
        self.survey = Survey(config)
        self.vectors = vectors_for(config)
        if pinned and self.vectors:
            self.vectors.check(pinned.origin.vectors)
        self.pinned = pinned  # From `--model`: applied to every record, and nothing is learnt.
        self.latest: Snapshot | None = None  # The newest model, as it was learnt.
        self.model: Snapshot | None = None  # The same, with the keep and stop lists applied.
        self.previous: Snapshot | None = None  # The model before that one.
        self.last_rejection: Rejection | None = None
        self.rejected_in_a_row = 0
        self.warming_rule = Rule()  # How terms are valued while there is no model.
        self._warm = False
        self._encoder = Encoder(config.fields, config.emit)
        self._form: kernel.Form = "features" if config.emit == "vector" else config.emit
        self._changing = threading.Lock()
        self.configure(config)
        self.use(pinned)

    @property
    def snapshot(self) -> Snapshot:
        """What the next batch is filtered with."""
        return self.model if self._warm and self.model else self._warming(self.warming_rule)

    def configure(self, config: Config) -> None:
        """Take the lists of terms to keep and to stop, which hold whatever the model."""
        with self._changing:
            self._config = config
            lists = self._lists = Lists(config.stoplist, config.tokenizer)
            self._warming = cache(lambda rule: replace(lists.apply(None), rule=rule))
            if self.latest:
                self.model = self._lists.apply(self.latest)
                metrics.show_model(self.model)

    def use(self, snapshot: Snapshot | None, made: float | None = None) -> None:
        """Apply this snapshot, with its own tokenizer, from now on; None passes all terms."""
        if snapshot is not None and snapshot is not self.latest:
            with self._changing:
                model = self._lists.apply(snapshot)
                if self.model and self.model.version != model.version:
                    self.previous = self.model
                self.latest, self.model = snapshot, model
                metrics.show_model(model)
                metrics.show_model_time(made)
                if not self.pinned:  # A pinned model's figures are about another time.
                    metrics.show_accuracy(model)
        self._warm = snapshot is not None

    def applied(self, snapshot: Snapshot) -> Snapshot:
        """Any snapshot of a learner's, under the lists as they are now."""
        if snapshot is self.latest and self.model:
            return self.model
        if snapshot.version == WARMING:
            return self._warming(snapshot.rule)
        return self._lists.apply(snapshot)

    def tokenize(self, batch: Batch) -> Tokens:
        """A learner may share these if its tokenizer is that of `snapshot`."""
        return tokenize(batch.texts, self.snapshot.tokenizer)

    def apply(self, batch: Batch, tokens: Tokens, snapshot: Snapshot | None = None) -> list[bytes]:
        """The output record of each row, under the present snapshot unless another is given."""
        snapshot = self.applied(snapshot) if snapshot else self.snapshot
        outputs = self._encoder.encode(batch, self.results(tokens, snapshot))
        metrics.BYTES_OUT.inc(sum(map(len, outputs)))
        return outputs

    def examples(
        self, snapshot: Snapshot, tokens: Tokens, ids: Sequence[Any], labels: Sequence[object]
    ) -> list[bytes]:
        """Training examples as records. They count in none of the output's metrics."""
        results = self.results(tokens, self.applied(snapshot), counted=False)
        return self._encoder.encode(Batch.of_examples(ids, labels), results)

    def results(self, tokens: Tokens, snapshot: Snapshot, counted: bool = True) -> Rendered:
        lines, counts, weighed = kernel.apply(snapshot.table, tokens, self._form)
        if counted:
            _count(counts, len(lines), snapshot)
        pooled = self._pooled(weighed)
        return Rendered(snapshot.version, lines, None if pooled is None else pooling.render(pooled))

    def arrays(self, tokens: Tokens, snapshot: Snapshot, counted: bool = True) -> Arrays:
        """The same results, for a columnar format."""
        arrays, counts, weighed = kernel.arrays(snapshot.table, tokens, self._form)
        if counted:
            _count(counts, len(tokens.offsets) - 1, snapshot)
        return Arrays(snapshot.version, *arrays, self._pooled(weighed))

    def process(self, values: Sequence[bytes]) -> list[bytes | Rejection]:
        """For each JSON record, its output or why it has none."""
        batch = Decoder(self._config.fields, self._config.emit).decode(values)
        documents = batch.documents()
        results: list[bytes | Rejection] = [*self.apply(documents, self.tokenize(documents))]
        for row, rejection in sorted(batch.rejections.items()):
            results.insert(row, rejection)
        return results

    def account(self, emitted: int, rejections: Collection[Rejection]) -> None:
        """Count records whose output or dead letter has been written."""
        self.last_rejection = next(iter(rejections), self.last_rejection)
        self.rejected_in_a_row = 0 if emitted else self.rejected_in_a_row + len(rejections)
        metrics.RECORDS_IN.inc(emitted + len(rejections))
        metrics.RECORDS_OUT.inc(emitted)
        for reason, count in Counter(rejection.reason for rejection in rejections).items():
            metrics.RECORDS_REJECTED.labels(reason).inc(count)

    def _pooled(self, weighed: kernel.Weighed) -> Array | None:
        wanted = self._config.emit == "vector"
        return pooling.pool(self.vectors, weighed) if wanted and self.vectors else None


def _count(counts: kernel.TermCounts, documents: int, snapshot: Snapshot) -> None:
    metrics.TERMS_IN.inc(counts.terms)
    metrics.TERMS_REMOVED.inc(counts.terms - counts.kept)
    metrics.TERMS_UNKNOWN.inc(counts.unknown)
    metrics.RECORDS_EMPTY.inc(counts.empty_documents)
    metrics.RECORDS_WARMING.inc(documents * (snapshot.version == WARMING))
