"""Passes what a filter has decoded and tokenized to the learner in the same process.

The learner takes nothing before it is committed, and reads from Kafka whatever is missing here.
That doubles the work, so behind a backlog a filter waits for room, but never for longer than it
has run. Otherwise, when there is no room, it hands nothing over.
"""

import threading
import time
from collections import defaultdict, deque
from typing import NamedTuple

from termsieve.connectors.kafka.records import Partition
from termsieve.daemon.learner.rows import Rows

MAX_BYTES = 32 * 2**20  # And the turn that fills it.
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
        self._pieces: dict[Partition, deque[Piece]] = defaultdict(deque)
        self._room = 0
        self._changed = threading.Condition()
        self._allowance, self._since = 0.0, time.monotonic()

    def reset(self, *, accept: bool) -> None:
        """Drop what is here. Pieces are accepted only while this replica is the learner."""
        with self._changed:
            self._pieces.clear()
            self._room, self.wanted = MAX_BYTES if accept else 0, accept
            self._changed.notify()

    def begin_turn(self, *, may_wait: bool) -> None:
        """A wait is of no use once a turn has been left out: the learner must read that first."""
        with self._changed:
            began = time.monotonic()
            self._allowance = min(self._allowance + began - self._since, MAX_WAIT_SECONDS)
            seconds = self._allowance if may_wait and self.wanted else 0
            self._changed.wait_for(lambda: self._room > 0 or not self.wanted, seconds)
            self.wanted, self._since = self._room > 0, time.monotonic()
            self._allowance -= self._since - began

    def put(self, partition: Partition, piece: Piece) -> None:
        with self._changed:
            if self.wanted:
                self._pieces[partition].append(piece)
                self._room -= _size(piece)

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
