"""Cheap embeddings by latent semantic analysis: a small randomised SVD of the newest documents."""

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array, at, kernel
from termsieve.models.vectors.table import Vectors, WindowText

DIMENSIONS = 32
SAMPLE_TERMS = 400_000
SAMPLE_DOCUMENTS = 10_000
POWER_STEPS = 3


def sample(window: WindowText, documents: Array) -> Array:
    """The newest of these documents that fit the budget; one at least, however long."""
    newest = documents[::-1][:SAMPLE_DOCUMENTS]
    lengths = np.cumsum(window.offsets[newest + 1] - window.offsets[newest])
    budget = SAMPLE_TERMS * (1 + window.settings.tokenizer.phrases)
    return newest[: max(1, int(np.searchsorted(lengths, budget, "right")))]


def incidence(window: WindowText, documents: Array) -> csr_array:
    """Documents by terms: 1 where the document holds the term."""
    width = len(window.terms.keys)
    columns, starts = _distinct(window.tokens, window.offsets, documents, width)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(documents), width))


def lsa(window: WindowText) -> Vectors:
    """A vector for each word that the sample repeats. A document's is the sum of its words'."""
    matrix = incidence(window, sample(window, np.arange(window.size)))
    frequencies = matrix.sum(axis=0)
    terms = np.flatnonzero((frequencies > 1) & ~window.phrases)
    idf = np.log((1 + matrix.shape[0]) / frequencies[terms])
    matrix = matrix[:, terms]
    matrix.data = idf[matrix.indices]
    matrix.data /= np.sqrt(matrix.power(2).sum(axis=1)).repeat(np.diff(matrix.indptr))

    directions = np.random.default_rng(0).standard_normal((len(terms), DIMENSIONS), np.float32)
    for _ in range(POWER_STEPS):
        directions = _orthonormal(matrix.T @ (matrix @ directions))
    return Vectors(terms, directions * idf[:, None])


def _orthonormal(columns: Array) -> Array:
    """A basis of their span. For so few columns, the Gram matrix is far quicker than QR."""
    wide = columns.astype(np.float64)
    squares, rotation = np.linalg.eigh(wide.T @ wide)
    real = squares > 1e-10 * squares.max(initial=0)
    basis: Array = columns @ (rotation[:, real] / np.sqrt(squares[real])).astype(np.float32)
    return basis


@kernel
def _distinct(tokens: Array, offsets: Array, documents: Array, width: int) -> tuple[Array, Array]:
    """The distinct terms of each document, end to end, and where each document starts."""
    columns = np.empty((offsets[documents + 1] - offsets[documents]).sum(), np.int32)
    starts, last_row = np.zeros(len(documents) + 1, np.int32), np.zeros(width, np.int32)
    filled = 0
    for row, document in enumerate(documents, 1):
        for j in range(offsets[document], offsets[document + 1]):
            term = tokens[at(j)]
            columns[at(filled)] = term
            filled += last_row[term] != row
            last_row[term] = row
        starts[row] = filled
    return columns[:filled], starts
