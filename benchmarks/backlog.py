"""A corpus waits in a four-partition topic, keyed by label, for a daemon on default settings.

    python -m benchmarks.backlog imdb.jsonl

Run once with one replica, and once with two replicas and three SIGKILLs.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.kafka_corpus import corpus_records
from benchmarks.measure import resident_mb
from tests.support.broker import Cluster
from tests.support.kafka_audit import Audit, audit
from tests.support.kafka_pipeline import CLIENTS, Pipeline
from tests.support.kafka_topics import Record, Topics

FILTERED_SHARE = 0.95
TAKEOVER_SECONDS = 30
KILL_EVERY = 0.12  # Of the backlog.


@dataclass
class Calm:
    audit: Audit
    counted_in: float
    counted_out: float
    resident_mb: float

    @property
    def passed(self) -> bool:
        agrees = self.counted_in == self.counted_out == self.audit.records
        sound = self.audit.sound(exactly_once=True)
        return sound and agrees and self.audit.filtered_share >= FILTERED_SHARE


@dataclass
class Stormy:
    audit: Audit
    waiting_at_kills: list[int]
    takeover_seconds: float

    @property
    def passed(self) -> bool:
        prompt = self.takeover_seconds <= TAKEOVER_SECONDS
        whole = self.audit.sound() and self.audit.filtered_share >= FILTERED_SHARE
        return whole and prompt and all(self.waiting_at_kills)


def calm(pipeline: Pipeline, records: list[Record]) -> Calm:
    pipeline.send(records)
    replica = pipeline.start()
    pipeline.drain(timeout=600)
    pipeline.counted(replica, len(records))
    counted = replica.metric("records_in_total"), replica.metric("records_out_total")
    return Calm(audit(pipeline), *counted, round(resident_mb(replica.process.pid)))


def stormy(pipeline: Pipeline, records: list[Record]) -> Stormy:
    """Kill the learner, then twice the replica that has emitted most, and replace each victim."""
    pipeline.send(records)
    pipeline.start()
    pipeline.start()
    waiting = []

    def written() -> int:
        return sum(pipeline.topics.ends(pipeline.output))

    for kill in range(3):
        mark = written() + KILL_EVERY * len(records)
        pipeline.wait(
            lambda mark=mark: written() >= mark or sum(pipeline.committed()) == len(records),
            "the output to grow",
        )
        busiest = max(pipeline.running, key=lambda each: each.metric("records_out_total") or 0)
        (busiest if kill else pipeline.learner()).kill()
        waiting.append(len(records) - sum(pipeline.committed()))
        pipeline.start()
    pipeline.drain(timeout=600)
    return Stormy(audit(pipeline), waiting, takeover_seconds(pipeline, records[0]))


def takeover_seconds(pipeline: Pipeline, probe: Record) -> float:
    """Kill the learner of two replicas, and time until every partition has flowed again."""
    pipeline.settle(2)
    partitions = pipeline.topics.partitions(pipeline.input)
    pipeline.learner().kill()
    killed = time.monotonic()
    pipeline.send(probe._replace(partition=partition.id) for partition in partitions)
    pipeline.drain()
    return round(time.monotonic() - killed, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with id, label and text")
    parser.add_argument("--client", choices=CLIENTS, action="append")
    arguments = parser.parse_args()
    records = corpus_records(arguments.corpus)
    passed = True
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        topics = Topics(cluster.address)
        for client in arguments.client or CLIENTS:
            for scenario in (calm, stormy):
                with Pipeline(topics, Path(folder), {"kafka.client": client}, 4) as pipeline:
                    result = scenario(pipeline, records)
                print(client, "passed" if result.passed else "FAILED", result, flush=True)
                passed &= result.passed
    sys.exit(not passed)


if __name__ == "__main__":
    main()
