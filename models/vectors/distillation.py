"""Word vectors whose mean imitates a sentence encoder, learnt from phrases of random words.

A word encoded alone does not show how much it counts among others. Real documents would, but the
vectors would then tell which words they held together. Random phrases need only the words' counts.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from termsieve.models.jit import Array

DIMENSIONS = 64  # More gave no more accuracy, and each costs time in every record.
PHRASE_WORDS = 8
PHRASES_A_WORD, MOST_PHRASES = 2, 20_000
# Phrases of fewer words would be too much alike, so words from outside the corpus fill in.
LEAST_VARIETY = 1000
ANCHOR = 4  # A word's vector alone counts as much as so many phrases that hold it.


def random_phrases(documents: Array) -> Array:
    """Rows of word numbers, given how many documents hold each word. Common ones come oftener."""
    held = int(np.count_nonzero(documents))
    variety = min(max(held, LEAST_VARIETY), len(documents))
    odds = np.where(documents, np.sqrt(documents), (variety - held) / max(len(documents) - held, 1))
    count = min(PHRASES_A_WORD * variety, MOST_PHRASES)
    return np.random.default_rng(0).choice(len(odds), (count, PHRASE_WORDS), p=odds / odds.sum())


def distilled(alone: Array, together: Array, phrases: Array, documents: Array) -> Array:
    """Words by dimensions, from the encoder's vectors of the words and of `phrases`."""
    starts = np.arange(len(phrases) + 1) * PHRASE_WORDS
    counts = csr_array((np.ones(phrases.size), phrases.ravel(), starts), (len(phrases), len(alone)))
    together = together - together.mean(axis=0)
    axes = np.linalg.eigh(together.T @ together)[1][:, ::-1][:, :DIMENSIONS]
    targets, values = together @ axes, alone @ axes
    values = values - np.average(values, axis=0, weights=counts.sum(axis=0))

    # One scale for all words, and then a ridge regression on what is left to explain.
    sums = counts @ values
    scale = np.vdot(sums, targets) / max(np.vdot(sums, sums), 1e-12)
    moves = [lsqr(counts, errors, damp=ANCHOR**0.5)[0] for errors in (targets - scale * sums).T]
    values = scale * values + np.transpose(moves)
    # What every document has says nothing about one of them.
    centred: Array = values - np.average(values, axis=0, weights=documents)
    return centred
