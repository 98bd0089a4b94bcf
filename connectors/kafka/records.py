"""Kafka records, held as columns so that the loops do little Python work for each."""

import re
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


class Commit(NamedTuple):
    """What a group has stored for a partition. Exactly-once names its writer there."""

    offset: int | None = None
    writer: str = ""

    def stored(self) -> tuple[int, str]:
        """The offset and metadata. Kafka wants an offset even where only a writer is known."""
        if self.offset is None:
            return 0, f"termsieve:unread:{self.writer}"
        return self.offset, f"termsieve:writer:{self.writer}"

    @classmethod
    def from_stored(cls, offset: int, metadata: str | None) -> "Commit":
        ours = re.match(r"termsieve:(unread|writer):(\w+)", metadata or "")
        unread = offset < 0 or (offset == 0 and ours and ours[1] == "unread")
        return cls(None if unread else offset, ours[2] if ours else "")


Commits = dict[Partition, Commit]  # With an entry for every partition that was asked about.


def offsets_of(commits: Commits) -> Offsets:
    return {partition: offset for partition, (offset, _) in commits.items() if offset is not None}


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
