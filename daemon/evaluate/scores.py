"""Accuracy, precision, recall and macro-F1, as shares from 0 to 1."""

from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array


class ClassCounts(NamedTuple):
    """Documents by class, on the last axis. Earlier axes, if any, hold several tallies."""

    right: Array
    actual: Array
    guessed: Array

    @classmethod
    def of(cls, y: Array, guesses: Array, classes: int) -> "ClassCounts":
        """A negative guess is wrong, and names no class."""
        parts = y[y == guesses], y, guesses[guesses >= 0]
        return cls(*(np.bincount(part, minlength=classes) for part in parts))

    @classmethod
    def by_part(cls, parts: Array, y: Array, guesses: Array, classes: int) -> "ClassCounts":
        """One for each part, given the number of each document's."""
        masks = (parts == part for part in range(parts.max() + 1))
        return cls(*np.stack([cls.of(y[mask], guesses[mask], classes) for mask in masks], axis=1))

    def without_each(self) -> "ClassCounts":
        """For each part, the tally of all the others."""
        return ClassCounts(*(counts.sum(axis=0) - counts for counts in self))

    @property
    def accuracy(self) -> Array:
        return _ratio(self.right.sum(axis=-1), self.actual.sum(axis=-1))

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
