"""The default: a smooth surface over the reference plane, with the hyperplanes as its prior.

The evidence gives each term its `Traits`. Its weight, and whether it is stopped, follow from those
and the recipe alone, so the tuner can try other recipes without counting again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array, at, kernel
from termsieve.models.methods.prior import votes
from termsieve.models.methods.registry import Ranking, Weights
from termsieve.models.tuning.recipe import Recipe
from termsieve.models.window.evidence import Evidence

ANECDOTE = 1.5  # A count this small is balanced only half-way.
WHOLE_CLASS = 20  # Documents.
PATIENCE = 10  # A word is stopped only once so many labelled documents hold it.
MOST_BURST = 8  # One document that repeats a term without end must not make it heavy.
_Rows = tuple[Array, Array, Array]  # A sparse matrix's row starts, columns and values.


class Traits(NamedTuple):
    """One of each for every term."""

    height: Array  # 0 if it is evenly spread; about 1 if its best class has most of it.
    leaning: Array  # The same, balanced only in part. This gives the weight, and that the cut.
    labelled: Array  # The labelled documents that hold it.
    rarity: Array  # Its IDF, as a share of that of a term in two documents.
    burst: Array  # Its occurrences in a document that holds it.
    phrase: Array  # 1 for a pair of words, and otherwise 0.


# Columns of traits. A phrase that the model lacks is dropped, as one with no height would be.
UNKNOWN_WORD = np.array([[0], [0], [0], [1], [1], [0]], np.float32)
UNKNOWN_PHRASE = np.array([[0], [0], [1e6], [1], [1], [1]], np.float32)


def traits_of(evidence: Evidence, recipe: Recipe | None) -> Traits:
    """Without a recipe every height is 0, which needs no labels."""
    return evidence.once(_Measuring(recipe))


def ranking(evidence: Evidence, recipe: Recipe) -> Ranking:
    traits = traits_of(evidence, recipe)
    if evidence.settings.stoplist.fraction is not None:
        # Most of a vocabulary is rare terms, whose heights are chance. They must go first.
        return Ranking(traits.height * (1 + traits.labelled) ** 0.25)
    return ranked(traits, recipe)


def weights(evidence: Evidence, recipe: Recipe) -> Weights:
    values = values_of(traits_of(evidence, recipe), recipe)
    found = weighed(values, recipe, usual_length(evidence.offsets))
    # Trimming stops terms too, so it gives way to a stoplist that the user has chosen.
    return found if evidence.settings.is_default else found._replace(trim=0.0)


def ranked(traits: Traits, recipe: Recipe) -> Ranking:
    cut = np.where(traits.phrase, np.float32(recipe.phrase_cut), np.float32(recipe.cut))
    # An even spread over a handful of documents is no reason to stop a term.
    patience = PATIENCE / (1 + traits.phrase) / (1 + traits.labelled)
    return Ranking(np.maximum(traits.height, cut * patience), cut)


def usual_length(offsets: Array) -> float:
    return max(float(np.median(np.diff(offsets))), 1)


def weighed(values: Array, recipe: Recipe, length: float) -> Weights:
    (unknown,) = values_of(Traits(*UNKNOWN_WORD), recipe).tolist()
    shape = recipe.scale * length**recipe.taper, recipe.trim, recipe.taper, recipe.lead
    return Weights(values, unknown, True, *map(float, shape))


def values_of(traits: Traits, recipe: Recipe) -> Array:
    """The height, and a benefit of the doubt that fades as labelled documents hold the term."""
    squares = traits.leaning**2 + recipe.doubt**2 / (1 + traits.labelled) + recipe.floor**2
    logs = np.log(squares) / 2 + recipe.topicality * np.log(traits.rarity * traits.burst)
    logs = recipe.sharpness * logs + recipe.support * np.log(1 + traits.labelled)
    values: Array = np.exp(logs) * (1 - (1 - recipe.phrase) * traits.phrase)
    return values


@dataclass(frozen=True)
class _Measuring:
    """Equal for equal recipes, so that the stoplist, the weights and the tuner share one result."""

    recipe: Recipe | None

    def __call__(self, evidence: Evidence) -> Traits:
        documents, size = evidence.documents, evidence.size + 1
        heights = _heights(evidence, self.recipe) if self.recipe else np.zeros((2, len(documents)))
        rarity = np.maximum(np.log(size / documents) / np.log(max(size, 3) / 2), 0.01)
        burst = np.minimum((evidence.occurrences + 1) / (documents + 1), MOST_BURST)
        columns = *heights, evidence.labelled, rarity, burst, evidence.phrases
        return Traits(*(column.astype(np.float32) for column in columns))


def _heights(evidence: Evidence, recipe: Recipe) -> Array:
    """The log of smoothed x over smoothed y at each term's best class: `height` and `leaning`."""
    df, sizes, classes = evidence.df, evidence.sizes, len(evidence.classes)
    text = 1 + df @ (evidence.labelled > 1).astype(np.int32)  # One class's unique ids are not text.
    # A tiny class counts only in part, or a label mistyped twice would make every common word look
    # like its own, or like the others'.
    parts = np.minimum(sizes / min(WHOLE_CLASS, sizes.sum() / 100, sizes.mean() / 2), 1)
    cast = votes(evidence, recipe.prior)
    cells = _rows(df, classes, np.int32), _rows(cast, classes, np.float64)
    factors = np.log(text.mean() / text)
    planes = [
        _plane(*cells, sizes, factors * b, parts, evidence.labelled) for b in (1, recipe.balance)
    ]
    x, y = np.swapaxes(planes, 0, 1)
    # Chance puts a few documents in one class of two far more often than in one of twenty,
    # and the larger the classes, the less a term in a few of their documents matters.
    smoothing = recipe.smoothing * sizes.mean() ** 0.25 / classes**2
    ratios = (np.maximum(x, y) + smoothing) / (y + smoothing)
    heights: Array = np.log2(ratios) / np.log2(classes) ** 0.75
    # Classes with longer texts seem to use a word less, even if every document holds it.
    heights[0, evidence.labelled == evidence.known.sum()] = 0
    return heights


