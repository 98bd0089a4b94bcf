"""The learner: documents and labels in, snapshots and training examples out."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, groupby

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.selection import select
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.snapshot import Rule, Snapshot, Span
from termsieve.models.tuning.tuner import Tuner
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.clock import Clock
from termsieve.models.window.drift import BLOCK, Drift
from termsieve.models.window.evidence import MIN_CLASS_DOCUMENTS, Evidence
from termsieve.models.window.join import Join, Match
from termsieve.models.window.labels import classes_of_each
from termsieve.models.window.observations import (
    DOCUMENT,
    LABEL_ONLY,
    Examples,
    Held,
    Observations,
    Positions,
    Step,
    Times,
    only,
)
from termsieve.models.window.past import PastSnapshots
from termsieve.models.window.retention import UNLABELLED, max_terms
from termsieve.models.window.schedule import FIRST_REFRESH, Schedule, rows_until, text_bytes
from termsieve.models.window.window import Window

# Why the last refresh gave no model. These are metric labels too.
REASONS = {
    "no_documents": "the window holds no text",
    "no_labels": "no document in the window has a label; check fields.label",
    "one_class": f"fewer than two classes have {MIN_CLASS_DOCUMENTS} documents in the window",
}
# While one class comes alone, every term passes with a small value. With counts, naive Bayes would
# give that class all the stop words, and later ones would never catch up.
MUTED = Rule(sublinear=True, rescale=2.0, taper=0.5)
TUNING_DOCUMENTS = 2000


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
        self.window = Window(settings.window)
        self.join = Join(self.window, settings)
        self.clock = Clock(settings.window.age)
        self.drift = Drift()
        self.tuner = Tuner(snapshot.origin.tuning if snapshot else None)
        self._examples = examples
        self._past = PastSnapshots()
        self._schedule = Schedule(settings)
        self._unslid = 0  # Bytes of text that the window has taken since it was last bounded.
        self._warming = Lists(settings.stoplist, settings.tokenizer).apply(None)

    @property
    def model(self) -> Snapshot:
        """What filters a new document now."""
        return self.snapshot or self._warming

    @property
    def due(self) -> bool:
        return self._schedule.due or self.embeddings.awaits_refresh(self.window.arrived)

    @property
    def slack(self) -> tuple[int, int]:
        """No refresh falls due before this many more documents, or characters."""
        schedule = self._schedule
        # Folding and phrases can give a character many bytes of terms.
        return min(schedule.documents, schedule.labelled, self.drift.room), schedule.text // 256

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
            part = self._next_part(batch, start, scheduled=True)
            runs = [(self.model, len(part))]
            if part.ids:
                snapshots = map(self._unaware_of, self.join.turns(part))
                runs = [(snapshot, len(list(rows))) for snapshot, rows in groupby(snapshots)]
            examples = self._learn(part)
            for snapshot, count in runs:
                rows, start = slice(start, start + count), start + count
                yield Step(rows, batch.tokens.part(rows), snapshot, examples)
                examples = []

    def add(self, batch: Observations) -> list[Examples]:
        """Learn with no refresh. The caller refreshes when that is `due`."""
        start, examples = 0, []
        while start < len(batch):
            part = self._next_part(batch, start, scheduled=False)
            examples += self._learn(part)
            start += len(part)
            if self._crowded():
                self._bound()
        return examples

    def fit(
        self, texts: Sequence[str], labels: Sequence[object], times: Times = None
    ) -> Snapshot | None:
        """Learn a whole collection and refresh once. A sample, as a stream, tunes the recipe."""
        if self.settings.is_default and self.settings.tuning.classifier != "none":
            chosen = np.random.default_rng(0).permutation(len(texts))[:TUNING_DOCUMENTS].tolist()
            columns = [texts[row][:10_000] for row in chosen], [labels[row] for row in chosen]
            scout = Learner(self.settings, Embeddings(self.embeddings.pretrained))
            deque(scout.run(Observations.of(*columns, self.settings.tokenizer)), maxlen=0)
            self.tuner = Tuner(scout.tuner.tuning)
        for start in range(0, len(texts), BLOCK):
            rows, tokenizer = slice(start, start + BLOCK), self.settings.tokenizer
            self.add(Observations.of(texts[rows], labels[rows], tokenizer, times and times[rows]))
        return self.refresh(retrain=True)

    def held(self) -> dict[str, Held]:
        """For each source, the records from which `restore` makes this learner's state again."""
        entries = self.window.documents[~self.window.documents["gone"]]
        texts, waiting, labels = self.join.places()
        places = np.r_[entries["text_at"], texts], waiting, np.r_[entries["label_at"], labels]
        offsets = map(self.window.by_source, places)
        return dict(zip(self.window.ends, map(Held, *offsets), strict=True))

    def restore(self, batch: Observations, held: Mapping[str, Held]) -> None:
        """Take what another learner `held` of these rows. They may come in any order."""
        if not len(batch):
            return
        assert batch.positions
        sources, offsets = map(np.array, batch.positions)
        roles = np.zeros((len(Held._fields), len(batch)), bool)
        for source in held.keys() & batch.positions.sources:
            rows = sources == source
            for role, wanted in zip(roles, held[source], strict=True):
                role[rows] = wanted.searchsorted(offsets[rows], "right") > wanted.searchsorted(
                    offsets[rows]
                )
        inside, waiting, labelled = roles
        labels = [x if kept else None for x, kept in zip(batch.labels, labelled, strict=True)]
        part = batch.part(slice(None))
        part.labels, part.kinds = labels, np.where(inside | waiting, DOCUMENT, LABEL_ONLY)
        first = len(self.window)
        self._enter(part, restoring=True)
        outside = first + np.flatnonzero(waiting[inside | waiting])
        self.join.release(outside)
        self.window.documents["gone"][outside] = True
        self.join.mark_seen()
        if self._crowded():
            self._keep(~self.window.documents["gone"])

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
            if self.settings.is_default and evidence.sizes.sum() >= FIRST_REFRESH:
                self._warming = replace(self._warming, rule=MUTED)
            return None
        offsets = window.by_source(window.documents["text_at"])
        spans = dict(zip(window.ends, map(Span, offsets, window.ends.values()), strict=True))
        snapshot = select(evidence, tuning, spans, None if math.isnan(now) else now)
        if self.snapshot and self.join:
            self._past.add(self.snapshot, self.join.seen, evidence.turns)
        self.snapshot = snapshot
        self.join.mark_seen()
        return snapshot

    def _next_part(self, batch: Observations, start: int, scheduled: bool) -> Observations:
        """The rows from `start` up to the next at which a refresh may fall due."""
        part = batch.part(slice(start, start + (2 * BLOCK if batch.ids else self.drift.room)))
        documents, text = part.kinds == DOCUMENT, text_bytes(part.tokens)
        count = rows_until(documents, self.drift.room)
        if scheduled:
            labelled = documents
            if self.settings.needs_labels and self._schedule.labelled < count:
                labelled = np.fromiter(map(bool, classes_of_each(part.labels)), bool, len(part))
                labelled = self.join.may_label(part, labelled) if part.ids else labelled
            count = min(count, self._schedule.room(documents, labelled, text, part.times))
        else:
            count = min(count, rows_until(text, max_terms(self.settings.window) // 8))
        return part if count == len(part) else part.part(slice(count))

    def _learn(self, part: Observations) -> list[Examples]:
        window, unslid = self.window, self._unslid
        first, turn = len(window), window.turn
        matches = self._enter(part)
        documents, offsets = len(window) - first, window.offsets[first:]
        labelled = window.turn - turn if self.settings.needs_labels else documents
        self._schedule.count(documents, labelled, self._unslid - unslid, part.times)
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

    def _enter(self, part: Observations, restoring: bool = False) -> list[Match]:
        """Put the documents into the window, and the labels to their documents."""
        window, rows, classes = self.window, part.kinds == DOCUMENT, classes_of_each(part.labels)
        times = self.clock.stamp(part.times, len(part))
        places, tokens = window.placed(part.positions, len(part)), only(part.tokens, rows)
        entries = window.add(tokens, times[rows], places[rows])
        self._unslid += int(text_bytes(tokens).sum())
        if part.ids:
            return self.join.take(part, classes, times, places, entries, restoring)
        labels = window.numbered(classes)[rows]
        labelled = labels != UNLABELLED
        entries["label"], entries["turn"] = labels, (window.turn + labelled.cumsum()) * labelled
        entries["label_at"][labelled] = entries["text_at"][labelled]
        window.turn += int(labelled.sum())
        return []

    def _matched_examples(self, ids: Sequence[object], matches: list[Match]) -> list[Examples]:
        examples = []
        for snapshot, run in groupby(matches, lambda match: self._unaware_of(match.document.turn)):
            rows, documents, labels = zip(*run, strict=True)
            tokens = self.join.tokens(documents)
            examples.append(Examples(snapshot, tokens, [ids[row] for row in rows], labels))
        return examples

    def _unaware_of(self, turn: int) -> Snapshot:
        """The newest snapshot that has not seen the label of this turn."""
        if not 0 < turn <= self.join.seen:
            return self.model
        return self._past.before(turn) or self._warming

    def _crowded(self) -> bool:
        """Whether the window has grown so far that it cannot wait for a refresh to bound it."""
        window = self.settings.window
        return self._unslid > max_terms(window) or len(self.window) > 2 * window.documents + BLOCK

    def _bound(self) -> None:
        self.join.bring_back()
        self._keep(self.window.retained(self.clock.now))
        self.join.expire(self.clock.now)

    def _keep(self, documents: Array) -> None:
        self.join.release(np.flatnonzero(~documents))
        self.window.keep(documents)
        self.drift.rebase(len(self.window.vocabulary))
        self._unslid = 0

    def _reason(self, evidence: Evidence) -> str | None:
        if not len(evidence.tokens):
            return "no_documents"
        if self.settings.needs_labels and len(evidence.classes) < 2:
            return "one_class" if self.window.class_sizes() else "no_labels"
        return None

    # SHIM: the interface that takes texts.
    def learn(self, texts, labels, times=None, positions: Positions | None = None):  # type: ignore[no-untyped-def]
        batch = Observations.of(texts, labels, self.settings.tokenizer, times)
        batch.positions = positions
        self.add(batch)
        self.window.untimely = self.clock.untimely

    def room(self, texts, labels, times=None):  # type: ignore[no-untyped-def]
        return max(1, min(self.slack[0], self.slack[1] // len(texts[0])))

    def steps(self, texts, labels, times=None):  # type: ignore[no-untyped-def]
        batch, start = Observations.of(texts, labels, self.settings.tokenizer, times), 0
        while start < len(texts):
            if self.due:
                self.refresh()
            part = slice(start, start + len(self._next_part(batch, start, True)))
            yield part
            self.learn(texts[part], labels[part], times and times[part])
            start = part.stop
