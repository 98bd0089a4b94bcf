"""The format of the model topic, and the rule that fences a deposed learner.

A learner begins by writing a claim, whose offset is its term. It then writes publications, each
cut into chunks that carry the term. Readers ignore a chunk from before the latest claim's term,
so a learner that wakes after losing its place cannot undo its successor's work.
"""

import hashlib
import re

import msgspec

from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.errors import SnapshotError

QUOTA = 1000  # Records that filters emit before a first model, over all partitions.
CLAIM = b"claim"
_CHUNK_KEY = re.compile(rb"(\d{1,19}):([0-9a-f]{16}):(\d{1,9})/(\d{1,9})")


class Index(msgspec.Struct, frozen=True):
    """Where the publications that matter begin, so that a reader need not read them all."""

    snapshots: tuple[tuple[int, float], ...] = ()  # Offsets and times, the oldest first.
    held: int | None = None  # The offset of the last publication that has `held`.


class Publication(msgspec.Struct, frozen=True):
    """What the learner tells the filters and its successor. Partitions are spelt `topic:number`."""

    # What the filters had committed. No input from here on has been learnt, by any route.
    horizon: dict[str, int]
    snapshot: bytes | None = None
    made: float | None = None  # Seconds since the epoch.
    cold: bool = False  # Whether filters should stop after their quota and wait for a model.
    held: bytes | None = None  # The records that a successor must read again.
    warming_rule: dict[str, bool | float] | None = None  # How to weigh terms until a first model.
    group: str | None = None
    output: str | None = None
    # The offset and checksum of a record in each partition. A topic that is made again lacks it.
    samples: dict[str, tuple[int, int]] = {}
    # Where the writer expected this to begin. If it does, no claim has come in between.
    offset: int | None = None
    index: Index = Index()  # Of what came before.
    # Digests of the ids whose labels the snapshot has seen: eight bytes each, ascending.
    labelled: bytes | None = None

    def unlearnt_from(self, partition: Partition) -> int:
        return self.horizon.get(str(partition), 0)


def quota_ends(starts: Offsets, all_partitions: int) -> Offsets:
    """Where filters wait on a cold start. One that begins beyond this waits at once."""
    return {p: start + max(QUOTA // all_partitions, 1) for p, start in starts.items()}


def chunks(publication: Publication, term: int, size: int) -> list[tuple[bytes, bytes]]:
    """The keys and values that carry a publication, with values of at most `size` bytes."""
    payload = msgspec.msgpack.encode(publication)
    starts, digest = range(0, len(payload), size), _digest(payload)
    return [
        (b"%d:%s:%d/%d" % (term, digest, index, len(starts)), payload[start : start + size])
        for index, start in enumerate(starts)
    ]


class Assembler:
    """Turns the topic's records, in order, back into whole publications."""

    def __init__(self) -> None:
        self.term = -1
        self.first_offset = -1  # Of the publication that is being put together, or was last.
        self._digest = b""
        self._parts: list[bytes] = []

    def add(self, offset: int, key: bytes | None, value: bytes | None) -> Publication | None:
        """The publication that this record completes. Raises `SnapshotError` for a damaged one."""
        if key == CLAIM:
            self.term, self._parts = offset, []
            return None
        match = _CHUNK_KEY.fullmatch(key or b"")
        if not match or value is None:
            raise SnapshotError("it was not written by a learner")
        term, digest, index, count = int(match[1]), match[2], int(match[3]), int(match[4])
        if term < self.term:
            return None
        self.term = term
        if index == 0:
            self.first_offset, self._digest, self._parts = offset, digest, []
        if (digest, index) != (self._digest, len(self._parts)):
            return None  # Its beginning has been deleted, or never arrived.
        self._parts.append(value)
        if len(self._parts) < count:
            return None
        payload, self._parts = b"".join(self._parts), []
        return _decode(payload, digest)


def _decode(payload: bytes, digest: bytes) -> Publication:
    if _digest(payload) != digest:
        raise SnapshotError("its checksum is wrong")
    try:
        return msgspec.msgpack.decode(payload, type=Publication)
    except msgspec.DecodeError as error:
        raise SnapshotError("its format is not one that this release reads") from error


def _digest(payload: bytes) -> bytes:
    return hashlib.sha256(payload).hexdigest()[:16].encode()
