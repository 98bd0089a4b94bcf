"""How far the default trusts thin evidence. The window's own labels decide.

Two documents that share a term share their class more often than chance would have it. By how
much is the terms' *agreement*, as in Fleiss's kappa: 0 is chance, and 1 is always.
"""

from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array, kernel
from termsieve.models.window.evidence import Evidence
from termsieve.models.window.retention import UNLABELLED

RARE = 10  # Labelled documents.
HALF_TRUSTED = 0.06  # Rare terms agree at 0.2 to 0.7 where classes are topics.
CLEAR = 0.05  # The agreement of all terms at which the whole cut applies.
USUAL, USUAL_DOCUMENTS = 0.2, 20  # What is assumed until the labels say otherwise.


class Caution(NamedTuple):
    noise: float  # From 0, where rare terms tell the class, to 1, where they tell nothing.
    clarity: float  # From 1 down to 0, where terms on the whole differ little between classes.
    mean: float  # The mean value of a document's terms: the less, the more the class sizes decide.


def caution(evidence: Evidence) -> Caution:
    holders, df = evidence.labelled, evidence.df.data
    # For each document that holds a term, the share of its other holders in the same class.
    agreeing = evidence.sum_by_term(df * (df - 1.0)) / np.maximum(holders - 1, 1)
    rare = _agreement(evidence, agreeing, (holders > 1) & (holders <= RARE))
    clarity = np.clip(_agreement(evidence, agreeing, holders > 1) / CLEAR, 0.1, 1) ** 2
    return Caution(1 / (1 + (rare / HALF_TRUSTED) ** 2), float(clarity), _mean(evidence))


def _agreement(evidence: Evidence, agreeing: Array, terms: Array) -> float:
    by_class = evidence.df @ terms.astype(np.int32)
    if np.count_nonzero(by_class) < 2:
        return USUAL
    total, labelled = by_class.sum(), int(evidence.sizes.sum())
    chance = ((by_class / total) ** 2).sum()
    kappa = ((agreeing * terms).sum() / total - chance) / (1 - chance)
    return max(float(kappa * labelled + USUAL * USUAL_DOCUMENTS), 0) / (labelled + USUAL_DOCUMENTS)


def _mean(evidence: Evidence) -> float:
    """Naive Bayes gives each term that it has hardly seen to the smallest class.

    In raw text the common words outvote those. Once they are stopped, and where one class
    dominates, a document's rare terms alone would overturn the class sizes.
    """
    largest = evidence.sizes.max() / evidence.sizes.sum()
    mean = np.clip(0.33 / largest, 0.7, 1)
    if dominance := np.interp(largest, [0.5, 0.7], [0, 1]):
        mean /= 1 + 0.06 * dominance * _strays(evidence)
    return max(round(float(mean), 2), 0.1)


def _strays(evidence: Evidence) -> float:
    """As many terms as a labelled document has to itself, the next one will bring unseen."""
    single = evidence.labelled == 1
    counts = _distinct(evidence.tokens, evidence.offsets, evidence.labels, single)
    # A few floods of unique terms say nothing of the next document.
    return float(np.minimum(counts, np.sort(counts)[int(0.98 * (len(counts) - 1))]).mean())


@kernel
def _distinct(tokens: Array, offsets: Array, labels: Array, single: Array) -> Array:
    """How many of the masked terms each labelled document holds. Clears the mask."""
    documents = np.flatnonzero(labels != UNLABELLED)
    counts = np.zeros(len(documents), np.int64)
    for row, document in enumerate(documents):
        for term in tokens[offsets[document] : offsets[document + 1]]:
            counts[row] += single[term]
            single[term] = False
    return counts
