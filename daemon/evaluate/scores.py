"""Accuracy, precision, recall and macro-F1, as shares from 0 to 1, and their margins of error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.tuning.classifiers import hits

GROUPS = 20  # For the jackknife.


class Gain(Struct):
    value: float
    margin: float  # Two standard errors.

    @property
    def sign(self) -> int:
        """0 unless the gain, or the loss, exceeds the margin."""
        return (self.value > self.margin) - (self.value < -self.margin)

    def __str__(self) -> str:
        return f"{100 * self.value:+z.1f} ± {100 * self.margin:.1f}"


class ClassCounts(NamedTuple):
    """Documents by class, on the last axis. Earlier axes, if any, hold several parts."""

    right: Array
    actual: Array
    guessed: Array
    documents: Array  # In all. With tags, that is fewer than the sum of `actual`.

    @classmethod
    def of(cls, members: csr_array, guesses: Array) -> "ClassCounts":
        """A guess is right if it is any of its document's classes. A negative one names none."""
        parts = guesses[hits(guesses, members)], members.indices, guesses[guesses >= 0]
        right, actual, guessed = (np.bincount(part, minlength=members.shape[1]) for part in parts)
        return cls(right, actual, guessed, np.array(len(guesses)))

    @classmethod
    def by_part(cls, parts: Array, members: csr_array, guesses: Array) -> "ClassCounts":
        """One for each part, given the number of each document's."""
        masks = (parts == part for part in range(parts.max() + 1))
        counts = (cls.of(members[mask], guesses[mask]) for mask in masks)
        return cls(*map(np.stack, zip(*counts, strict=True)))

    def without_each(self) -> "ClassCounts":
        """For each part, the counts of all the others."""
        return ClassCounts(*(counts.sum(axis=0) - counts for counts in self))

    @property
    def accuracy(self) -> Array:
        return _ratio(self.right.sum(axis=-1), self.documents)

    @property
    def precision(self) -> Array:
        return _ratio(self.right, self.guessed)

    @property
    def recall(self) -> Array:
        return _ratio(self.right, self.actual)

    @property
    def macro_f1(self) -> Array:
        """The mean over the classes that occur or are guessed."""
        either = self.actual + self.guessed
        return _ratio(_ratio(2 * self.right, either).sum(axis=-1), (either > 0).sum(axis=-1))


def _ratio(part: Array, whole: Array) -> Array:
    ratio: Array = part / np.maximum(whole, 1)
    return ratio


class Estimate(NamedTuple):
    """A score, and what it would be without each group of documents: a jackknife."""

    value: float
    without: Array

    @classmethod
    def mean(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        values, withouts = zip(*estimates, strict=True)
        return cls(float(np.mean(values)), np.mean(withouts, axis=0))

    def over(self, other: "Estimate") -> Gain:
        """Both saw the same documents, so the noise that they share cancels."""
        variance = (len(self.without) - 1) * np.var(self.without - other.without)
        return Gain(self.value - other.value, float(2 * np.sqrt(variance)))


class Estimates(NamedTuple):
    accuracy: Estimate
    macro_f1: Estimate
    beats_chance: bool

    @classmethod
    def of(cls, members: csr_array, guesses: Array) -> "Estimates":
        whole = ClassCounts.of(members, guesses)
        rest = ClassCounts.by_part(
            np.arange(len(guesses)) % GROUPS, members, guesses
        ).without_each()
        accuracy = Estimate(float(whole.accuracy), rest.accuracy)
        return cls(accuracy, Estimate(float(whole.macro_f1), rest.macro_f1), _beats_chance(whole))


def _beats_chance(counts: ClassCounts) -> bool:
    """Whether the guesses are right more often than the same guesses, shuffled, would be."""
    total = counts.documents
    actual, guessed = counts.actual / total, counts.guessed / total
    chance = actual @ guessed
    # The variance of the agreement under independence, as for Cohen's κ.
    variance = (chance + chance**2 - (actual * guessed) @ (actual + guessed)) / total
    return bool(counts.accuracy - chance > 3 * np.sqrt(np.maximum(variance, 0)) + 1 / total)
