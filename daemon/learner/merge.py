"""Merges partitions by time, so that a fast one cannot push a slow one out of the window."""

import time
from collections import defaultdict
from collections.abc import Collection

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.daemon.learner.rows import Rows
from termsieve.models.jit import Array

_NEIGHBOURS = 4
_TAKE_BYTES = 8 * 2**20  # Putting records in order makes several copies of them.


def _turns(times: Array) -> Array:
    """When each record's turn comes: its time, made to rise with the offset.

    The median of its neighbours' times keeps a record from 1970 from pulling those before it
    forward. The minimum of all later times keeps records from 2099 from holding the rest back.
    """
    padded = np.pad(times, _NEIGHBOURS, mode="reflect")
    steady = np.sort(sliding_window_view(padded, 2 * _NEIGHBOURS + 1))[:, _NEIGHBOURS]
    return np.minimum.accumulate(steady[::-1])[::-1]


class Lane:
    """What has been read from one partition and not yet released."""

    def __init__(self) -> None:
        self.parts: list[Rows] = []
        self.offsets = np.empty(0, np.int64)
        self.turns = np.empty(0)
        self.nbytes = 0
        self._times = np.empty(0)
        self._clock = -np.inf  # The turn of the last record released.

    def __len__(self) -> int:
        return len(self.offsets)

    def extend(self, rows: Rows) -> None:
        self.parts.append(rows)
        self.nbytes += rows.nbytes
        self.offsets = np.append(self.offsets, rows.offsets)
        # No record's turn is later than the present, which is also where undated ones go.
        self._times = np.append(self._times, np.fmin(rows.table["time"], time.time()))
        self.turns = _turns(self._times)

    def before(self, offset: int) -> int:
        """How many of the records lie before an offset."""
        return int(self.offsets.searchsorted(offset))

    def frontier(self, allowed: int) -> float:
        """The earliest turn of the records that cannot be released yet, as far as is known."""
        return self.turns[min(self.before(allowed), len(self) - 1)] if self else self._clock

    def release(self, count: int) -> list[Rows]:
        """Take the first records out."""
        if count:
            self._clock = self.turns[count - 1]
        self.offsets, self.turns = self.offsets[count:], self.turns[count:]
        self._times, released = self._times[count:], []
        while count:
            if count < len(part := self.parts.pop(0)):
                self.parts.insert(0, part[count:])
                part = part[:count]
            released.append(part)
            count -= len(part)
        self.nbytes = sum(part.nbytes for part in self.parts)
        return released


class Merge:
    def __init__(self) -> None:
        self.lanes: dict[Partition, Lane] = defaultdict(Lane)

    def take(self, allowed: Offsets, awaited: Collection[Partition], most: int) -> Rows | None:
        """Release at most so many records below the allowed offsets, in order of time.

        None is later than what an awaited partition has still to bring. The other partitions are
        idle, and hold nothing up.
        """
        until = min((self.lanes[each].frontier(allowed[each]) for each in awaited), default=np.inf)
        # A partition that is newer than `allowed` has nothing to release.
        ready = {
            lane: lane.turns[: min(lane.before(allowed.get(p, 0)), most)]
            for p, lane in self.lanes.items()
            if lane and lane.turns[0] <= until
        }
        turns = np.concatenate([[], *ready.values()])
        order = np.argsort(turns, kind="stable")[: min(most, int((turns <= until).sum()))]
        if not len(order):
            return None
        owners = np.repeat(np.arange(len(ready)), list(map(len, ready.values())))
        sizes = np.array([lane.nbytes / len(lane) for lane in ready])[owners[order]]
        order = order[: 1 + sizes.cumsum().searchsorted(_TAKE_BYTES)]
        counts = np.bincount(owners[order], minlength=len(ready)).tolist()
        parts = [part for lane, n in zip(ready, counts, strict=True) for part in lane.release(n)]
        return Rows.joined(parts, np.sort(order).searchsorted(order))
