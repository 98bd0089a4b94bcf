"""Passes what a filter has decoded and tokenized to the learner in the same process.

The learner takes nothing before it is committed, and reads from Kafka whatever is missing here.
That doubles the work, so behind a backlog a filter waits for room, but never for longer than it
has run. Otherwise, when there is no room, it hands nothing over.

The learner goes in order of time, which the filter does not. If the room is taken by partitions
that are ahead, waiting would free none, so the filter turns to those that the learner lacks.
"""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Collection
from typing import NamedTuple

from termsieve.connectors.kafka.records import Partition
from termsieve.daemon.learner.rows import Rows
from termsieve.models.snapshot.snapshot import Snapshot

# As much again is for the rest of a turn, and for partitions that the learner lacks.
MAX_BYTES = 32 * 2**20
MAX_WAIT_SECONDS = 2.0  # At a time. It outlasts a usual refresh.


class Piece(NamedTuple):
    """All that there is to learn from the offsets `start` to `end` of a partition."""

    start: int
    end: int
    rows: Rows | None = None
    sample: tuple[int, int] | None = None  # See `horizon.sample_of`.


class Handover:
    def __init__(self) -> None:
        self.wanted = False  # Whether the pieces of the filter's present turn are accepted.
        self.published: tuple[bytes, Snapshot] | None = None  # By this replica's learner, last.
        self._pieces: dict[Partition, deque[Piece]] = defaultdict(deque)
        self._room = 0
        self._lacking: set[Partition] = set()
        self._ahead: list[Partition] = []
        self._changed = threading.Condition()
        self._allowance, self._since = 0.0, time.monotonic()

    def opened(self, data: bytes) -> Snapshot:
        """A snapshot from the model topic. Our own learner's need not be parsed."""
        own = self.published
        return own[1] if own and own[0] == data else Snapshot.from_bytes(data)

    def reset(self, *, accept: bool) -> None:
        """Drop what is here. Pieces are accepted only while this replica is the learner."""
        with self._changed:
            self._pieces.clear()
            self.published = None
            self._room, self.wanted = MAX_BYTES if accept else 0, accept
            self._changed.notify()

    def begin_turn(self, backlog: Collection[Partition]) -> list[Partition]:
        """Wait for room if the filter has a backlog. Returns what to leave out of this turn."""

        def lacking() -> bool:
            affordable = self._allowance > 0 and self._room > -MAX_BYTES / 2
            return affordable and not self._lacking.isdisjoint(backlog)

        with self._changed:
            began = time.monotonic()
            # Leaving partitions out counts as waiting, since the others may have nothing to give.
            earned = self._since - began if self._ahead else began - self._since
            self._allowance = min(self._allowance + earned, MAX_WAIT_SECONDS)
            # Once a turn has been missed, the learner must read that first.
            seconds = self._allowance if backlog and self.wanted else 0
            self._changed.wait_for(lambda: self._room > 0 or lacking() or not self.wanted, seconds)
            self._since = time.monotonic()
            self._allowance -= self._since - began
            choosing = self._room <= 0 and self.wanted and lacking()
            self.wanted = self._room > 0 or choosing
            self._ahead = [p for p in backlog if self._pieces[p]] if choosing else []
            return self._ahead

    def put(self, partition: Partition, piece: Piece) -> None:
        with self._changed:
            if self.wanted and self._room > -MAX_BYTES:
                self._pieces[partition].append(piece)
                self._room -= _size(piece)
                self._lacking.discard(partition)

    def lack(self, partitions: Collection[Partition]) -> None:
        """The learner has little left of these, and knows that they have more input."""
        with self._changed:
            self._lacking = {partition for partition in partitions if not self._pieces[partition]}
            self._changed.notify()

    def take(self, partition: Partition, offset: int, nbytes: int) -> Piece | None:
        """About so many bytes of the piece that covers this offset. Earlier ones are dropped."""
        with self._changed:
            pieces = self._pieces[partition]
            while pieces and pieces[0].start <= offset:
                piece = pieces.popleft()
                self._room += (size := _size(piece))
                self._changed.notify()
                if (rows := piece.rows) and (count := 1 + len(rows) * nbytes // size) < len(rows):
                    cut = int(rows.offsets[count])
                    pieces.appendleft(piece._replace(start=cut, rows=rows[count:]))
                    self._room -= _size(pieces[0])
                    piece = Piece(piece.start, cut, rows[:count])
                if offset < piece.end:
                    return piece
        return None


def _size(piece: Piece) -> int:
    return 2000 + (piece.rows.nbytes if piece.rows else 0)  # The objects around the data count too.