def _rows(matrix: csr_array | None, classes: int, kind: type) -> _Rows:
    """In types that do not vary, so that the kernel is compiled once."""
    if matrix is None:
        return np.zeros(classes + 1, np.int32), np.empty(0, np.int32), np.empty(0, kind)
    starts, terms = (np.asarray(each, np.int32) for each in (matrix.indptr, matrix.indices))
    return starts, terms, np.asarray(matrix.data, kind)


@kernel
def _plane(
    counted: _Rows,
    voted: _Rows,
    sizes: Array,
    factors: Array,
    parts: Array,
    labelled: Array,
) -> tuple[Array, Array]:
    """Each term's balanced count in its best class, and the mean of the others."""
    (rows, terms, counts), (voted_rows, voted_terms, ballots) = counted, voted
    width = len(labelled)
    x, own, part = np.zeros(width), np.zeros(width), np.zeros(width)
    totals, cells = np.zeros(width), np.zeros(width)
    for k in range(len(sizes)):
        # Most cells have the same few counts, and a class has no more of those than documents.
        balanced = np.zeros(sizes[k] + 1)
        for j in range(rows[k], rows[k + 1]):
            count = counts[at(j)]
            if not balanced[at(count)]:
                # A count that may be chance stays near itself, or a small class's strays would win.
                trust = count / (count + ANECDOTE * (1 - count / sizes[k]))
                balanced[count] = count * np.exp(factors[k] * trust) * parts[k]
            cells[at(terms[at(j)])] = balanced[at(count)]
        for j in range(voted_rows[k], voted_rows[k + 1]):
            cells[at(voted_terms[j])] += ballots[j]
        for row in terms[rows[k] : rows[k + 1]], voted_terms[voted_rows[k] : voted_rows[k + 1]]:
            for term in row:
                cell, cells[at(term)] = cells[at(term)], 0
                filled = cell + (1 - parts[k]) * labelled[at(term)] / len(sizes)
                totals[at(term)] += cell
                if cell and filled > x[at(term)]:
                    x[at(term)], own[at(term)], part[at(term)] = filled, cell, parts[k]
    return x, np.maximum(totals - own, 0) / (parts.sum() - part)
