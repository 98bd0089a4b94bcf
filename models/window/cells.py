"""Sums and maxima over the cells of a matrix of classes by terms, a few classes at a time.

With thousands of classes there is nearly a cell for each term of each document. One array of
floats for them all would be twice as large as the window.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array, at, kernel

_BLOCK = 2**18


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
