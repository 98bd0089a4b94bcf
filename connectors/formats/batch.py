"""What every format decodes into, and what it encodes from."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import setitem
from typing import Any, NamedTuple

from termsieve.connectors.formats.rejection import Rejection

Record = dict[str, Any]
MAX_ID_LENGTH = 1000
Id = str | int  # As it came. 7 and "7" are one id, so compare `str(id)`.


class Columns(ABC):
    """Records that a format keeps in columns of its own. Iterating gives them as dicts."""

    names: Collection[str]

    @abstractmethod
    def column(self, path: str, remove: bool) -> list[Any]:
        """What each record holds at a dotted path, or `MISSING`."""

    def supplied(self, fields: dict[str, str | None]) -> "Columns | list[Record]":
        """The records, each with these fields unless it has its own."""
        return [fields | record for record in self]

    def extended(self, columns: dict[str, Iterable[Any]]) -> list[Any]:
        """The records with more fields, in any form that msgspec encodes."""
        return extended(list(self), columns)

    @abstractmethod
    def __getitem__(self, rows: slice | Sequence[int]) -> "Columns": ...

    @abstractmethod
    def __iter__(self) -> Iterator[Record]: ...

    @abstractmethod
    def __len__(self) -> int: ...


def extended(records: list[Record], columns: dict[str, Iterable[Any]]) -> list[Record]:
    """In place, since copies would cost as much as encoding them."""
    for name, values in columns.items():
        deque(map(setitem, records, repeat(name), values), 0)
    return records


@dataclass(frozen=True)
class Batch:
    """Records as columns. A rejected or label-only row has an empty text."""

    texts: list[str]
    labels: list[object]  # As typed: text is `str`, a number `int` or `float`, tags a list.
    ids: list[Id | None] | None = None  # None without `fields.id`.
    times: list[float | None] | None = None  # None without `fields.time`.
    others: Any = None  # What passes through: a list of records, or `Columns`.
    rejections: dict[int, Rejection] = field(default_factory=dict)
    label_only: set[int] = field(default_factory=set)  # These label another row, by its id.

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def of_examples(cls, ids: Sequence[Id | None], labels: Sequence[object]) -> "Batch":
        """Rows that are encoded as training examples."""
        others = [{"id": id_, "label": label} for id_, label in zip(ids, labels, strict=True)]
        return cls([""] * len(others), list(labels), list(ids), others=others)

    def take(self, rows: slice | Sequence[int]) -> "Batch":
        def part(column: Any) -> Any:
            if isinstance(column, list) and not isinstance(rows, slice):
                return [column[row] for row in rows]
            return None if column is None else column[rows]

        marked = self.rejections or self.label_only
        old = (range(len(self))[rows] if isinstance(rows, slice) else rows) if marked else ()
        return Batch(
            part(self.texts),
            part(self.labels),
            part(self.ids),
            part(self.times),
            part(self.others),
            {new: self.rejections[row] for new, row in enumerate(old) if row in self.rejections},
            {new for new, row in enumerate(old) if row in self.label_only},
        )

    def accepted(self) -> "Batch":
        return self._without(self.rejections.keys())

    def documents(self) -> "Batch":
        """The rows that get an output record."""
        return self._without(self.rejections.keys() | self.label_only)

    def records(self) -> list[Record]:
        """The fields that pass through, a record for each row."""
        return list(self.others)

    def _without(self, rows: Any) -> "Batch":
        return self.take([row for row in range(len(self)) if row not in rows]) if rows else self


class Rendered(NamedTuple):
    """The kernel's results as text: for each row a JSON value, or the features of a VW line."""

    version: str
    values: Sequence[bytes]
    vectors: Sequence[bytes] | None = None  # JSON arrays, with `emit: vector`.


class Arrays(NamedTuple):
    """The kernel's results as numpy arrays, for a columnar format.

    Term j is `text[ends[j]:ends[j+1]]`, and row r has the terms `offsets[r]` to `offsets[r+1]`.
    """

    version: str
    text: Any
    ends: Any
    values: Any  # One for each term, if features are emitted.
    offsets: Any
    vectors: Any = None  # A matrix, with `emit: vector`.
