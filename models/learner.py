"""The learner: documents and labels in, snapshots and training examples out."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, groupby
from operator import itemgetter

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.selection import select
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.past import PastSnapshots
from termsieve.models.snapshot.snapshot import Rule, Snapshot, Span
from termsieve.models.text.tokenizer import MAX_TERM_BYTES
from termsieve.models.tuning.tuner import Tuner
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.drift import BLOCK, Drift
from termsieve.models.window.evidence import MIN_CLASS_DOCUMENTS, Evidence
from termsieve.models.window.join import Match
from termsieve.models.window.observations import (
    DOCUMENT,
    Examples,
    Held,
    Observations,
    Step,
    Times,
    only,
)
from termsieve.models.window.retention import UNLABELLED
from termsieve.models.window.schedule import FIRST_REFRESH, Schedule, rows_until
from termsieve.models.window.state import State

# Why the last refresh gave no model. These are metric labels too.
REASONS = {
    "no_documents": "the window holds no text",
    "no_labels": "no document in the window has a label; check fields.label",
    "one_class": f"fewer than two classes have {MIN_CLASS_DOCUMENTS} documents in the window",
}
# While one class comes alone, every term passes with a small value. With counts, naive Bayes would
# give that class all the stop words, and later ones would never catch up.
MUTED = Rule(sublinear=True, rescale=4.0, taper=0.5)
TUNING_DOCUMENTS = 2000
Runs = list[tuple[Snapshot, int]]  # Snapshots, and how many rows in a row each is to filter.


class Learner:
    """Not thread-safe. It resumes from `snapshot`, and gives training examples only if asked."""

    def __init__(
        self,
        settings: ModelSettings,
        embeddings: Embeddings | None = None,
        snapshot: Snapshot | None = None,
        examples: bool = False,
    ) -> None:
        self.settings = settings
        self.embeddings = embeddings or Embeddings()
        self.snapshot = snapshot  # The last good one.
        self.reason: str | None = "no_documents"  # A key of REASONS, or None when all is well.
        self._state = state = State(settings)
        self.window, self.join, self.clock = state.window, state.join, state.clock
        self.drift = Drift()
        self.tuner = Tuner(snapshot.origin.tuning if snapshot else None)
        self._examples = examples
        self._past = PastSnapshots()
        self._schedule = Schedule(settings)
        self._warming = self._unlearnt = Lists(settings.stoplist, settings.tokenizer).apply(None)

    @property
    def model(self) -> Snapshot:
        """What filters a new document now."""
        return self.snapshot or self._warming

    @property
    def due(self) -> bool:
        trained = self.embeddings.awaits_refresh(self.window.arrived)
        return self._schedule.due or self.window.overgrown or trained

    @property
    def can_wait(self) -> bool:
        """Whether a refresh that is `due` is only routine."""
        return self._schedule.can_wait

    @property
    def slack(self) -> tuple[int, int]:
        """No refresh falls due before this many more documents, or characters."""
        documents = min(self._schedule.documents, self._schedule.labelled, self.drift.room)
        terms, text = self.window.headroom
        # Folded, with stems and phrases, one character can give so many terms and bytes.
        return documents, min(terms // 12, text // 160)

    @property
    def obstacle(self) -> str | None:
        """`reason`, as a sentence."""
        return self.reason and REASONS[self.reason]

    def run(self, batch: Observations) -> Iterator[Step]:
        """Learn and refresh, and give every row with a snapshot that has not seen its label."""
        start = 0
        while start < len(batch):
            if self.due:
                self.refresh()
            runs, examples = self._learn_until_due(batch, start)
            for snapshot, alike in groupby(runs, itemgetter(0)):
                rows = slice(start, start := start + sum(map(itemgetter(1), alike)))
                yield Step(rows, batch.tokens.part(rows), snapshot, examples)
                examples = []

    def add(self, batch: Observations) -> list[Examples]:
        """Learn with no refresh. The caller refreshes when that is `due`."""
        start, examples, most = 0, [], 2 * self.settings.window.documents + BLOCK
        while start < len(batch):
            part = self._next_part(batch, start, scheduled=False)
            examples += self._learn(part)
            start += len(part)
            if self.window.overgrown:
                self._schedule.hurry()
            if self.window.overgrown or len(self.window) > most:
                self._bound()
        return examples

    def fit(
        self, texts: Sequence[str], labels: Sequence[object], times: Times = None
    ) -> Snapshot | None:
        """Learn a whole collection and refresh once. A sample, as a stream, tunes the recipe."""
        if self.settings.is_default and self.settings.tuning.classifier != "none":
            self.tuner = self._tuned_on(texts, labels)
        for start in range(0, len(texts), BLOCK):
            rows, tokenizer = slice(start, start + BLOCK), self.settings.tokenizer
            self.add(Observations.of(texts[rows], labels[rows], tokenizer, times and times[rows]))
        return self.refresh(retrain=True)

    def held(self) -> dict[str, Held]:
        return self._state.held()

    def restore(self, batch: Observations, held: Mapping[str, Held]) -> None:
        self._state.restore(batch, held)

    def slide(self) -> None:
        """Bound the window and restart the countdown, without computing a model."""
        self.embeddings.collect()
        self._bound()
        counted = len(self.window)
        if self.settings.needs_labels:
            counted = int((self.window.documents["label"] != UNLABELLED).sum())
        # A window of many repeats never fills, and should not refresh for ever as if it were new.
        self._schedule = Schedule(self.settings, counted + self.window.copies)

    def evidence(self) -> Evidence:
        """Slide and count. Sets `reason` if that is too little for a model."""
        self.slide()
        evidence = Evidence(self.window, self.settings, self.embeddings, self.join.seen)
        self.reason = self._reason(evidence)
        return evidence

    def refresh(self, retrain: bool = False) -> Snapshot | None:
        """A new snapshot; or None, with `reason` set, if the window cannot support one."""
        if retrain:
            self.embeddings.forget()
        evidence, window, now = self.evidence(), self.window, self.clock.now
        tuning = self.tuner.step(evidence, self.model)
        if self.reason:
            muted = self.settings.is_default and evidence.sizes.sum() >= FIRST_REFRESH
            if muted and self.model is self._unlearnt:
                self._retire(evidence)
                self._warming = replace(self._warming, rule=MUTED)
            return None
        offsets = window.by_source(window.documents["text_at"])
        spans = dict(zip(window.ends, map(Span, offsets, window.ends.values()), strict=True))
        snapshot = select(evidence, tuning, spans, None if math.isnan(now) else now)
        self._retire(evidence)
        self.snapshot = snapshot
        return snapshot

    def _tuned_on(self, texts: Sequence[str], labels: Sequence[object]) -> Tuner:
        chosen = np.random.default_rng(0).permutation(len(texts))[:TUNING_DOCUMENTS].tolist()
        columns = [texts[row][:10_000] for row in chosen], [labels[row] for row in chosen]
        scout = Learner(self.settings, Embeddings(self.embeddings.pretrained))
        deque(scout.run(Observations.of(*columns, self.settings.tokenizer)), maxlen=0)
        return Tuner(scout.tuner.tuning)

    def _learn_until_due(self, batch: Observations, start: int) -> tuple[Runs, list[Examples]]:
        runs: Runs = []
        examples: list[Examples] = []
        while not runs or (start < len(batch) and not self.due):
            part = self._next_part(batch, start, scheduled=True)
            runs += self._runs(self.join.turns(part)) if part.ids else [(self.model, len(part))]
            examples += self._learn(part)
            start += len(part)
        return runs, examples

    def _next_part(self, batch: Observations, start: int, scheduled: bool) -> Observations:
        """The rows from `start` up to the next at which a refresh may fall due."""
        part = batch.part(slice(start, start + (2 * BLOCK if batch.ids else self.drift.room)))
        documents, (terms, text) = part.kinds == DOCUMENT, self.window.headroom
        fitting = rows_until(np.diff(part.tokens.offsets), min(terms, text // (MAX_TERM_BYTES + 1)))
        count = min(fitting, rows_until(documents, self.drift.room))
        if scheduled:
            labelled = documents
            if self.settings.needs_labels and self._schedule.labelled < count:
                labelled = np.fromiter(map(bool, part.classes), bool, len(part))
                labelled = self.join.may_label(part, labelled) if part.ids else labelled
            count = min(count, self._schedule.room(documents, labelled, part.times))
        return part if count == len(part) else part.part(slice(count))

    def _learn(self, part: Observations) -> list[Examples]:
        window = self.window
        first, turn = len(window), window.turn
        matches = self._state.enter(part)
        documents, offsets = len(window) - first, window.offsets[first:]
        labelled = window.turn - turn if self.settings.needs_labels else documents
        self._schedule.count(documents, labelled, part.times)
        if self.settings.refresh.on_drift and self.drift.watch(window.tokens, offsets):
            self.embeddings.forget()
            self._schedule.hurry()
        if not self._examples:
            return []
        if part.ids:
            return self._matched_examples(part.ids, matches)
        rows = window.documents["label"][first:] != UNLABELLED
        labels = list(compress(part.labels, rows))
        examples = Examples(self.model, only(part.tokens, rows), [None] * len(labels), labels)
        return [examples] if labels else []

    def _matched_examples(self, ids: Sequence[object], matches: list[Match]) -> list[Examples]:
        examples, start = [], 0
        for snapshot, count in self._runs(np.array([match.document.turn for match in matches])):
            rows, documents, labels = zip(*matches[start : start + count], strict=True)
            tokens, start = self.join.tokens(documents), start + count
            examples.append(Examples(snapshot, tokens, [ids[row] for row in rows], labels))
        return examples

    def _runs(self, turns: Array) -> Runs:
        """For each turn, the newest snapshot that has not seen its label."""
        snapshots = [self.model] * len(turns)
        for row in np.flatnonzero((turns > 0) & (turns <= self.join.seen)):
            snapshots[row] = self._past.before(turns[row]) or self._unlearnt
        return [(snapshot, len(list(run))) for snapshot, run in groupby(snapshots)]

    def _bound(self) -> None:
        self._state.bound()
        self.drift.rebase(len(self.window.vocabulary))

    def _retire(self, evidence: Evidence) -> None:
        """The model is about to give way to one that has seen the labels of this evidence."""
        if self.join:
            self._past.add(self.model, self.join.seen, evidence.turns)
        self.join.mark_seen()

    def _reason(self, evidence: Evidence) -> str | None:
        if not len(evidence.tokens):
            return "no_documents"
        if self.settings.needs_labels and len(evidence.classes) < 2:
            return "one_class" if self.window.class_sizes() else "no_labels"
        return None
