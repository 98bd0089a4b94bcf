"""The stream study: filter each document, predict its class, and only then learn it."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from termsieve.daemon.evaluate import online
from termsieve.daemon.evaluate.corpus import Corpus
from termsieve.daemon.evaluate.online import CLASSIFIERS, Classifier
from termsieve.daemon.evaluate.scores import ClassCounts
from termsieve.daemon.evaluate.variants import Role, Variant
from termsieve.daemon.process.progress_bar import progress
from termsieve.errors import InputError
from termsieve.models.estimators.columns import feature_matrix
from termsieve.models.jit import Array
from termsieve.models.learner import Learner, Times
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.retention import UNLABELLED

STRETCHES = 20  # Points on a curve over time.
TIMED_WORK = 300_000  # Pairs of a term and a class on which river is timed.


class Output(NamedTuple):
    features: csr_array  # Documents by terms.
    bytes: int  # Of the `features` objects.
    warming: int  # Documents that came before the first model.


class Score(Struct):
    accuracy: float
    macro_f1: float
    accuracy_over_time: list[float]  # Within each stretch.
    macro_f1_over_time: list[float]
    seconds_per_document: float


class Result(Struct):
    name: str
    role: Role
    features: int  # Pairs of a document and a term.
    bytes: int
    empty_documents: int
    warming_documents: int
    classifiers: dict[Classifier, Score]

    @property
    def seconds(self) -> float:
        return sum(score.seconds_per_document for score in self.classifiers.values())


class StreamStudy(Struct):
    engine: str  # What made the predictions: "river", or its "compiled" equivalent.
    text_bytes: int
    timed_documents: int
    stretch_ends: list[int]  # In documents, labelled or not.
    variants: list[Result]


def filtered(
    settings: ModelSettings, texts: Sequence[str], labels: Sequence[object], times: Times = None
) -> Output:
    """What `termsieve run` emits for these documents. `online.predictions` scores it."""
    learner, lists = Learner(settings), settings.stoplist
    cold = Snapshot.warming(settings.tokenizer).overridden(lists.always_keep, lists.always_stop)
    values, keys, lengths, size, warming = [], [], [], 0, 0
    for snapshot, parts in groupby(learner.steps(texts, labels, times), lambda _: learner.snapshot):
        batch = [text for part in parts for text in texts[part]]
        matrix, terms = feature_matrix(snapshot or cold, batch)
        values.append(matrix.data)
        keys.append((terms.keys, matrix.indices))
        lengths.append(np.diff(matrix.indptr))
        size += sum(map(len, kernel.apply((snapshot or cold).table, batch, "features")[0]))
        warming += 0 if snapshot else len(batch)
    known = np.unique(np.concatenate([own for own, _ in keys]))
    columns = [np.searchsorted(known, own).astype(np.int32)[used] for own, used in keys]
    offsets = np.r_[0, np.concatenate(lengths).cumsum()]
    cells = np.concatenate(values), np.concatenate(columns), offsets
    return Output(csr_array(cells, (len(texts), len(known))), size, warming)


def stream_study(
    corpus: Corpus, variants: Sequence[Variant], river: bool = False
) -> tuple[StreamStudy, list[dict[Classifier, Array]]]:
    """The results, and each variant's guesses for the labelled documents."""
    texts, labels, classes = corpus.texts, corpus.labels, len(corpus.classes)
    times = [document.time for document in corpus.documents]
    scored = np.flatnonzero(corpus.y != UNLABELLED)
    y = corpus.y[scored]
    stretches = np.arange(len(y)) * min(STRETCHES, len(y) // 25) // len(y)
    predict = online.river_predictions if river else online.predictions
    results: list[Result] = []
    guesses: list[dict[Classifier, Array]] = []
    with progress("Stream study", len(variants)) as advance:
        for name, role, config in variants:
            advance(len(results), name)
            output = filtered(config, texts, labels, times if config.fields.time else None)
            features = output.features[scored]
            if not results:
                if not features.nnz:
                    raise InputError(f"the texts of {corpus.name} hold no words; check fields.text")
                timed = _affordable(features, classes)
            guesses.append({kind: predict(kind, features, y) for kind in CLASSIFIERS})
            scores = {}
            for kind, guessed in guesses[-1].items():
                whole = ClassCounts.of(y, guessed, classes)
                parts = ClassCounts.by_part(stretches, y, guessed, classes)
                scores[kind] = Score(
                    float(whole.accuracy),
                    float(whole.macro_f1),
                    parts.accuracy.tolist(),
                    parts.macro_f1.tolist(),
                    online.river_seconds(kind, features[timed], y[timed], classes),
                )
            empty = int((np.diff(output.features.indptr) == 0).sum())
            sizes = int(output.features.nnz), output.bytes, empty, output.warming
            results.append(Result(name, role, *sizes, scores))
    ends = scored[np.bincount(stretches).cumsum() - 1] + 1
    size = sum(len(text.encode(errors="replace")) for text in texts)
    engine = "river" if river else "compiled"
    return StreamStudy(engine, size, len(timed), ends.tolist(), results), guesses


def _affordable(features: csr_array, classes: int) -> Array:
    """Random rows, as many as river gets through in about a second."""
    rows = np.random.default_rng(0).permutation(features.shape[0])
    overhead = 50  # A call costs river as much as this many pairs.
    work = np.cumsum(np.diff(features.indptr)[rows] * classes + overhead)
    return rows[: np.searchsorted(work, TIMED_WORK) + 1]
