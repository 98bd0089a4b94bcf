"""Matrices of classes by terms: counting them, and reducing them a few classes at a time.

With thousands of classes there is nearly a cell for each term of each document. One array of
floats for them all would be twice as large as the window.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array, at, kernel, signed, step

_BLOCK = 2**18
# While counting, a term has one 64-bit word, which is one cache miss for each occurrence. From the
# lowest bit: its last document (16), its documents (16), its occurrences (31), and whether an
# earlier run of documents had it.
_RUN = 2**16 - 1
_MASK, _DOCUMENT, _OCCURRENCE, _LISTED = map(np.uint64, (_RUN, 2**16, 2**32, 2**63))


class Cells(NamedTuple):
    """The stored cells of some whole classes."""

    classes: Array
    terms: Array
    counts: Array


class Best(NamedTuple):
    """For each term, the largest value of a cell, and that cell. Of equals, the last class wins."""

    values: Array  # 0 for a term with no cell.
    classes: Array  # -1 for a term with no cell.
    counts: Array


Value = Callable[[Cells], Array]


def cells_of(matrix: csr_array, first: int, last: int) -> Cells:
    starts = matrix.indptr[first : last + 1]
    cells, classes = slice(starts[0], starts[-1]), np.arange(first, last).repeat(np.diff(starts))
    return Cells(classes, matrix.indices[cells], matrix.data[cells])


def blocks(matrix: csr_array) -> Iterator[Cells]:
    starts = matrix.indptr
    edges = sorted({*starts.searchsorted(range(0, starts[-1], _BLOCK)), len(starts) - 1})
    return (cells_of(matrix, first, last) for first, last in pairwise(edges))


def sum_by_term(matrix: csr_array, value: Value) -> Array:
    sums = np.zeros(matrix.shape[1])
    for cells in blocks(matrix):
        _add(sums, cells.terms, np.asarray(value(cells), float))
    return sums


def best_by_term(matrix: csr_array, value: Value) -> Best:
    """The values must not be negative."""
    width = matrix.shape[1]
    best = Best(np.zeros(width), np.full(width, -1), np.zeros(width))
    for cells in blocks(matrix):
        _raise(*best, *cells, np.asarray(value(cells), float))
    return best


@kernel
def count(
    tokens: Array,
    offsets: Array,
    order: Array,
    starts: Array,
    width: int,
    longest: int,
    repeats: bool,
) -> tuple[Array, Array, Array, Array, Array]:
    """A sparse row for each group of `order`: a term's documents, or with `repeats` occurrences.

    Then both, summed over the groups. Of a document over `longest`, only the ends count.
    """
    cells = min((offsets[order + 1] - offsets[order]).sum(), width * (len(starts) - 1))
    rows, columns = np.zeros(len(starts), np.int32), np.empty(cells, np.int32)
    counts, tally = np.empty(cells, np.int32), np.zeros(width, np.uint64)
    documents, occurrences = np.zeros(width, np.int64), np.zeros(width, np.int64)
    filled, ends = 0, longest // 20
    for group in range(len(starts) - 1):
        for first in range(starts[group], starts[group + 1], _RUN):
            last = min(first + _RUN, starts[group + 1])
            for number, document in enumerate(order[first:last], 1):
                start, end = offsets[document], offsets[document + 1]
                if end - start > longest:
                    filled = _tally(tokens, start, start + ends, number, tally, columns, filled)
                    start = end - ends
                filled = _tally(tokens, start, end, number, tally, columns, filled)
            for cell in range(rows[group], filled):
                term = at(columns[cell])
                word, tally[term] = tally[term], _LISTED if last < starts[group + 1] else at(0)
                df, tf = signed(word // _DOCUMENT & _MASK), signed(word % _LISTED // _OCCURRENCE)
                counts[cell] = (tf if repeats else df) + (counts[cell] if word & _LISTED else 0)
                documents[term] += df
                occurrences[term] += tf
        rows[group + 1] = filled
    return counts[:filled], columns[:filled], rows, documents, occurrences


@step
def _tally(
    tokens: Array, start: int, end: int, number: int, tally: Array, columns: Array, filled: int
) -> int:
    for j in range(start, end):
        term = tokens[at(j)]
        word = tally[term]
        if not word:
            columns[filled] = term
            filled += 1
        # Any gap since its last document carries into the next bit, so no branch is needed.
        gap = at(number) - (word & _MASK)
        tally[term] = word + gap + (gap + _MASK & _DOCUMENT) + _OCCURRENCE
    return filled


@kernel
def _add(sums: Array, terms: Array, values: Array) -> None:
    for cell in range(len(terms)):
        sums[at(terms[cell])] += values[cell]


@kernel
def _raise(
    largest: Array,
    their_classes: Array,
    their_counts: Array,
    classes: Array,
    terms: Array,
    counts: Array,
    values: Array,
) -> None:
    for cell in range(len(terms)):
        term = at(terms[cell])
        if values[cell] >= largest[term]:
            largest[term], their_classes[term] = values[cell], classes[cell]
            their_counts[term] = counts[cell]
