"""Merges partitions by time, so that a fast one cannot push a slow one out of the window."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from termsieve.connectors.kafka.records import Offsets, Partition

Row = TypeVar("Row")

_NEIGHBOURS = 4


def _turns(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """When each record's turn comes: its time, made to rise with the offset.

    The median of its neighbours' times keeps a record from 1970 from pulling those before it
    forward. The minimum of all later times keeps records from 2099 from holding the rest back.
    """
    padded = np.pad(times, _NEIGHBOURS, mode="reflect")
    steady = np.sort(sliding_window_view(padded, 2 * _NEIGHBOURS + 1))[:, _NEIGHBOURS]
    return np.minimum.accumulate(steady[::-1])[::-1]


class _Lane(Generic[Row]):
    """What has been read from one partition and not yet released."""

    def __init__(self) -> None:
        self.offsets = np.empty(0, np.int64)
        self.times = np.empty(0)
        self.turns = np.empty(0)
        self.rows: list[Row] = []
        self.clock = -np.inf  # The turn of the last record released.

    def extend(self, offsets: ArrayLike, times: ArrayLike, rows: Sequence[Row]) -> None:
        self.offsets = np.append(self.offsets, offsets)
        self.times = np.append(self.times, times)
        self.turns = _turns(self.times)
        self.rows += rows

    def frontier(self, allowed: int) -> float:
        """The earliest turn of the records that cannot be released yet, as far as is known."""
        if not self.rows:
            return self.clock
        return float(self.turns[min(int(self.offsets.searchsorted(allowed)), len(self.rows) - 1)])

    def release(self, allowed: int, until: float) -> tuple[NDArray[np.float64], list[Row]]:
        count = min(self.offsets.searchsorted(allowed), self.turns.searchsorted(until, "right"))
        turns, rows = self.turns[:count], self.rows[:count]
        if count:
            self.clock = float(turns[-1])
            self.offsets, self.times = self.offsets[count:], self.times[count:]
            self.turns, self.rows = self.turns[count:], self.rows[count:]
        return turns, rows


class Merge(Generic[Row]):
    def __init__(self) -> None:
        self.out_of_turn = False  # Whether slack has ever let a record go early.
        self._lanes: dict[Partition, _Lane[Row]] = defaultdict(_Lane)

    def add(
        self, partition: Partition, offsets: ArrayLike, times: ArrayLike, rows: Sequence[Row]
    ) -> None:
        if rows:
            self._lanes[partition].extend(offsets, times, rows)

    def held(self, partition: Partition) -> int:
        return len(self._lanes[partition].rows)

    def head(self, partition: Partition) -> int | None:
        """The offset of the first record held."""
        lane = self._lanes[partition]
        return int(lane.offsets[0]) if lane.rows else None

    def drop_before(self, partition: Partition, offset: int) -> None:
        self._lanes[partition].release(offset, np.inf)

    def take(self, allowed: Offsets, awaited: Collection[Partition], slack: float = 0) -> list[Row]:
        """Release records below the allowed offsets, in order of time.

        None is more than `slack` later than what an awaited partition has still to bring. The
        other partitions are idle, and hold nothing up.
        """
        frontiers = (self._lanes[each].frontier(allowed[each]) for each in awaited)
        frontier = min(frontiers, default=np.inf)
        until = frontier + slack if slack < np.inf else np.inf
        parts = [lane.release(allowed[p], until) for p, lane in self._lanes.items() if lane.rows]
        self.out_of_turn |= any(len(turns) and turns[-1] > frontier for turns, _ in parts)
        rows = [row for _, part in parts for row in part]
        if len(parts) < 2:
            return rows
        order = np.argsort(np.concatenate([turns for turns, _ in parts]), kind="stable")
        return [rows[index] for index in order.tolist()]
