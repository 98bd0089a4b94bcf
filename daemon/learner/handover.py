"""Passes what a filter has decoded and tokenized to the learner in the same process.

The learner takes nothing before it is committed, and reads from Kafka whatever is missing here.
So the filter never waits: when there is no room, it hands nothing over.
"""

import threading
from collections import defaultdict, deque
from typing import NamedTuple

from termsieve.connectors.kafka.records import Partition
from termsieve.daemon.learner.rows import Rows

MAX_BYTES = 48 * 2**20


class Piece(NamedTuple):
    """All that there is to learn from the offsets `start` to `end` of a partition."""

    start: int
    end: int
    rows: Rows | None = None
    sample: tuple[int, int] | None = None  # See `horizon.sample_of`.


class Handover:
    def __init__(self) -> None:
        self._pieces: dict[Partition, deque[Piece]] = defaultdict(deque)
        self._room = 0
        self._lock = threading.Lock()

    @property
    def wanted(self) -> bool:
        return self._room > 0

    def reset(self, *, accept: bool) -> None:
        """Drop what is here. Pieces are accepted only while this replica is the learner."""
        with self._lock:
            self._pieces.clear()
            self._room = MAX_BYTES if accept else 0

    def put(self, partition: Partition, piece: Piece) -> None:
        with self._lock:
            if self.wanted:
                self._pieces[partition].append(piece)
                self._room -= _size(piece)

    def take(self, partition: Partition, offset: int, nbytes: int) -> Piece | None:
        """About so many bytes of the piece that covers this offset. Earlier ones are dropped."""
        with self._lock:
            pieces = self._pieces[partition]
            while pieces and pieces[0].start <= offset:
                piece = pieces.popleft()
                self._room += (size := _size(piece))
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
