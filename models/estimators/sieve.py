"""The filter and the learner as a river transformer."""

from functools import cached_property
from typing import Any

from river import base
from river.utils import dataframe

from termsieve.models.estimators.columns import feature_matrix
from termsieve.models.estimators.inputs import Document, is_frame, labels_for, text_of, texts_of
from termsieve.models.estimators.parameters import Parameters
from termsieve.models.estimators.stream import Stream
from termsieve.models.learner import Learner
from termsieve.models.snapshot.kernel import features
from termsieve.models.snapshot.snapshot import Snapshot

# river 0.28 has one class for all transformers, and asks each whether it is `_supervised`.
_Transformer: Any = getattr(base, "MiniBatchSupervisedTransformer", base.Transformer)


class Sieve(Parameters, _Transformer):  # type: ignore[misc]
    """Turns a text, or a dict that holds one under `on`, into the features that the daemon emits.

    It is supervised, so a river pipeline transforms a document before teaching it that document.
    With `model`, it applies that snapshot and learns nothing.

    >>> sieve = Sieve()
    >>> for _ in range(10):
    ...     sieve.learn_one("the film was great", "pos")
    ...     sieve.learn_one("the film was a waste", "neg")
    >>> sieve.transform_one("The waste!")
    {'waste': 0.7}
    """

    @cached_property
    def _stream(self) -> Stream:
        return Stream(Learner(self._settings()), self._pinned())

    @property
    def snapshot(self) -> Snapshot:
        """The model that transforms now."""
        return self._stream.snapshot

    @property
    def _supervised(self) -> bool:
        return True

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT}

    def refresh_now(self) -> Snapshot:
        """Recompute the model from every document learnt so far, as before saving it."""
        return self._stream.refresh()

    def learn_one(self, x: Document, y: object = None) -> None:
        self._stream.learn_one(text_of(x, self.on), y)

    def transform_one(self, x: Document) -> dict[Any, float]:
        return features(self._stream.snapshot.table, [text_of(x, self.on)])[0]

    def learn_many(self, X: Any, y: Any = None) -> None:
        texts = texts_of(X, self.on)
        self._stream.learn_many(texts, labels_for(texts, y))

    def transform_many(self, X: Any) -> Any:
        """A series or a data frame to a frame of the same library, sparse if that is pandas."""
        like = dataframe.into_frame(X) if is_frame(X) else dataframe.into_series(X)
        matrix, terms = feature_matrix(self.snapshot, texts_of(X, self.on))
        # river's classifiers fail on a frame with no columns, as when every term is stopped.
        columns = terms.tolist() or [""]
        matrix.resize(matrix.shape[0], len(columns))
        return dataframe.sparse_to_native_frame(matrix, columns=columns, like=like)
