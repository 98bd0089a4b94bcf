"""The filter and the learner as a scikit-learn vectorizer."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from termsieve.errors import ConfigError
from termsieve.models.estimators.columns import Columns, feature_matrix
from termsieve.models.estimators.inputs import Document, labels_for, texts_of
from termsieve.models.estimators.parameters import Parameters
from termsieve.models.estimators.stream import Stream
from termsieve.models.jit import Array
from termsieve.models.learner import Learner
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.terms import Terms
from termsieve.models.window.settings import WindowSettings

STREAM_COLUMNS = 2**18


class SieveVectorizer(Parameters, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Turns texts into a sparse matrix of the features that the daemon emits.

    The first call that learns fixes the width, at `n_features` if that is set. Otherwise `fit`
    makes a column for each term that it keeps, and `partial_fit` reserves `STREAM_COLUMNS`.
    With `model`, it applies that snapshot, and fitting only assigns the columns.

    >>> texts, labels = ["the film was a gem", "the film was a waste"] * 9, ["pos", "neg"] * 9
    >>> vectorizer = SieveVectorizer().fit(texts, labels)
    >>> vectorizer.get_feature_names_out().tolist()
    ['gem', 'waste']
    >>> vectorizer.transform(["The waste!"]).toarray().tolist()
    [[0.0, 0.7]]
    """

    # scikit-learn reads the parameters off this signature, so it cannot take them as **keywords.
    def __init__(
        self,
        *,
        n_features: int | None = None,
        on: str | Sequence[str] = "text",
        model: Snapshot | None = None,
        stoplist: str | None = None,
        fraction: float | None = None,
        always_keep: Sequence[str] | None = None,
        always_stop: Sequence[str] | None = None,
        min_documents: int | None = None,
        weights: str | None = None,
        phrases: bool | None = None,
        window: int | None = None,
        refresh: int | None = None,
        skipgram: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__(
            on=on,
            model=model,
            stoplist=stoplist,
            fraction=fraction,
            always_keep=always_keep,
            always_stop=always_stop,
            min_documents=min_documents,
            weights=weights,
            phrases=phrases,
            window=window,
            refresh=refresh,
            skipgram=skipgram,
        )
        self.n_features = n_features

    def fit(self, X: Iterable[Document], y: Iterable[object] | None = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Iterable[Document], y: Iterable[object] | None = None) -> csr_matrix:
        """The same as `fit` and then `transform`. Cross-fitting served classifiers worse."""
        texts = texts_of(X, self.on)
        whole = max(WindowSettings().documents, len(texts))
        settings = self._settings(window=whole if self.window is None else self.window)
        stream = Stream(Learner(settings), self._pinned())
        stream.fit(texts, labels_for(texts, y))
        matrix, terms = feature_matrix(stream.snapshot, texts)
        kept = _kept(stream.snapshot)
        needed = len(terms.keys) + int((rows_of(index_of(terms.keys), kept.keys) < 0).sum())
        self.stream_, self.columns_ = stream, Columns(self._width(needed))
        self._admit(kept)
        self._admit(terms)
        return self.columns_.arrange(matrix, terms)

    def partial_fit(self, X: Iterable[Document], y: Iterable[object] | None = None) -> Self:
        """Slide the window over a batch. The model refreshes when the daemon's would."""
        self.transform_partial_fit(X, y)
        return self

    def transform_partial_fit(
        self, X: Iterable[Document], y: Iterable[object] | None = None
    ) -> csr_matrix:
        """The batch's features under the model that has not seen it, and then `partial_fit`."""
        texts = texts_of(X, self.on)
        labels = labels_for(texts, y)
        if not hasattr(self, "stream_"):
            self.stream_ = Stream(Learner(self._settings()), self._pinned())
            self.columns_ = Columns(self._width(STREAM_COLUMNS))
            self._admit(_kept(self.snapshot))
        earlier = self.snapshot
        matrix, terms = feature_matrix(earlier, texts)
        self.stream_.learn_many(texts, labels)
        if self.snapshot is not earlier:
            self._admit(_kept(self.snapshot))
        self._admit(terms)
        return self.columns_.arrange(matrix, terms)

    def transform(self, X: Iterable[Document]) -> csr_matrix:
        matrix, terms = feature_matrix(self.snapshot, texts_of(X, self.on))
        return self.columns_.arrange(matrix, terms)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Each column's term. A spare one is `_` and its number, which no term can be."""
        check_is_fitted(self)
        names, width = self.columns_.names, self.columns_.width
        return np.array(names + [f"_{n}" for n in range(len(names), width)], object)

    @property
    def snapshot(self) -> Snapshot:
        """The model that transforms now."""
        check_is_fitted(self)
        return self.stream_.snapshot

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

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
