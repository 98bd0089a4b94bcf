"""How the field settings fare on a stream's records, for `run` and `check` alike."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.batch import Batch
from termsieve.connectors.formats.rejection import Rejection
from termsieve.daemon.config import Config
from termsieve.errors import ConfigError
from termsieve.models.text.cleaning import suggestions
from termsieve.models.window.labels import classes_of_each
from termsieve.paths import MISSING, find

log = logging.getLogger(__name__)

SAMPLE = 200  # `check` tries so many records of each input.
ENOUGH = 100  # A run is judged after so many records,
PATIENCE_SECONDS = 30.0  # or so long after its first one.
_SAMPLED_CHARACTERS = 5000
_FEW_LABELS = 20  # Fewer than this may all differ, or all be alike, by chance.

Findings = Callable[[], Iterable[str]]


class Joins(NamedTuple):
    """The learner's own counts. On Kafka it joins records some time after they are read."""

    matched: int
    documents: int  # Without a label, whether they still wait or not.
    labels: int  # Without a document.


class Survey:
    """Any thread may add to it. Once the labels have proved usable, that costs almost nothing."""

    def __init__(self, config: Config) -> None:
        self.documents = self.label_only = self.rejected = 0
        self.joins: Joins | None = None  # None while this process has no learner.
        self.no_labels: str | None = None  # What `report` last found wrong with the labels.
        self._config = config
        self._labelled = 0  # Documents with a class of their own.
        self._classes = Counter[str]()
        self._texts: list[str] = []  # The first few, for `describe`.
        self._has_label_field = self._has_ids = False
        self._rejections = Counter[Rejection]()
        self._findings: Findings = tuple
        self._began: float | None = None
        self._said: set[str] = set()
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return self.documents + self.label_only + self.rejected

    def add(self, batch: Batch, rejections: Collection[Rejection], findings: Findings) -> None:
        """The accepted records, why each other was rejected, and their decoder's `findings`."""
        with self._lock:
            if self.size < SAMPLE:
                self._sample(batch.take(slice(SAMPLE - self.size)))
            if batch.ids and not self._has_ids:
                self._has_ids = bool({*(batch.documents().ids or ())} - {None})
            all_differ = len(self._classes) == self._classes.total() < 10 * SAMPLE
            if self.size < SAMPLE or len(self._classes) < 2 or all_differ:
                self._count_labels(batch)
            if len(self._rejections) < SAMPLE:
                self._rejections.update(rejections)
            if len(batch) > len(batch.label_only) or not self.documents:
                self._findings = findings
            self.documents += len(batch) - len(batch.label_only)
            self.label_only += len(batch.label_only)
            self.rejected += len(rejections)
            self._began = self._began or (time.monotonic() if self.size else None)

    def require_usable(self, least: int = ENOUGH, which: str = "first", source: str = "") -> None:
        """Refuse an input of `least` records or more that were all rejected."""
        if self.size == self.rejected >= least:
            (likely, _), *_ = self._rejections.most_common(1)
            setting = "kafka.value" if self._config.kafka else "files.format"
            hint = f"; check {setting}" if likely.detail.startswith("not a JSON") else ""
            records = counted(self.size, "record") + (source and f" of {source}")
            raise ConfigError(f"all of the {which} {records} were rejected: {likely.detail}{hint}")

    def describe(self, which: str, source: str) -> Iterator[str]:
        """Lines for `check`. `which` records of the source these were: "first" or "newest"."""
        self.require_usable(1, which, source)
        if not self.size:
            yield "  no records to try the field settings on"
            return
        yield (
            f"  {which} {counted(self.size, 'record')}: {self.size - self.rejected} usable, "
            f"{self._labelled + self.label_only} labelled, "
            f"{counted(len(self._classes), 'class', 'es')}"
        )
        rejected = (
            f"{n} would be rejected: {r.detail}" for r, n in self._rejections.most_common(3)
        )
        kafka = self._config.kafka
        elsewhere = kafka and kafka.learn_only and source in kafka.input and not self._classes
        labels = None if elsewhere else self.label_fault()
        for warning in filter(None, [*rejected, *self._findings(), labels]):
            yield f"  warning: {warning}"
        yield from (f"  hint: {hint}" for hint in suggestions(self._texts, self._config.tokenizer))

    def report(self, ended: bool = False) -> None:
        """Log each fault once, when there is enough to judge by. Call this often."""
        waited = ended or time.monotonic() - (self._began or float("inf")) > PATIENCE_SECONDS
        if not (waited or self.size >= max(ENOUGH, self.rejected + 1)):
            return
        with self._lock:
            fault = self.label_fault(patient=not waited) if self.joins else None
            if fault and fault != self.no_labels:
                log.warning("no usable labels: %s", fault)
            elif self.no_labels and not fault and self.joins:
                log.info("usable labels are arriving now")
            self.no_labels = fault
            for finding in self._findings():
                if finding not in self._said:
                    self._said.add(finding)
                    log.warning("%s", finding)

    def label_fault(self, patient: bool = False) -> str | None:
        """`patient` overlooks what a little more of a healthy stream may put right."""
        config, kafka = self._config, self._config.kafka
        if not config.needs_labels or not self.size:
            return None
        check = "check kafka.label" if kafka and kafka.label else "check fields.label"
        id_setting = "kafka.id" if kafka and kafka.id == "key" else "fields.id"
        if not self._classes:
            if self.rejected:
                (likely, _), *_ = self._rejections.most_common(1)
                if "fields.id" in likely.detail or not (self._has_label_field or self.documents):
                    return f"no accepted record has one, and others are rejected: {likely.detail}"
            if self._has_label_field:
                return f"`{config.fields.label}` is always empty, or an object; {check}"
            if patient and (config.fields.id or (kafka and (kafka.id or kafka.learn_only))):
                return None  # They may come later.
            place = kafka.label if kafka and kafka.label else config.fields.label
            return f"no record has a label in `{place}`; {check}"
        joins = self.joins
        if self.label_only and not self._labelled and joins and not joins.matched:
            if self.documents and not self._has_ids:
                return f"the documents have no id for their labels to find; check {id_setting}"
            if min(joins.documents, joins.labels) >= (ENOUGH // 2 if patient else 1):
                return f"no label has the id of any document; check {id_setting}"
        if len(self._classes) == self._classes.total() >= _FEW_LABELS:
            return f"no two have the same label; {check}"
        if len(self._classes) == 1 and not patient and self.size >= _FEW_LABELS:
            return f"all have the same label; {check}"
        return None

    def _sample(self, batch: Batch) -> None:
        self._texts += [text[:_SAMPLED_CHARACTERS] for text in batch.texts if text]
        if not (self._config.kafka and self._config.kafka.label):
            path = self._config.fields.label
            found = (find(record, path, False, json_values.opened) for record in batch.records())
            self._has_label_field |= any(value is not MISSING for value in found)

    def _count_labels(self, batch: Batch) -> None:
        if batch.labels.count(None) < len(batch):
            classes = classes_of_each(batch.labels)
            self._classes.update(chain.from_iterable(classes))
            late = sum(bool(classes[row]) for row in batch.label_only)
            self._labelled += len(classes) - classes.count(()) - late


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{'' if number == 1 else plural}"
