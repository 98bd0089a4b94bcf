"""Half an hour of drifting text, bad records and kills. Nothing may be lost, and nothing grow.

    python -m benchmarks.soak imdb.jsonl newsgroups.jsonl reuters.jsonl

Each of six periods passes through every corpus, so that periods compare like with like. Of two
replicas, one is killed twice a period, first as the learner. The other lives throughout and is
watched. Latency is the time between the broker's appending of an input and of its output.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.kafka_corpus import corpus_records
from benchmarks.kafka_latency import delays, stamp_on_append
from benchmarks.measure import family, resident_mb
from tests.support.broker import Cluster
from tests.support.kafka_audit import audit
from tests.support.kafka_feed import feeding
from tests.support.kafka_pipeline import CLIENTS, Pipeline, Replica
from tests.support.kafka_records import spoil
from tests.support.kafka_topics import Record, Topics

PERIODS = 6
KILLS_PER_PERIOD = 2


class Usage(NamedTuple):
    resident_mb: float
    threads: float
    descriptors: float
    learner: float  # 1 or 0.


class Period(NamedTuple):
    usage: Usage  # Medians, since a refresh or a rebalance briefly takes more of each.
    peak_mb: float
    median_ms: float
    p99_ms: float


def drifting(corpora: list[Path], stretch: int) -> Iterator[Record]:
    """`stretch` records from each corpus in turn, for ever."""
    sources = [itertools.cycle(corpus_records(corpus)) for corpus in corpora]
    records = (r for source in itertools.cycle(sources) for r in itertools.islice(source, stretch))
    return (record._replace(key=b"%d" % (n % 100)) for n, record in enumerate(records))


def usage(replica: Replica) -> Usage | None:
    try:
        processes = family(replica.process.pid)
        return Usage(
            resident_mb(replica.process.pid),
            sum(process.num_threads() for process in processes),
            sum(process.num_fds() for process in processes),
            replica.metric("learner") or 0,
        )
    except psutil.NoSuchProcess:  # A child ended while it was being counted.
        return None


def soak(pipeline: Pipeline, corpora: list[Path], seconds: float, rate: int) -> list[Period]:
    period = seconds / PERIODS
    records = spoil(drifting(corpora, int(period * rate / len(corpora))), 0.01)
    stamp_on_append(pipeline)
    victim = pipeline.start()
    pipeline.learner()
    watched = pipeline.start()
    pipeline.settle(2)
    samples: list[list[Usage]] = [[] for _ in range(PERIODS)]
    kills = 0
    with feeding(pipeline.topics, pipeline.input, records, rate, tick=0.1):
        started = time.time()
        while (elapsed := time.time() - started) < seconds:
            if crashed := [replica.log for replica in pipeline.replicas if replica.crashed]:
                raise RuntimeError(f"a replica died:\n{crashed[0][-4000:]}")
            if elapsed > (kills + 0.5) * period / KILLS_PER_PERIOD:
                victim.kill()
                if not kills:
                    pipeline.learner()  # The watched replica takes over, with no rival.
                victim, kills = pipeline.start(), kills + 1
            if sample := usage(watched):
                samples[int(elapsed / period)].append(sample)
            time.sleep(2)
    pipeline.drain()

    waits: list[list[int]] = [[] for _ in range(PERIODS)]
    for arrived, delay in delays(pipeline):
        waits[min(int((arrived / 1000 - started) / period), PERIODS - 1)].append(delay)
    return [
        Period(
            Usage(*map(statistics.median, zip(*used, strict=True))),
            max(sample.resident_mb for sample in used),
            statistics.median(waited),
            statistics.quantiles(waited, n=100)[98],
        )
        for used, waited in zip(samples, waits, strict=True)
    ]


def growth(early: Period, late: Period) -> list[str]:
    """What has grown by more than noise."""
    grown = {
        "memory": late.usage.resident_mb > 1.15 * early.usage.resident_mb,
        "threads": late.usage.threads > early.usage.threads + 2,
        "descriptors": late.usage.descriptors > early.usage.descriptors + 4,
        "latency": late.median_ms > 1.5 * early.median_ms + 10,
    }
    return [name for name, grew in grown.items() if grew]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="JSON Lines with id, label and text")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=int, default=200, help="records a second")
    parser.add_argument("--client", choices=CLIENTS, default=CLIENTS[0])
    parser.add_argument("--logs", type=Path, help="an existing folder to keep the daemons' logs in")
    arguments = parser.parse_args()
    with Cluster() as cluster, tempfile.TemporaryDirectory() as scratch:
        topics, folder = Topics(cluster.address), arguments.logs or Path(scratch)
        with Pipeline(topics, folder, {"kafka.client": arguments.client}, 4) as pipeline:
            periods = soak(pipeline, arguments.corpora, arguments.minutes * 60, arguments.rate)
            result = audit(pipeline)

    print("| Period | MB | Threads | Descriptors | Learner | Peak MB | Median ms | p99 ms |")
    print("|--:" * 8 + "|")
    for number, (used, *rest) in enumerate(periods, 1):
        print("".join(f"| {figure:,.0f} " for figure in (number, *used, *rest)) + "|")
    grown = growth(periods[1], periods[-1])  # In the first period the window is still filling.
    passed = result.sound() and not grown
    print("passed" if passed else "FAILED", result, "; grown:", ", ".join(grown) or "nothing")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
