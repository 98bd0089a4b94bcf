"""The filter and the learner as a river transformer."""

from functools import cached_property
from typing import Any

from river import base

from termsieve.models.estimators.columns import beside, feature_matrix, pooled, vector_names
from termsieve.models.estimators.inputs import Document, label_of, labels_for, text_of, texts_of
from termsieve.models.estimators.parameters import Parameters
from termsieve.models.estimators.stream import Stream
from termsieve.models.snapshot.kernel import features, weigh
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.tokenizer import tokenize

# river 0.28 has one class for all transformers, and asks each whether it is `_supervised`.
_Transformer: Any = getattr(base, "MiniBatchSupervisedTransformer", base.Transformer)


class Sieve(Parameters, _Transformer):  # type: ignore[misc]
    """Turns a text, or a dict that holds one under `on`, into the features that the daemon emits.

    It is supervised, so a river pipeline transforms a document before teaching it that document.
    With `model`, it applies that snapshot and learns nothing.

    >>> sieve = Sieve()
    >>> for n in range(20):
    ...     sieve.learn_one(f"the film was a gem {n}", "pos")
    ...     sieve.learn_one(f"the film was a waste {n}", "neg")
    >>> list(sieve.transform_one("The waste!"))
    ['waste']
    """

    @cached_property
    def _stream(self) -> Stream:
        # Threads may come here together, and must all get the one stream.
        stream: Stream = self.__dict__.setdefault("_stream", self._start())
        return stream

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
        with self._lock:
            return self._stream.refresh()

    def learn_one(self, x: Document, y: object = None) -> None:
        text, label = text_of(x, self.on), label_of(y)
        with self._lock:
            self._stream.learn_one(text, label)

    def transform_one(self, x: Document) -> dict[Any, float]:
        stream, texts = self._stream, [text_of(x, self.on)]
        table = stream.snapshot.table
        (found,) = features(table, texts)
        if vectors := stream.pooled:
            (vector,) = pooled(vectors, weigh(table, tokenize(texts, table.tokenizer))).tolist()
            found.update(zip(vector_names(vectors), vector, strict=True))
        return found

    def learn_many(self, X: Any, y: Any = None) -> None:
        texts = texts_of(X, self.on)
        labels = labels_for(texts, y)
        with self._lock:
            self._stream.learn_many(texts, labels)

    def transform_many(self, X: Any) -> Any:
        """Texts from any library to a pandas frame, since no other has sparse columns."""
        import pandas as pd

        vectors = self._stream.pooled
        matrix, terms = feature_matrix(self.snapshot, texts_of(X, self.on))
        matrix = beside(matrix, vectors, matrix, terms)
        # river's classifiers fail on a frame with no columns, as when every term is stopped.
        columns = terms.tolist() + vector_names(vectors) or [""]
        matrix.resize(matrix.shape[0], len(columns))
        index = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
        return pd.DataFrame.sparse.from_spmatrix(matrix, index, columns)
