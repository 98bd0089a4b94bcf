"""Scoring a filter by what online classifiers make of its output."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.file_runs import rows_of
from termsieve.models.jit import Array
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.tuning.classifiers import CLASSIFIERS, hits, predictions
from termsieve.models.tuning.replay import numbered
from termsieve.models.tuning.tuner import Tuner
from termsieve.models.window.observations import Observations
from termsieve.schema import build

COUNTS = {"stoplist.method": "none", "weights.method": "counts"}


class Stream(NamedTuple):
    name: str
    texts: list[str]
    labels: list[object]
    members: csr_array  # Documents by classes.
    shown: Array  # Which documents show their label, to the filter and the classifiers alike.

    @classmethod
    def of(cls, name: str, texts: Sequence[str], labels: Sequence[object]) -> "Stream":
        tags = [map(str, label if isinstance(label, list) else [label]) for label in labels]
        members = csr_array(MultiLabelBinarizer().fit_transform(list(map(list, tags))))
        return cls(name, list(texts), list(labels), members, np.ones(len(texts), bool))

    @classmethod
    def from_rows(cls, name: str, rows: list[dict]) -> "Stream":
        return cls.of(name, [row["text"] for row in rows], [row["label"] for row in rows])

    @classmethod
    def read(cls, path: Path) -> "Stream":
        return cls.from_rows(path.name.split(".")[0], rows_of(path))

    def labelled(self, share: float) -> "Stream":
        return self._replace(shown=np.random.default_rng(0).random(len(self.texts)) < share)

    def since(self, start: int) -> "Stream":
        return Stream(self.name, *(column[start:] for column in self[1:]))

    def features(self, settings: Mapping[str, object], tuner: Tuner | None = None) -> csr_array:
        """What `termsieve run` emits. `tuner` may start from another recipe."""
        learner = Learner(build(ModelSettings, settings))
        learner.tuner = tuner or learner.tuner
        labels = [label if on else None for label, on in zip(self.labels, self.shown, strict=True)]
        parts = []
        for step in learner.run(Observations.of(self.texts, labels, learner.settings.tokenizer)):
            tokens, picks, values, offsets = kernel.weigh(step.snapshot.table, step.tokens)
            parts.append((tokens.keys[picks], values, np.diff(offsets)))
        keys, values, lengths = map(np.concatenate, zip(*parts, strict=True))
        terms, width = numbered(keys)
        return csr_array((values, terms, np.r_[0, lengths.cumsum()]), (len(lengths), width))

    def right(self, features: csr_array, classifier: str) -> Array:
        """Whether the classifier predicts each document rightly."""
        taught = csr_array(self.members.multiply(self.shown[:, None]))
        taught.eliminate_zeros()
        return hits(predictions(classifier, features, taught), self.members)

    def accuracies(self, features: csr_array) -> Array:
        """Of each classifier, in per cent of all the documents."""
        return np.array([100 * self.right(features, each).mean() for each in CLASSIFIERS])


def print_heading(*names: str) -> None:
    print_row(names)
    print("|---|" + "--:|" * (len(names) - 1))


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
