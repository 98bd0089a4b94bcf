"""The thin interface that both client libraries stand behind.

Every call returns within its own timeout or about `TIMEOUT` seconds, and raises only the
exceptions of `failures` and `ConfigError`. After any of them, close the object and make another.
An object belongs to one thread.
"""

import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from typing import NamedTuple, Protocol, TypeVar

from termsieve.connectors.kafka.records import Offsets, Partition, Records, Run
from termsieve.connectors.kafka.settings import KafkaSettings

T = TypeVar("T")

TIMEOUT = 10.0
POLL_RECORDS = 4000
FETCH_BYTES = 8 * 2**20
BATCH_BYTES = 512 * 2**10
METADATA_AGE = 30.0  # How soon added partitions are noticed.


class Reading(NamedTuple):
    """How a consumer reads."""

    group: str | None = None
    topics: Sequence[str] = ()  # What the group shares out.
    name: str | None = None  # The client id. Members get partitions in the order of their names.
    wait: float = 0.5  # How long a broker may hold an empty fetch.
    partition_bytes: int = 2**20
    absence: float | None = None  # How long a member may go without a poll, whatever the settings.


class Admin(Protocol):
    def partitions(self, topic: str) -> list[Partition]:
        """A topic's partitions; none if it does not exist. Never creates it."""

    def replicas(self, topic: str) -> int:
        """A topic's replication factor."""

    def configuration(self, topic: str) -> dict[str, str]:
        """A topic's settings, defaults included; none where the ACLs hide them."""

    def create(self, topic: str, replicas: int, configuration: dict[str, str]) -> None:
        """Create a topic of one partition, unless it exists."""

    def starts(self, partitions: Collection[Partition]) -> Offsets: ...

    def ends(self, partitions: Collection[Partition]) -> Offsets:
        """High watermarks, which count markers and the records of open transactions."""

    def committed(self, group: str, partitions: Collection[Partition]) -> Offsets:
        """A group's offsets, for those of the partitions that have one."""

    def delete_before(self, partition: Partition, offset: int) -> None: ...

    def close(self) -> None: ...


class Consumer(Protocol):
    """Reads committed records only, and only where `read_from` has told it to."""

    owned: list[Partition]  # This member's share of the group's topics.
    joining: bool  # Whether it has given up one share and not yet got the next.
    rebalances: int  # Goes up whenever `owned` is set, after which nothing is being read.

    def read_from(self, offsets: Offsets) -> None:
        """Read these partitions and no others. An expired offset means the oldest record."""

    def pause(self, partitions: Collection[Partition]) -> None: ...

    def resume(self, partitions: Collection[Partition]) -> None: ...

    def poll(self, timeout: float) -> list[Run]:
        """Return as soon as there are records, in at most one run for each partition.

        Rebalances happen only in here, and a poll that sees one returns no record.
        """

    def positions(self) -> Offsets:
        """Where reading will go on, past any transaction markers. May omit unread partitions."""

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

    def commit(self, consumer: Consumer, offsets: Offsets) -> None:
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


def client_for(settings: KafkaSettings) -> Client:
    from termsieve.connectors.kafka import connect

    return connect.client_for(settings)
