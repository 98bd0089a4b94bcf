"""Reads given ranges of offsets once, outside any group."""

import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress

from termsieve.connectors.kafka.client import TIMEOUT, Admin, Client, Reading
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.records import Offsets, Partition, Run

STALL_SECONDS = 3 * TIMEOUT  # Under a quota, a broker may mute a connection for over TIMEOUT.


def read_between(client: Client, starts: Offsets, ends: Offsets) -> Iterator[Run]:
    """The records from `starts` up to `ends`. Raises `Unavailable` if they stop coming."""
    unread = {partition: at for partition, at in starts.items() if at < ends[partition]}
    if not unread:
        return
    with closing(client.consumer(Reading(poll_bytes=2**20))) as consumer:
        consumer.read_from(unread)
        deadline = time.monotonic() + STALL_SECONDS
        while unread:
            for run in consumer.poll(0.2):
                if (wanted := run.split(ends[run.partition])[0]).offsets:
                    yield wanted
            positions = {p: at for p, at in consumer.positions().items() if p in unread}
            if any(at > unread[partition] for partition, at in positions.items()):
                deadline = time.monotonic() + STALL_SECONDS
            elif time.monotonic() > deadline:
                raise Unavailable(f"cannot read {min(unread)} to its end")
            finished = [partition for partition, at in positions.items() if at >= ends[partition]]
            consumer.pause(finished)
            unread = {p: at for p, at in (unread | positions).items() if p not in finished}


def newest_records(
    client: Client, admin: Admin, partitions: Collection[Partition], count: int
) -> list[Run]:
    """About so many records from the ends of the partitions."""
    starts, ends = admin.starts(partitions), admin.ends(partitions)
    ends = {partition: end for partition, end in ends.items() if end > starts[partition]}
    share, runs = max(count // max(len(ends), 1), 5), list[Run]()
    with suppress(Unavailable):  # An open transaction hides the end.
        runs += read_between(client, {p: max(starts[p], e - share) for p, e in ends.items()}, ends)
    return runs
