"""Documents with the same terms: how many of them the window keeps, and how many are evidence."""

import numpy as np

from termsieve.models.jit import Array, at, kernel
from termsieve.models.text.index import index_of, rows_of

RETRIES = 10  # So many copies of a text may all come from one sending.
# The further copies of a text may hold this many terms, and this share of a term for each distinct
# text in the window. So "good app" keeps its count, and a long text that is replayed gets none.
COPIED_TERMS, COPIED_SHARE = 200, 0.1


@kernel
def fingerprints(keys: Array, offsets: Array) -> Array:
    """A number that documents share if they have the same terms, in any order."""
    sums = np.empty(len(offsets) - 1, np.uint64)
    for document in range(len(sums)):
        total = at(0)
        for j in range(offsets[document], offsets[document + 1]):
            total += keys[at(j)]
        sums[document] = total | at(1)  # An index takes no key of 0.
    return sums


def surplus(prints: Array, lengths: Array, labelled: Array) -> Array:
    """A mask of the oldest copies past a text's share, and of a labelled text's unlabelled ones."""
    if not len(prints):
        return labelled
    texts = _texts(prints)
    superseded = ~labelled & (np.bincount(texts, labelled)[texts] > 0)
    newer, copies = _newer_copies(texts, ~superseded), np.bincount(texts[~superseded])
    copies = np.sort(copies[copies > 0])
    costly = newer * np.maximum(lengths, 1) > COPIED_TERMS + COPIED_SHARE * len(copies)
    # Where most texts repeat as much, none of them is taking over.
    past: Array = superseded | costly & (newer >= 2 * copies[(len(copies) - 1) // 2])
    return past


def retries(prints: Array) -> Array:
    """The rows of all but one in each RETRIES copies of a text."""
    texts = _texts(prints)
    return np.flatnonzero(_newer_copies(texts, np.ones(len(texts), bool)) % RETRIES)


def _texts(prints: Array) -> Array:
    """For each document, the row of the last with its terms."""
    prints = np.ascontiguousarray(prints)
    return rows_of(index_of(prints), prints)


@kernel
def _newer_copies(texts: Array, counted: Array) -> Array:
    newer, met = np.empty(len(texts), np.int64), np.zeros(len(texts), np.int64)
    for row in range(len(texts) - 1, -1, -1):
        newer[row] = met[texts[row]]
        met[texts[row]] += counted[row]
    return newer
