"""The thin interface that both client libraries stand behind.

Every call returns within its own timeout or about `TIMEOUT` seconds, and raises only the
exceptions of `failures` and `ConfigError`. After any of them, close the object and make another.
An object belongs to one thread.
"""

import logging
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from typing import NamedTuple, Protocol, TypeVar

from termsieve.connectors.kafka.records import Commits, Offsets, Partition, Records, Run, offsets_of

log = logging.getLogger(__name__)

T = TypeVar("T")

TIMEOUT = 10.0
POLL_RECORDS = 4000
POLL_BYTES = 4 * 2**20
BATCH_BYTES = 900 * 2**10  # Under the default limit, even if compression makes it grow.
METADATA_AGE = 30.0  # How soon added partitions are noticed.

# Told "read" or "write", and for how many seconds a quota has made a broker hold that back.
OnThrottle = Callable[[str, float], None]


class Reading(NamedTuple):
    """How a consumer reads."""

    group: str | None = None
    topics: Sequence[str] = ()  # What the group shares out.
    name: str | None = None  # The client id. Members get partitions in the order of their names.
    # How long a broker may hold an empty fetch. Never less: some give up on tiered storage then.
    wait: float = 0.5
    poll_bytes: int = POLL_BYTES  # A poll stops once its values, unpacked, take this much.
    absence: float | None = None  # How long a member may go without a poll, whatever the settings.


class Admin(Protocol):
    """`configuration`, `create` and `delete_before` raise `Denied` where a service lacks them."""

    def partitions(self, topic: str) -> list[Partition]:
        """A topic's partitions; none if it does not exist. Never creates it."""

    def replicas(self, topic: str) -> int:
        """A topic's replication factor."""

    def configuration(self, topic: str) -> dict[str, str]:
        """A topic's settings, defaults included."""

    def create(self, topic: str, replicas: int, configuration: dict[str, str]) -> None:
        """Create a topic of one partition, unless it exists."""

    def starts(self, partitions: Collection[Partition]) -> Offsets: ...

    def ends(self, partitions: Collection[Partition]) -> Offsets:
        """High watermarks, which count markers and the records of open transactions."""

    def commits(self, group: str, partitions: Collection[Partition]) -> Commits:
        """What a group has committed, without waiting for its open transactions."""

    def committed(self, group: str, partitions: Collection[Partition]) -> Offsets:
        """A group's offsets, for those of the partitions that have one."""
        return offsets_of(self.commits(group, partitions))

    def has_members(self, group: str) -> bool:
        """False, too, where the ACLs hide the group."""

    def delete_before(self, partition: Partition, offset: int) -> None: ...

    def close(self) -> None: ...


class Consumer(Protocol):
    """Reads committed records only, and only where `read_from` has told it to."""

    owned: list[Partition]  # This member's share of the group's topics.
    joining: bool  # Whether it has given up one share and not yet got the next.
    rebalances: int  # Goes up whenever `owned` is set, after which nothing is being read.

    def read_from(self, offsets: Offsets) -> None:
        """Read these partitions and no others. An expired offset means the oldest record."""

    def expired(self) -> dict[Partition, int]:
        """How many offsets the broker deleted before they were read, since the last call."""

    def pause(self, partitions: Collection[Partition]) -> None: ...

    def resume(self, partitions: Collection[Partition]) -> None: ...

    def poll(self, timeout: float) -> list[Run]:
        """Return as soon as there are records, in at most one run for each partition.

        Rebalances happen only in here, and a poll that sees one returns no record.
        """

    def positions(self) -> Offsets:
        """Where reading will go on, past any transaction markers. May omit unread partitions."""

    def commits(self, partitions: Collection[Partition]) -> Commits:
        """What the group has committed, once any transaction that would change it has ended."""

    def commit(self, offsets: Offsets) -> None: ...

    def close(self) -> None:
        """Leave the group, committing nothing."""


class Producer(Protocol):
    """Writes in order and without duplicates, placing keys as Kafka's Java client does."""

    def send(self, topic: str, records: Records, partition: int | None = None) -> None:
        """Queue records. A transactional producer opens a transaction if it has none."""

    def flush(self, timeout: float) -> bool:
        """Whether everything sent has been acknowledged. Raises if any of it has failed."""

    def append(self, partition: Partition, key: bytes, value: bytes) -> int:
        """Write one record, outside any transaction, wait for it, and return its offset."""

    def commit(self, consumer: Consumer, commits: Commits) -> None:
        """Commit the open transaction together with the consumer's offsets."""

    def close(self) -> None:
        """Drop whatever is still queued."""


class Client(Protocol):
    def admin(self) -> Admin:
        """Connect, or say why that is impossible."""

    def consumer(self, reading: Reading) -> Consumer: ...

    def producer(
        self, largest: int, smallest: int, transactional_id: str | None = None
    ) -> Producer:
        """A producer for topics whose size limits lie between the two given.

        With a transactional id it returns once that id's earlier holder has been fenced, and
        that holder's last transaction has been settled.
        """


def jumped(partition: Partition, position: int, start: int) -> int:
    """How many offsets a consumer loses in going to the start from a position that is not there."""
    if position > start:
        log.warning(
            "%s has no offset %d any more, so it is read from %d", partition, position, start
        )
    return max(start - position, 0)


def within(call: Callable[[], T], seconds: float = TIMEOUT) -> T:
    """Limit a library call that has no timeout: raise `TimeoutError`, and leave it running."""
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    # Not a pool's thread, which would hold up the process's exit.
    threading.Thread(target=attempt, name="kafka-call", daemon=True).start()
    return outcome.result(seconds)
