"""The filter and the learner as a scikit-learn vectorizer."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from termsieve.errors import ConfigError
from termsieve.models.estimators.columns import Columns, beside, feature_matrix, vector_names
from termsieve.models.estimators.inputs import Document, labels_for, refuse_unread_text, texts_of
from termsieve.models.estimators.parameters import Parameters
from termsieve.models.estimators.stream import Stream
from termsieve.models.jit import Array
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.terms import Terms
from termsieve.models.window.settings import WindowSettings

STREAM_COLUMNS = 2**18
# The window and the columns were made with these, so only `fit` can take new values for them.
_FIXED = (
    *("n_features", "model", "vectors", "emit", "window"),
    *("phrases", "stems", "html", "redact"),
)


@dataclass(kw_only=True, eq=False, repr=False)
class SieveVectorizer(Parameters, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Turns texts into a sparse matrix of the features that the daemon emits.

    The first call that learns fixes the width, at `n_features` if that is set. Otherwise `fit`
    makes a column for each term that it keeps, and `partial_fit` reserves `STREAM_COLUMNS`.
    With `model`, it applies that snapshot, and fitting only assigns the columns.

    >>> texts, labels = ["the film was a gem", "the film was a waste"] * 9, ["pos", "neg"] * 9
    >>> vectorizer = SieveVectorizer().fit(texts, labels)
    >>> vectorizer.get_feature_names_out().tolist()
    ['gem', 'waste']
    >>> vectorizer.transform(["The waste!"]).indices.tolist()
    [1]
    """

    n_features: int | None = None

    def fit(self, X: Iterable[Document], y: Iterable[object] | None = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Iterable[Document], y: Iterable[object] | None = None) -> csr_matrix:
        """The same as `fit` and then `transform`. Cross-fitting served classifiers worse."""
        texts, labels = self._read(X, y)
        stream = self._start(max(WindowSettings().documents, len(texts)))
        stream.fit(texts, labels)
        matrix, terms = feature_matrix(stream.snapshot, texts)
        kept = _kept(stream.snapshot)
        needed = len(terms.keys) + int((rows_of(index_of(terms.keys), kept.keys) < 0).sum())
        with self._lock:
            self._begin(stream, needed)
            self._admit(terms)
            return self._arranged(matrix, terms)

    def partial_fit(self, X: Iterable[Document], y: Iterable[object] | None = None) -> Self:
        """Slide the window over a batch. The model refreshes when the daemon's would."""
        self.transform_partial_fit(X, y)
        return self

    def transform_partial_fit(
        self, X: Iterable[Document], y: Iterable[object] | None = None
    ) -> csr_matrix:
        """The batch's features under the model that has not seen it, and then `partial_fit`."""
        texts, labels = self._read(X, y)
        with self._lock:
            if hasattr(self, "stream_"):
                self._take_new_parameters()
            else:
                self._begin(self._start(), STREAM_COLUMNS)
            earlier = self.snapshot
            matrix, terms = feature_matrix(earlier, texts)
            self.stream_.learn_many(texts, labels)
            if self.snapshot is not earlier:
                self._admit(_kept(self.snapshot))
            self._admit(terms)
            return self._arranged(matrix, terms)

    def transform(self, X: Iterable[Document]) -> csr_matrix:
        texts, snapshot = texts_of(X, self.on), self.snapshot
        matrix, terms = feature_matrix(snapshot, texts)  # Threads do this side by side.
        with self._lock:
            if self.snapshot is not snapshot:
                matrix, terms = feature_matrix(self.snapshot, texts)
            return self._arranged(matrix, terms)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Each column's term. A spare one is `_` and its number, which no term can be."""
        with self._lock:
            check_is_fitted(self)
            names, width = self.columns_.names, self.columns_.width
            spare = [f"_{n}" for n in range(len(names), width)]
            return np.array(names + spare + vector_names(self.stream_.pooled), object)

    @property
    def snapshot(self) -> Snapshot:
        """The model that transforms now."""
        with self._lock:
            check_is_fitted(self)
            return self.stream_.snapshot

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _read(self, X: object, y: Iterable[object] | None) -> tuple[list[str], list[object]]:
        texts = texts_of(X, self.on)
        labels = labels_for(texts, y)
        if self.on is None:
            refuse_unread_text(X, labels)
        return texts, labels

    def _begin(self, stream: Stream, width: int) -> None:
        self.stream_, self.columns_ = stream, Columns(self._width(width))
        self._fixed = {name: getattr(self, name) for name in _FIXED}
        self._admit(_kept(stream.snapshot))

    def _take_new_parameters(self) -> None:
        """Those that `set_params` has changed since the last call that learnt."""
        for name, value in self._fixed.items():
            if not np.array_equal(np.array(getattr(self, name), object), np.array(value, object)):
                raise ConfigError(f"{name} cannot change between calls of partial_fit; call fit")
        before = self.stream_.learner.settings
        if (settings := self._settings(before.window.documents)) != before:
            self.stream_.configure(settings)
            self._admit(_kept(self.snapshot))

    def _arranged(self, matrix: csr_matrix, terms: Terms) -> csr_matrix:
        return beside(self.columns_.arrange(matrix, terms), self.stream_.pooled, matrix, terms)

    def _width(self, default: int) -> int:
        if self.n_features is None:
            return default
        if not isinstance(self.n_features, Integral) or self.n_features < 1:
            raise ConfigError("n_features must be a positive whole number, or None")
        return int(self.n_features)

    def _admit(self, terms: Terms) -> None:
        if self.columns_.admit(terms, in_use=self.snapshot.terms):
            message = f"all {self.columns_.width} columns are in use, so some terms are left out"
            warnings.warn(f"{message}; raise n_features", stacklevel=3)


def _kept(snapshot: Snapshot) -> Terms:
    """The terms that are not stopped, the commonest first in case columns run out."""
    order = np.argsort(-snapshot.rows["documents"].astype(np.int64), kind="stable")
    return snapshot.terms.take(order[snapshot.weights[order] > 0])
