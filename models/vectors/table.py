"""Word vectors by term, and the text that they are trained on."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from termsieve.errors import SnapshotError
from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import tokenize


class WindowText(Protocol):
    """What training reads of a window. Document d is `tokens[offsets[d]:offsets[d+1]]`."""

    settings: ModelSettings
    terms: Terms
    tokens: Array
    offsets: Array
    size: int
    arrived: int

    @property
    def phrases(self) -> Array:
        """A mask of `terms`."""

    @property
    def stems(self) -> Array:
        """A mask of `tokens`."""


class Vectors(NamedTuple):
    """`values[i]` is the vector of the window's term number `terms[i]`. Other terms have none."""

    terms: Array
    values: Array


class WordVectors:
    """Vectors by their terms' keys, since a window renumbers its terms as it slides."""

    def __init__(self, keys: Array, values: Array, checksum: str | None = None) -> None:
        self.keys, self.values = keys, values
        self.checksum = checksum  # Of the file that they came from.
        self.slots = index_of(keys)

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self.keys)} words, {self.values.shape[-1]} dimensions>"

    def __deepcopy__(self, _: object) -> "WordVectors":
        """They never change, so the clones of an estimator can share them."""
        return self

    @classmethod
    def of_words(cls, words: Sequence[str], values: Array, checksum: str) -> "WordVectors":
        """Give each term the vector of its own spelling, or else of the first word like it."""
        spelt = Terms.of(words).keys
        folded, tokens = spelt.copy(), tokenize(words)
        single = np.diff(tokens.offsets) == 1
        folded[single] = tokens.keys[tokens.offsets[:-1][single]]
        order = np.argsort(folded != spelt, kind="stable")
        winners = order[np.unique(folded[order], return_index=True)[1]]
        spelt[winners] = folded[winners]  # The others keep a spelling that no term has.
        return cls(spelt, values, checksum)

    def of(self, keys: Array, part: int | slice = slice(None)) -> Vectors:
        """Those of the terms that have one. Only this `part` of each row is copied."""
        rows = rows_of(self.slots, keys)
        terms = np.flatnonzero(rows >= 0)
        return Vectors(terms, self.values[rows[terms], part])

    def check(self, checksum: str | None) -> None:
        """Refuse a snapshot whose `origin.vectors` names another file."""
        if checksum not in (None, self.checksum):
            raise SnapshotError(
                f"vectors.file: its SHA-256 is {self.checksum}, "
                f"but the snapshot was learnt with a file whose SHA-256 is {checksum}"
            )
