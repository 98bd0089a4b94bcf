"""What every format decodes into, and what it encodes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from termsieve.connectors.formats.rejection import Rejection

Record = dict[str, Any]
Id = str | int  # As it came. 7 and "7" are one id, so compare `str(id)`.


@dataclass(frozen=True)
class Batch:
    """Records as columns. A rejected or label-only row has an empty text."""

    texts: list[str]
    labels: list[object]  # As typed: text is `str`, a number `int` or `float`, tags a list.
    ids: list[Id | None] | None = None  # None without `fields.id`.
    times: list[float | None] | None = None  # None without `fields.time`.
    others: Any = None  # What passes through: a list of records, or an Arrow table.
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
            if column is None or isinstance(rows, slice):
                return column if column is None else column[rows]
            if isinstance(column, list):
                return [column[row] for row in rows]
            return column.take(rows) if rows else column[:0]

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
        return self.others if isinstance(self.others, list) else self.others.to_pylist()  # type: ignore[no-any-return]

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
