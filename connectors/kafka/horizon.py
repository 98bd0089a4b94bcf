"""What the last publication proves: whose model topic it is, and how far the group had come."""

import zlib
from collections.abc import Collection

from termsieve.connectors.kafka.client import Admin, Client
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.ranges import read_between
from termsieve.connectors.kafka.records import Offsets, Partition, Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.errors import ConfigError


def is_ours(publication: Publication, settings: KafkaSettings) -> bool:
    """Whether this group's learner wrote it. Release 0.1 named no group: assume the default."""
    return (publication.group or f"termsieve.{settings.output}") == settings.group_id


def refuse_sharing(admin: Admin, settings: KafkaSettings, latest: Publication | None) -> None:
    """Raise if the model topic serves another pipeline, whose model would filter our records."""
    if latest is None:
        return
    theirs, ours = {name.rpartition(":")[0] for name in latest.horizon}, set(settings.input)
    topic, group = settings.model_topic, latest.group
    advice = "give each pipeline its own kafka.group and kafka.models"
    if not (theirs <= ours or ours <= theirs):
        raise ConfigError(
            f"topic {topic!r} holds the models of a pipeline that reads {', '.join(sorted(theirs))}"
            f": {advice}. To move a pipeline to another input, run it with both inputs first"
        )
    # A new group for the same output takes over once the old one has stopped.
    if group and group != settings.group_id:
        if latest.output != settings.output:
            raise ConfigError(f"topic {topic!r} holds the models of group {group!r}: {advice}")
        if admin.has_members(group):
            raise ConfigError(f"topic {topic!r} is in use by group {group!r}: stop it, or {advice}")


def proven(
    client: Client,
    admin: Admin,
    settings: KafkaSettings,
    latest: Publication | None,
    partitions: Collection[Partition],
) -> Offsets:
    """What the group had committed in these partitions, for which Kafka now has no offset."""
    if latest is None or not is_ours(latest, settings):
        return {}
    offsets = {p: offset for p in partitions if (offset := latest.unlearnt_from(p))}
    # Kafka also drops the offsets of a deleted topic, and a new one of that name is all unread.
    new = made_again(client, admin, latest, offsets)
    return {p: at for p, at in offsets.items() if p not in new}


def sample_of(run: Run) -> tuple[int, int]:
    """The offset and a checksum of a run's last record."""
    return run.offsets[-1], zlib.crc32(run.values[-1] or b"", run.timestamps[-1] % 2**32)


def made_again(
    client: Client, admin: Admin, latest: Publication, partitions: Collection[Partition]
) -> set[Partition]:
    """Those of the partitions whose topic is not the one that the publication knew."""
    if not partitions:
        return set()
    starts, ends = admin.starts(partitions), admin.ends(partitions)
    samples = {p: latest.samples[str(p)] for p in partitions if str(p) in latest.samples}
    new = {p.topic for p in partitions if ends[p] < latest.unlearnt_from(p)}
    new |= {p.topic for p, (offset, _) in samples.items() if ends[p] <= offset}
    kept = {p: at for p, (at, _) in samples.items() if starts[p] <= at and p.topic not in new}
    for run in read_between(client, kept, {p: offset + 1 for p, offset in kept.items()}):
        if sample_of(run) != samples[run.partition]:
            new.add(run.partition.topic)
    return {partition for partition in partitions if partition.topic in new}
