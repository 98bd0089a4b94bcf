"""Holds the records that a filter has fetched and may not emit yet.

Seeking back to them would fetch them twice, and a quota counts every fetch.
"""

import sys

from termsieve.connectors.kafka.client import Consumer
from termsieve.connectors.kafka.records import Offsets, Partition, Run

MAX_BYTES = 64 * 2**20  # Beyond this they are fetched again after all.


class Deferred:
    """A partition is paused for as long as records of it are here."""

    def __init__(self, consumer: Consumer, room: int = MAX_BYTES) -> None:
        self._consumer, self._room = consumer, room
        self._runs: dict[Partition, Run] = {}
        self._dropped: set[Partition] = set()

    def __contains__(self, partition: Partition) -> bool:
        return partition in self._runs or partition in self._dropped

    def __bool__(self) -> bool:
        return bool(self._runs or self._dropped)

    def share_out(
        self, fetched: list[Run], limits: Offsets, most: int
    ) -> tuple[list[Run], Offsets]:
        """The runs to emit now, and the offset that each partition has then reached.

        No run goes past its partition's limit, or has more than `most` records.
        """
        paused, now, ends = set(self._runs), [], {}
        runs, self._runs = [*self._runs.values(), *fetched], {}
        for run in runs:
            limit = limits.get(run.partition, sys.maxsize)
            if len(run.offsets) > most:
                limit = min(limit, run.offsets[most])
            ends[run.partition] = run.end
            if run.end <= limit:
                now.append(run)
                continue
            head, rest = run.split(limit)
            self._runs[run.partition], ends[run.partition] = rest, rest.offsets[0]
            if head.offsets:
                now.append(head)
        if added := self._runs.keys() - paused:
            self._consumer.pause(added)
            while sum(map(value_bytes, self._runs.values())) > self._room:
                self._dropped.add(self._runs.popitem()[0])
        if emptied := paused - self._runs.keys() - self._dropped:
            self._consumer.resume(emptied)
        return now, ends

    def fetch_again(self, positions: Offsets, limits: Offsets) -> None:
        """Go back to the positions, if there was no room for records that may now be emitted."""
        if any(positions[p] < limits.get(p, sys.maxsize) for p in self._dropped):
            self._consumer.read_from(positions)
            self._runs, self._dropped = {}, set()


def value_bytes(run: Run) -> int:
    return sum(map(len, filter(None, run.values)))
