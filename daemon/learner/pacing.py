"""How far the filters may run ahead of a learner whose window is still filling.

On a cold start the filters emit a small quota, and wait. The learner learns it and publishes what
it can, with new limits that grow with what it has read. Once it has read enough it lifts them.
The filters and the learner both work the limits out here, so each knows what the other waits for.
"""

from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.records import Offsets, Partition

QUOTA = 1000  # Records emitted before a first model, over all partitions.
WARM = 10_000  # Records read after which a model is too good to be worth waiting on.
NO_LIMIT = 2**63 - 1


def quota(partitions: int) -> int:
    return max(QUOTA // partitions, 1)


def limit(latest: Publication | None, partition: Partition, position: int, first: int) -> int:
    """The offset where a filter waits. `first` is the end of the partition's first quota.

    A filter that starts beyond that has nothing to emit first: the learner can read what is
    behind it.
    """
    if latest is None or position < latest.unlearnt_from(partition):
        return first
    return (latest.limits or {}).get(str(partition), NO_LIMIT)


def next_limits(committed: Offsets, read: Offsets, *, with_model: bool) -> dict[str, int]:
    """Triple what has been read; or only double it, if the records would go out unfiltered."""
    growth = 2 if with_model else 1
    return {
        str(partition): offset + max(quota(len(committed)), growth * read[partition])
        for partition, offset in committed.items()
    }
