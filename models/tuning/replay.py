"""Runs the classifiers over a sample: on what was emitted, on the baseline, and on other recipes.

The user's classifier keeps what it has learnt when the recipe changes. So a recipe is not scored
from nothing: it continues a copy of the classifiers that learnt the first third as it was emitted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from termsieve.models.jit import Array
from termsieve.models.methods import fused
from termsieve.models.methods.registry import Weights
from termsieve.models.snapshot.render import SCALE
from termsieve.models.snapshot.values import Shape, valued
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.tuning.classifiers import CLASSIFIERS, Rows, State, train
from termsieve.models.tuning.recipe import Recipe
from termsieve.models.tuning.sample import Sample, offsets_of

MOST_CLOSE = 0.15
UNCONTESTED = 1e20  # A wider margin means that the classifier has not met both sides yet.


class Scores(NamedTuple):
    """Classifiers by documents, for the documents after the first third."""

    right: Array
    credit: Array  # As `right`, but a close decision counts in part, which makes it less noisy.


class Replay:
    def __init__(self, sample: Sample) -> None:
        self._sample, self._offsets = sample, offsets_of(sample.lengths)
        self._terms, width = numbered(sample.keys)
        classes, self._classes = np.unique(sample.classes, return_inverse=True)
        self._classes, self._starts = self._classes.astype(np.int32), offsets_of(sample.tags)
        self._shape, self._fork = (width, len(classes)), len(sample.lengths) // 3

        self._length = fused.usual_length(self._offsets)
        self._values: dict[Recipe, Array] = {}

        picks = np.flatnonzero(sample.emitted)
        emitted = picks, sample.emitted[picks], picks.searchsorted(self._offsets)
        opening, rest = self._rows(*emitted, 0, self._fork), self._rows(*emitted, self._fork)
        self._states = [State.blank(*self._shape) for _ in CLASSIFIERS]
        for kind, state in enumerate(self._states):
            train(kind, state, opening)
        margins = self._continued(rest, range(len(CLASSIFIERS)))
        # The share of decisions that count as close: about as many right ones as there are wrong.
        self._close = np.minimum(MOST_CLOSE, 0.02 + 2 * (margins <= 0).mean(axis=1))
        self.emitted = _scores(margins, self._close)
        self.baseline = self._baseline()
        # What always naming the largest class would score.
        self.majority = np.bincount(self._classes).max() / len(sample.lengths)

    def _baseline(self) -> Scores:
        """For each classifier, the better of plain counts and TF-IDF."""
        traits, kinds = self._sample.traits, range(len(CLASSIFIERS))
        words, idf = 1 - traits.phrase, traits.rarity + np.float32(0.1)
        margins = []
        for weights in Weights(words, rescale=0.0), Weights(words * idf, sublinear=True):
            rows = self._valued(weights, 0)
            margins.append([train(kind, State.blank(*self._shape), rows)[1] for kind in kinds])
        self.size = int(rows.offsets[-1] - rows.offsets[self._fork]) or 1  # Unfiltered features.
        scored: Array = np.array(margins)[:, :, self._fork :]
        return _scores(scored[(scored > 0).sum(axis=2).argmax(axis=0), kinds], self._close)

    def tried(self, recipe: Recipe, kinds: Sequence[int]) -> tuple[Array, int]:
        """Its credit, and how many features it would emit."""
        traits = fused.Traits(*self._sample.columns[:, self._offsets[self._fork] :])
        scores, cut = fused.ranked(traits, recipe)
        # Most neighbours differ only in what is done with a term's weight.
        alike = replace(recipe, scale=1, lead=0, cut=0, trim=0)
        if alike not in self._values:
            self._values[alike] = fused.values_of(traits, recipe)
        values = self._values[alike] * (scores >= cut)
        rows = self._valued(fused.weighed(values, recipe, self._length), self._fork)
        return _scores(self._continued(rows, kinds), self._close[kinds]).credit, len(rows.terms)

    def _valued(self, weights: Weights, first: int) -> Rows:
        """The documents from `first` on, as the filter would emit them with these weights."""
        start = self._offsets[first]
        keys, offsets = self._sample.keys[start:], self._offsets[first:] - start
        picks, units, offsets, _ = valued(keys, offsets, weights.values, Shape(*weights[2:]))
        terms, values = self._terms[start:][picks], np.divide(units, SCALE, dtype=np.float32)
        return Rows(offsets, terms, values, self._starts[first:], self._classes)

    def _rows(
        self, picks: Array, values: Array, offsets: Array, first: int, last: int | None = None
    ) -> Rows:
        part = slice(first, None if last is None else last + 1)
        return Rows(offsets[part], self._terms[picks], values, self._starts[part], self._classes)

    def _continued(self, rows: Rows, kinds: Sequence[int]) -> Array:
        """The margins of copies of the classifiers."""
        return np.array([train(kind, self._states[kind].copy(kind), rows)[1] for kind in kinds])


def _scores(margins: Array, close: Array) -> Scores:
    """Each classifier's margins are measured against its own, since a recipe may scale them all."""
    contested = (abs(margins[0]) < UNCONTESTED).sum()
    ranks = (close * max(contested - 1, 0)).astype(int)
    close = np.sort(abs(margins))[range(len(ranks)), ranks, None] + 1e-9
    return Scores(margins > 0, np.clip(0.5 + margins / (2 * close), 0, 1))


def numbered(keys: Array) -> tuple[Array, int]:
    """A number for each key, from 0, and how many are distinct."""
    places = rows_of(index_of(keys), keys)
    numbers = np.cumsum(places == np.arange(len(keys)), dtype=np.int32)
    return numbers[places] - 1, int(numbers.max(initial=0))
