"""How far apart the categories are: the weight-surface paper's Eq. 2.1 to 2.5, and its tables."""

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.methods import weights
from termsieve.models.methods.categories import (
    categories,
    centroids,
    count_matrix,
    document_vectors,
    unit_rows,
)
from termsieve.models.window.evidence import Evidence

FREQUENT = 40  # Documents; the paper's Table 2.


class Category(Struct):
    documents: int
    words: int
    mean_document_frequency: float
    frequent_words: int  # In more than FREQUENT of its documents.
    single_document_words: float  # The share of its words that only one of its documents has.
    exclusive_words: int  # That no other category has.
    unique: float  # Eq. 2.3: the share of a document's words that no other document has.
    intra_distance: float  # Eq. 2.1, divided by `documents`.
    extent: float  # Eq. 2.4.


class Separability(Struct):
    """Documents are unit vectors under (a), with square-root IDF. Matrices follow `categories`."""

    categories: dict[str, Category]
    angles: list[list[float]]  # In degrees.
    distances: list[list[float]]  # Eq. 2.2.
    boosted_angles: list[list[float]]  # The same between the vectors of (b).
    boosted_distances: list[list[float]]
    density: dict[str, float]  # Eq. 2.5 as the mean cosine of two documents, by weighting.


def separability(evidence: Evidence) -> Separability:
    """For a window in which every document has a class."""
    counts = count_matrix(evidence.tokens, evidence.offsets, len(evidence.terms.keys))
    scales = {
        "counts": weights.counts(evidence).values,
        "tfidf": weights.log_idf(evidence).values,
        "tfidf-sqrt": weights.sqrt_idf(evidence).values,
    }
    documents = document_vectors(counts, scales["tfidf-sqrt"])
    centres = centroids(evidence, documents)
    present = counts.sign()
    unique = present @ (evidence.documents == 1) / np.maximum(present.sum(axis=1), 1)

    table = {}
    for row, name in enumerate(evidence.classes):
        members = evidence.members[:, [row]].nonzero()[0]
        cells = slice(*evidence.df.indptr[row : row + 2])
        df, terms = evidence.df.data[cells], evidence.df.indices[cells]
        own, centre = documents[members], centres[[row]].toarray()[0]
        squares = (own * own).sum(axis=1) - 2 * (own @ centre) + centre @ centre
        distances = np.sqrt(np.maximum(squares, 0))
        table[name] = Category(
            len(distances),
            len(df),
            float(df.sum() / max(1, len(df))),
            int((df > FREQUENT).sum()),
            float((df == 1).sum() / max(1, len(df))),
            int((df == evidence.documents[terms]).sum()),
            float(unique[members].mean()),
            float(distances.mean()),
            float(distances.max()),
        )
    boosted = categories(evidence, "tfidf-boosted").vectors
    density = {name: _density(document_vectors(counts, scale)) for name, scale in scales.items()}
    return Separability(table, *_between(centres), *_between(boosted), density)


def _between(vectors: csr_array) -> tuple[list[list[float]], list[list[float]]]:
    """Angles and Euclidean distances."""
    units = unit_rows(vectors)
    angles = np.degrees(np.arccos(np.clip((units @ units.T).toarray(), 0, 1)))
    np.fill_diagonal(angles, 0)
    products: Array = (vectors @ vectors.T).toarray()
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return angles.tolist(), np.sqrt(np.maximum(squares, 0)).tolist()


def _density(documents: csr_array) -> float:
    """The sum of all pairs' cosines is the squared length of the vectors' sum."""
    total, count = documents.sum(axis=0), documents.shape[0]
    return float((total @ total - documents.data @ documents.data) / (count * (count - 1)))
