"""Kafka records, held as columns so that the loops do little Python work for each."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Header = tuple[str, bytes | None]
# Stands for all of a record's headers when one has a name that is not UTF-8.
UNREADABLE_HEADERS: list[Header] = [("termsieve.unreadable_headers", b"")]


class Partition(NamedTuple):
    topic: str
    number: int

    def __str__(self) -> str:
        return f"{self.topic}:{self.number}"


Offsets = dict[Partition, int]


class Records(NamedTuple):
    """Records to write. A timestamp is in milliseconds; one below 1 stands for the present."""

    keys: Sequence[bytes | None]
    values: Sequence[bytes | None]
    headers: Sequence[list[Header]]
    timestamps: Sequence[int]


class Run(NamedTuple):
    """Consecutive records that were read from one partition."""

    partition: Partition
    offsets: Sequence[int]
    keys: Sequence[bytes | None]
    values: Sequence[bytes | None]
    headers: Sequence[list[Header] | None]
    timestamps: Sequence[int]

    @property
    def end(self) -> int:
        return self.offsets[-1] + 1

    def split(self, offset: int) -> tuple["Run", "Run"]:
        """The records before an offset, and the others. Either part may be empty."""
        cut = bisect_left(self.offsets, offset)
        return self._with(lambda column: column[:cut]), self._with(lambda column: column[cut:])

    def only(self, rows: Sequence[int]) -> "Run":
        return self._with(lambda column: [column[row] for row in rows])

    def _with(self, choose: Callable[[Sequence[Any]], Sequence[Any]]) -> "Run":
        return Run(self.partition, *map(choose, self[1:]))
