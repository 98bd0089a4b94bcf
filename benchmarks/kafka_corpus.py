"""A JSON Lines corpus as Kafka records."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from tests.support.kafka_topics import Record


def corpus_records(corpus: Path) -> list[Record]:
    """Each line as it is, keyed by its label."""
    with corpus.open("rb") as lines:
        return [Record(line.rstrip(), str(json.loads(line)["label"]).encode()) for line in lines]


def spread(records: list[Record], count: int, keys: int = 1000) -> Iterator[Record]:
    """`count` records, repeating the corpus if need be, under keys that fill every partition."""
    for number, record in zip(range(count), itertools.cycle(records)):
        yield record._replace(key=b"%d" % (number % keys))
