"""The weight-surface paper's category vectors, and its classifier: the nearest one by cosine."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.sparse import csr_array, diags_array

from termsieve.errors import ConfigError
from termsieve.models.jit import Array
from termsieve.models.methods import surface, weights
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import Tokens, tokenize
from termsieve.models.window.cells import Cells, Value, cells_of, sum_by_term
from termsieve.models.window.evidence import Evidence

# The paper's (a) with log and with square-root IDF, then (b), (c) and (d).
Weighting = Literal["tfidf", "tfidf-sqrt", "tfidf-boosted", "surface-tf", "surface"]
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
RARE = 2  # A word in fewer labelled documents is no evidence.
EVEN = 1.5  # A word is evenly spread if no category has it this many times as often as the rest.


class Categories(NamedTuple):
    """A fitted classifier. Unlike its `Evidence`, it stays valid when the window moves on."""

    classes: list[str]
    sizes: Array
    vectors: csr_array  # Classes by terms, as the paper defines them.
    directions: csr_array  # Terms by classes: the same at length 1.
    scales: Array  # What a document's count of each term is multiplied by.
    slots: Array
    tokenizer: TokenizerSettings

    def documents(self, texts: Sequence[str]) -> csr_array:
        """Each text as a vector of length 1 (Eq. 3.2), without the terms that we never met."""
        counts = count_known(tokenize(texts, self.tokenizer), self.slots, len(self.scales))
        return document_vectors(counts, self.scales)

    def similarities(self, texts: Sequence[str]) -> Array:
        """Cosines, texts by classes."""
        cosines: Array = (self.documents(texts) @ self.directions).toarray()
        return cosines

    def predict(self, texts: Sequence[str]) -> Array:
        """Each text's place in `classes`. A tie, as for an empty text, goes to the larger class."""
        order = np.argsort(-self.sizes, kind="stable")
        nearest: Array = order[self.similarities(texts)[:, order].argmax(axis=1)]
        return nearest


def categories(
    evidence: Evidence, weighting: Weighting = "surface", prune: bool = False
) -> Categories:
    """Fit a vector for each class. `prune` first removes rare and evenly spread words."""
    if weighting not in WEIGHTINGS:
        raise ConfigError(f"weighting: expected one of {', '.join(WEIGHTINGS)}")
    kept = ~(rare(evidence) | evenly_spread(evidence)) if prune else np.ones(evidence.df.shape[1])
    if weighting in ("surface", "surface-tf"):
        counts, scales = evidence.df if weighting == "surface" else evidence.tf, kept.astype(float)
        cells = _each(counts, surface.cell_weights(evidence, counts))
        vectors = _like(counts, cells * kept[counts.indices])
    else:
        idf = weights.log_idf if weighting == "tfidf" else weights.sqrt_idf
        scales = idf(evidence).values * kept
        counts = count_matrix(evidence.tokens, evidence.offsets, len(scales))
        vectors = centroids(evidence, document_vectors(counts, scales))
        if weighting == "tfidf-boosted":
            vectors = vectors * _like(evidence.tf, _each(evidence.tf, weights.boosts(evidence)))
    return Categories(
        evidence.classes,
        evidence.sizes,
        vectors,
        unit_rows(vectors).T.tocsr(),
        scales,
        index_of(evidence.terms.keys),
        evidence.settings.tokenizer,
    )


def rare(evidence: Evidence) -> Array:
    return evidence.labelled < RARE


def evenly_spread(evidence: Evidence) -> Array:
    place = evidence.placer(evidence.df)

    def stands_out(cells: Cells) -> Array:
        x, y = place(cells)
        return x > EVEN * y

    return ~sum_by_term(evidence.df, stands_out).astype(bool)


def count_matrix(terms: Array, offsets: Array, width: int) -> csr_array:
    """Documents by terms, from term numbers end to end."""
    # Copies, because summing the duplicates sorts in place.
    parts = np.ones(len(terms)), terms.astype(np.int32), offsets.astype(np.int32)
    counts = csr_array(parts, (len(offsets) - 1, width))
    counts.sum_duplicates()
    return counts


def count_known(tokens: Tokens, slots: Array, width: int) -> csr_array:
    """Documents by the terms of an index. Other terms are left out."""
    terms = rows_of(slots, tokens.keys)
    offsets = np.r_[0, np.cumsum(terms >= 0)][tokens.offsets]
    return count_matrix(terms[terms >= 0], offsets, width)


def document_vectors(counts: csr_array, scales: Array) -> csr_array:
    return unit_rows(_like(counts, counts.data * scales[counts.indices]))


def centroids(evidence: Evidence, documents: csr_array) -> csr_array:
    """The mean of each class's rows of `documents`, which has one for each in the window."""
    return diags_array(1 / evidence.sizes) @ evidence.members.T.tocsr() @ documents


def unit_rows(matrix: csr_array) -> csr_array:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix


def _each(counts: csr_array, value: Value) -> Array:
    return value(cells_of(counts, 0, counts.shape[0]))


def _like(counts: csr_array, cells: Array) -> csr_array:
    """A matrix of the same cells. It has its own indices, since scipy may sort them in place."""
    return csr_array((cells, counts.indices.copy(), counts.indptr.copy()), counts.shape)
