"""Open the snapshots on a model topic, and hold them against the records that they name."""

from collections import Counter

from termsieve.connectors.kafka.publication import Assembler
from termsieve.models.snapshot.snapshot import Snapshot
from tests.support.kafka_records import body

KEEP_ALL = {"kafka.keep_models": 1000}


def published(pipeline):
    """The snapshots that a filter would accept, oldest first."""
    assembler = Assembler()
    records = pipeline.topics.scan(pipeline.models)
    found = (assembler.add(each.offset, each.key, each.value) for each in records)
    return [Snapshot.from_bytes(each.snapshot) for each in found if each and each.snapshot]


def reach(snapshot):
    """How many input records lie before the end of its window."""
    return sum(end for _, end in snapshot.bounds.values())


def assert_recounts(snapshot, documents):
    """`documents` maps source positions to generated records, whose words split on spaces."""
    held = [f"{source}:{offset}" for source, span in snapshot.spans.items() for offset in span.held]
    assert len(set(held)) == len(held) == snapshot.origin.documents
    window = [documents[position] for position in held]
    assert snapshot.origin.classes == Counter(document["label"] for document in window)
    recount = Counter(word for document in window for word in set(document["text"].split()))
    counts = dict(zip(snapshot.terms.tolist(), snapshot.rows["documents"].tolist(), strict=True))
    assert counts == {word: count for word, count in recount.items() if count > 1}


def assert_emitted_before_learnt(pipeline):
    """No output may have been filtered by a model that had learnt its input."""
    outputs = pipeline.topics.read(pipeline.output)  # First, since the daemon may still be running.
    snapshots = {}
    for snapshot in published(pipeline):
        snapshots.setdefault(snapshot.version, []).append(snapshot)
    for output in outputs:
        if (version := body(output)["termsieve_model"]) != "warming":
            source, _, offset = output.source.rpartition(":")
            ends = [each.bounds.get(source, (0, 0))[1] for each in snapshots[version]]
            assert min(ends) <= int(offset), f"{version} had learnt {output.source}"
