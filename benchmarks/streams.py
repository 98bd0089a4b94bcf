"""Scoring a filter by what online classifiers make of its output."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from benchmarks.file_runs import rows_of
from termsieve.daemon.evaluate.online import CLASSIFIERS, NOTHING, predictions
from termsieve.daemon.evaluate.stream import filtered
from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings
from termsieve.schema import build


class Stream(NamedTuple):
    name: str
    texts: list[str]
    y: Array

    @classmethod
    def of(cls, name: str, rows: list[dict]) -> "Stream":
        _, y = np.unique([str(row["label"]) for row in rows], return_inverse=True)
        return cls(name, [row["text"] for row in rows], y)

    @classmethod
    def read(cls, path: Path) -> "Stream":
        return cls.of(path.name.split(".")[0], rows_of(path))

    def score(self, settings: Mapping[str, object], labelled: float = 1.0) -> Array:
        """Each classifier's accuracy in per cent over every document, and the number of features.

        Only the `labelled` share show their label, to the filter and the classifiers alike.
        """
        shown = np.where(np.random.default_rng(0).random(len(self.y)) < labelled, self.y, NOTHING)
        labels = [None if label == NOTHING else label for label in shown.tolist()]
        features = filtered(build(ModelSettings, settings), self.texts, labels).features
        return np.r_[100 * (guesses(features, shown) == self.y).mean(axis=1), features.nnz]


def guesses(features: csr_array, y: Array) -> Array:
    """A row for each classifier."""
    return np.array([predictions(classifier, features, y) for classifier in CLASSIFIERS])


def print_heading(*names: str) -> None:
    print_row(names)
    print("|---|" + "--:|" * (len(names) - 1))


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
