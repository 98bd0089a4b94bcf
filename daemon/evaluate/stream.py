"""The stream study: filter each document, predict its class, and only then learn it."""

import numpy as np
from msgspec import Struct
from scipy.sparse import diags_array

from termsieve.daemon.config import Config
from termsieve.daemon.evaluate.classifiers import Compiled, River
from termsieve.daemon.evaluate.corpus import Corpus
from termsieve.daemon.evaluate.replay import Output, filtered
from termsieve.daemon.evaluate.scores import ClassCounts, Estimates
from termsieve.daemon.evaluate.variants import Role, Variant
from termsieve.errors import ConfigError, InputError
from termsieve.models.jit import Array
from termsieve.models.methods.categories import unit_rows
from termsieve.models.tuning.classifiers import Classifier

STRETCHES = 20  # Points on a curve over time.
TIMED_WORK = 100_000  # Pairs of a term and a class on which river is timed.


class Score(Struct):
    accuracy: float
    macro_f1: float
    accuracy_over_time: list[float]  # Within each stretch.
    macro_f1_over_time: list[float]
    seconds_per_document: float | None  # river's own, for counts and for the subject.


class Result(Struct):
    name: str
    role: Role
    features: int  # Pairs of a document and a term.
    bytes: int | None  # None for a baseline that the daemon cannot emit.
    empty_documents: int
    warming_documents: int
    classifiers: dict[Classifier, Score]

    @property
    def seconds(self) -> float:
        return sum(score.seconds_per_document or 0 for score in self.classifiers.values())


class StreamStudy(Struct):
    engine: str  # What made the predictions: "river", or its "compiled" equivalent.
    text_bytes: int
    timed_documents: int
    stretch_ends: list[int]  # In documents, labelled or not.
    variants: list[Result]


class Scorer:
    """Adds one variant after another to its `study`. The first is unfiltered counts."""

    def __init__(self, corpus: Corpus, river: bool = False) -> None:
        self._corpus, self._engine = corpus, River if river else Compiled
        self._labelled = np.flatnonzero(np.diff(corpus.members.indptr))
        count = len(self._labelled)
        if river and corpus.members.nnz > count:
            raise ConfigError("--river: river's classifiers take one label a document, not tags")
        self._stretches = np.arange(count) * min(STRETCHES, count // 25) // count
        self._last: tuple[Config, Output] | None = None
        ends = self._labelled[np.bincount(self._stretches).cumsum() - 1] + 1
        size = sum(len(text.encode(errors="replace")) for text in corpus.texts)
        self.study = StreamStudy("river" if river else "compiled", size, 0, ends.tolist(), [])
        self.estimates: dict[str, dict[Classifier, Estimates]] = {}

    def add(self, variant: Variant) -> None:
        corpus, output, is_first = self._corpus, self._output(variant.config), not self.estimates
        features = unit_rows(output.features) if variant.unit_length else output.features
        emitted = np.flatnonzero(output.emitted)
        if is_first:
            self._prepare(output)
        members = diags_array(output.taught, dtype=int) @ corpus.members[output.documents]
        members.eliminate_zeros()
        rows = np.flatnonzero(np.diff(corpus.members.indptr)[output.documents])
        engine, scores = self._engine(features[rows], members[rows]), {}
        timed = River(features[emitted[self._timed]], corpus.members[self._timed])
        for kind in variant.classifiers:
            guesses = engine.predictions(kind)[output.emitted[rows]]
            seconds = timed.seconds(kind) if is_first or variant.role == "subject" else None
            scores[kind] = self._score(variant.name, kind, guesses, seconds)
        lengths, size = np.diff(features.indptr)[emitted], output.bytes
        sizes = int(lengths.sum()), None if variant.unit_length else size, int((lengths == 0).sum())
        result = Result(variant.name, variant.role, *sizes, output.warming, scores)
        self.study.variants.append(result)

    def _output(self, config: Config) -> Output:
        if not self._last or self._last[0] != config:
            corpus, self._last = self._corpus, None  # Only one output is in memory at a time.
            times = [document.time for document in corpus.documents]
            delays = [document.delay for document in corpus.documents]
            dated = None if set(times) == {None} else times
            # The learner is quicker with single labels than with lists of one.
            labels = [own if len(own) > 1 else next(iter(own), None) for own in corpus.labels]
            self._last = config, filtered(config, corpus.texts, labels, dated, delays)
        return self._last[1]

    def _prepare(self, counts: Output) -> None:
        corpus, lengths = self._corpus, np.diff(counts.features.indptr)[counts.emitted]
        if not lengths[self._labelled].any():
            raise InputError(f"the texts of {corpus.name} hold no words; check fields.text")
        if lost := len(np.setdiff1d(self._labelled, counts.documents[counts.taught])):
            corpus.notes.append(f"{lost:,} labels came too late to be learnt; see labels.wait.")
        rows = np.random.default_rng(0).permutation(self._labelled)
        overhead = 30  # For each class, a call costs river as much as this many terms.
        work = np.cumsum((lengths[rows] + overhead) * len(corpus.classes))
        self._timed = rows[: np.searchsorted(work, TIMED_WORK) + 1]
        self.study.timed_documents = len(self._timed)

    def _score(self, name: str, kind: Classifier, guesses: Array, seconds: float | None) -> Score:
        members = self._corpus.members[self._labelled]
        whole = self.estimates.setdefault(name, {})[kind] = Estimates.of(members, guesses)
        parts = ClassCounts.by_part(self._stretches, members, guesses)
        curves = parts.accuracy.tolist(), parts.macro_f1.tolist()
        return Score(whole.accuracy.value, whole.macro_f1.value, *curves, seconds)
