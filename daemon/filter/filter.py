"""The filter: records in, records out, by the one snapshot that it holds."""

import threading
from collections import Counter
from collections.abc import Collection, Sequence

from termsieve.connectors.formats.codec import Codec, Documents
from termsieve.connectors.formats.rejection import Rejection
from termsieve.daemon.config import Config
from termsieve.daemon.process import metrics
from termsieve.errors import ConfigError
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import WARMING, Snapshot

PATIENCE = 100  # Rejections after which a first run that has accepted nothing stops.


class Filter:
    """One thread filters. Any thread may call `configure` and `use`, and read the models."""

    def __init__(self, config: Config, pinned: Snapshot | None = None) -> None:
        self.codec = Codec(config.fields, config.emit)
        self.pinned = pinned  # From `--model`: applied to every record, and nothing is learnt.
        self.latest: Snapshot | None = None  # The newest model, as it was learnt.
        self.model: Snapshot | None = None  # The same, with the keep and stop lists applied.
        self.previous: Snapshot | None = None  # The model before that one.
        self._warm = self._accepted = False
        self._refusals: Counter[Rejection] = Counter()
        self._changing = threading.Lock()
        self.configure(config)
        self.use(pinned)

    @property
    def snapshot(self) -> Snapshot:
        """What the next batch is filtered with."""
        return self.model if self._warm and self.model else self._warming

    def configure(self, config: Config) -> None:
        """Take the lists of terms to keep and to stop, which hold whatever the model."""
        with self._changing:
            self._config = config
            self._warming = self._overridden(Snapshot.warming(config.tokenizer))
            if self.latest:
                self.model = self._overridden(self.latest)
                metrics.show_model(self.model)

    def use(self, snapshot: Snapshot | None, made: float | None = None) -> None:
        """Apply this snapshot, with its own tokenizer, from now on; None passes all terms."""
        if snapshot is not None and snapshot is not self.latest:
            with self._changing:
                model = self._overridden(snapshot)
                if self.model and self.model.version != model.version:
                    self.previous = self.model
                self.latest, self.model = snapshot, model
                metrics.show_model(model)
                metrics.show_model_time(made)
        self._warm = snapshot is not None

    def process(self, values: Sequence[bytes]) -> list[bytes | Rejection]:
        """For each record, its output or why it has none."""
        documents = self.decode(values)
        results: list[bytes | Rejection] = [*self.apply(documents.accepted())]
        for row, rejection in documents.rejections.items():
            results.insert(row, rejection)
        return results

    def decode(self, values: Sequence[bytes]) -> Documents:
        metrics.BYTES_IN.inc(sum(map(len, values)))
        return self.codec.decode(values)

    def apply(self, documents: Documents) -> list[bytes]:
        snapshot = self.snapshot
        results, tally = kernel.apply(snapshot.table, documents.texts, self._config.emit)
        outputs = self.codec.encode(documents, results, snapshot.version)
        metrics.TERMS_IN.inc(tally.terms)
        metrics.TERMS_REMOVED.inc(tally.terms - tally.kept)
        metrics.TERMS_UNKNOWN.inc(tally.unknown)
        metrics.RECORDS_EMPTY.inc(tally.empty_documents)
        metrics.RECORDS_WARMING.inc(len(outputs) * (snapshot.version == WARMING))
        metrics.BYTES_OUT.inc(sum(map(len, outputs)))
        return outputs

    def account(self, emitted: int, rejections: Collection[Rejection]) -> None:
        """Count records whose output or dead letter has been written."""
        metrics.RECORDS_IN.inc(emitted + len(rejections))
        metrics.RECORDS_OUT.inc(emitted)
        for reason, count in Counter(rejection.reason for rejection in rejections).items():
            metrics.RECORDS_REJECTED.labels(reason).inc(count)

    def check_first_run(
        self, accepted: int, rejections: Collection[Rejection], patience: int = PATIENCE
    ) -> None:
        """Stop a run that has only ever rejected: a setting is likelier at fault than the data."""
        self._accepted |= accepted > 0
        if self._accepted:
            return
        self._refusals.update(rejections)
        if (count := self._refusals.total()) >= patience:
            (likely, _), *_ = self._refusals.most_common(1)
            setting = "kafka.value" if self._config.kafka else "files.format"
            hint = f"; check {setting}" if likely.detail.startswith("not a JSON") else ""
            raise ConfigError(
                f"all of the first {count} records were rejected: {likely.detail}{hint}"
            )

    def _overridden(self, snapshot: Snapshot) -> Snapshot:
        stoplist = self._config.stoplist
        return snapshot.overridden(stoplist.always_keep, stoplist.always_stop)
