"""The learner: documents in, snapshots out."""

import math
from collections.abc import Iterable, Iterator, Sequence

from termsieve.models.methods.selection import select
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.snapshot import Snapshot, Span
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.drift import Drift
from termsieve.models.window.evidence import MIN_CLASS_DOCUMENTS, Evidence
from termsieve.models.window.labels import class_of
from termsieve.models.window.retention import UNLABELLED
from termsieve.models.window.schedule import Schedule
from termsieve.models.window.window import Positions, Window

Times = Sequence[float | None] | None

# Why the last refresh gave no model. These are metric labels too.
REASONS = {
    "no_documents": "the window holds no text",
    "no_labels": "no document in the window has a label; check fields.label",
    "one_class": f"fewer than two classes have {MIN_CLASS_DOCUMENTS} documents in the window",
}


class Learner:
    """Not thread-safe. A label may be any single value; see `class_of`."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.window = Window(settings.window)
        self.snapshot: Snapshot | None = None  # The last good one.
        self.reason: str | None = "no_documents"  # A key of REASONS, or None when all is well.
        self.pending = 0  # Documents learnt since the last refresh.
        self.drift = Drift()
        self._embeddings = Embeddings()
        self._schedule = Schedule(settings)

    @property
    def due(self) -> bool:
        return self._schedule.due

    @property
    def obstacle(self) -> str | None:
        """`reason`, as a sentence."""
        return self.reason and REASONS[self.reason]

    def room(self, texts: Sequence[str], labels: Sequence[object], times: Times = None) -> int:
        """How many of these documents can be learnt before a refresh may fall due."""
        most = self.drift.room
        texts, times = texts[:most], times and times[:most]
        return self._schedule.room(texts, self._telling(map(class_of, labels[:most])), times)

    def learn(
        self,
        texts: Sequence[str],
        labels: Sequence[object],
        times: Times = None,
        positions: Positions | None = None,
    ) -> None:
        """Add documents to the window. The caller refreshes when that is `due`."""
        if not texts:
            return
        classes, tokens = _classes(labels), tokenize(texts, self.settings.tokenizer)
        numbers = self.window.add(tokens, classes, times, positions)
        self.pending += len(texts)
        self._schedule.count(texts, list(self._telling(classes)), times)
        if self.settings.refresh.on_drift and self.drift.watch(numbers, tokens.offsets):
            self._embeddings.forget()
            self._schedule.hurry()

    def steps(
        self, texts: Sequence[str], labels: Sequence[object], times: Times = None
    ) -> Iterator[slice]:
        """Learn in step with a filter: yield each part of a batch *before* learning it.

        The caller filters that part with `snapshot`, which has not seen it.
        """
        start = 0
        while start < len(texts):
            if self.due:
                self.refresh()
            part = slice(start, start + self.drift.room)
            end = start + self.room(texts[part], labels[part], times and times[part])
            part, start = slice(start, end), end
            yield part
            self.learn(texts[part], labels[part], times and times[part])

    def fit(
        self, texts: Sequence[str], labels: Sequence[object], times: Times = None
    ) -> Snapshot | None:
        """Learn a whole collection and refresh once, where nothing needs the models between."""
        for start in range(0, len(texts), 1000):
            part = slice(start, start + 1000)
            self.window.add(
                tokenize(texts[part], self.settings.tokenizer),
                _classes(labels[part]),
                times and times[part],
            )
            if len(self.window) > 2 * self.settings.window.documents:
                self.window.slide()
        return self.refresh(retrain=True)

    def slide(self) -> None:
        """Bound the window and restart the countdown, without computing a model."""
        self.window.slide()
        counted = len(self.window)
        if self.settings.needs_labels:
            counted = int((self.window.documents["label"] != UNLABELLED).sum())
        self._schedule, self.pending = Schedule(self.settings, counted), 0
        self.drift.rebase(len(self.window.vocabulary))

    def evidence(self) -> Evidence:
        """Slide and count. Sets `reason` if that is too little for a model."""
        self.slide()
        evidence = Evidence(self.window, self.settings, self._embeddings)
        self.reason = self._reason(evidence)
        return evidence

    def refresh(self, retrain: bool = False) -> Snapshot | None:
        """A new snapshot; or None, with `reason` set, if the window cannot support one."""
        if retrain:
            self._embeddings.forget()
        evidence, window = self.evidence(), self.window
        if self.reason:
            return None
        spans = {source: Span(held, window.ends[source]) for source, held in window.held().items()}
        self.snapshot = select(evidence, spans, None if math.isnan(window.now) else window.now)
        return self.snapshot

    def _reason(self, evidence: Evidence) -> str | None:
        if not len(evidence.tokens):
            return "no_documents"
        if self.settings.needs_labels and len(evidence.classes) < 2:
            return "one_class" if self.window.classes else "no_labels"
        return None

    def _telling(self, classes: Iterable[str | None]) -> Iterator[bool]:
        """Which documents the chosen methods learn from. Lazy, since few batches need to know."""
        return map(bool, classes) if self.settings.needs_labels else (True for _ in classes)


def _classes(labels: Sequence[object]) -> list[str | None]:
    return list(map(class_of, labels))
