"""Which column of a matrix each term has, and the matrix of a batch's features."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_matrix, hstack

from termsieve.models.jit import Array
from termsieve.models.snapshot.kernel import Weighed, weigh
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.terms import Terms, Vocabulary
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.vectors.pooling import pool
from termsieve.models.vectors.table import WordVectors

BATCH = 500  # Documents whose tokens fit the processor's cache.


def feature_matrix(snapshot: Snapshot, texts: Sequence[str]) -> tuple[csr_matrix, Terms]:
    """The texts' features, with a column for each term that they keep."""
    vocabulary = Vocabulary()
    values, numbers, lengths = [np.empty(0)], [np.empty(0, np.uint32)], [np.zeros(1, np.int64)]
    for batch in _batches(texts):
        tokens, picks, weights, offsets = weigh(snapshot.table, tokenize(batch, snapshot.tokenizer))
        numbers.append(np.empty(len(picks), np.uint32))
        starts, ends, keys = tokens.starts[picks], tokens.ends[picks], tokens.keys[picks]
        vocabulary.number(tokens._replace(starts=starts, ends=ends, keys=keys), numbers[-1])
        values.append(weights)
        lengths.append(np.diff(offsets))
    parts = np.concatenate(values), np.concatenate(numbers).view(np.int32)
    offsets = np.concatenate(lengths).cumsum()
    return csr_matrix((*parts, offsets), (len(texts), len(vocabulary))), vocabulary.terms


def vector_names(vectors: WordVectors | None) -> list[str]:
    """No term can be one of these, since none holds an underscore."""
    return [f"vector_{k}" for k in range(vectors.values.shape[1])] if vectors else []


def pooled(vectors: WordVectors, weighed: Weighed) -> Array:
    """To three decimals, as the daemon emits them."""
    return pool(vectors, weighed).astype(float).round(3)


def beside(
    columns: csr_matrix, vectors: WordVectors | None, matrix: csr_matrix, terms: Terms
) -> csr_matrix:
    """These columns, and then the pooled vectors of a `feature_matrix`, if there are any."""
    if not vectors:
        return columns
    tokens = terms.as_tokens(np.array([0, len(terms.keys)]))
    weighed = Weighed(tokens, matrix.indices, matrix.data, matrix.indptr.astype(np.int64))
    return hstack([columns, csr_matrix(pooled(vectors, weighed))], format="csr")


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))


class Columns:
    """Terms get columns in the order that they are met, and keep them while there is room."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.names: list[str] = []
        self._keys = np.empty(0, np.uint64)
        self._index = index_of(self._keys)

    def admit(self, terms: Terms, in_use: Terms) -> int:
        """Give columns to new terms, at need those of terms no longer in use.

        Returns how many are left without.
        """
        new = np.flatnonzero(rows_of(self._index, terms.keys) < 0)
        if not len(new):
            return 0
        room = self.width - len(self.names)
        added, waiting = terms.take(new[:room]), new[room:]
        self.names += added.tolist()
        self._keys = np.r_[self._keys, added.keys]
        if len(waiting):
            needed = index_of(np.union1d(in_use.keys, terms.keys))
            free = np.flatnonzero(rows_of(needed, self._keys) < 0)[: len(waiting)]
            moved, waiting = terms.take(waiting[: len(free)]), waiting[len(free) :]
            self._keys[free] = moved.keys
            for column, name in zip(free.tolist(), moved.tolist(), strict=True):
                self.names[column] = name
        self._index = index_of(self._keys)
        return len(waiting)

    def arrange(self, matrix: csr_matrix, terms: Terms) -> csr_matrix:
        """Move a `feature_matrix` to these columns, dropping the terms that have none."""
        columns: Array = rows_of(self._index, terms.keys).astype(np.int32)[matrix.indices]
        values = np.where(columns < 0, 0, matrix.data)
        shape = matrix.shape[0], self.width
        arranged = csr_matrix((values, np.maximum(columns, 0), matrix.indptr), shape)
        arranged.eliminate_zeros()
        return arranged
