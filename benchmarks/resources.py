"""Memory and CPU of each role, from which the Kubernetes manifests take their resources.

    python -m benchmarks.resources imdb.jsonl [--set KEY=VALUE]...

A backlog overfills the window; then documents come at a steady rate; then none comes. Linux only.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks.kafka_corpus import corpus_records, spread
from tests.support.broker import Cluster
from tests.support.kafka_pipeline import Pipeline, Replica
from tests.support.kafka_topics import Record, Topics

BACKLOG = 120_000
RATE, STEADY_SECONDS, IDLE_SECONDS = 1000, 20, 10


def cpu_seconds(replica: Replica) -> float:
    return sum(psutil.Process(replica.process.pid).cpu_times()[:2])


def peak_mib(replica: Replica) -> float:
    status = Path(f"/proc/{replica.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def rows(
    pipeline: Pipeline, records: list[Record], roles: list[str], options: list[str]
) -> Iterator[str]:
    pipeline.send(spread(records, BACKLOG))
    replicas = [pipeline.start(f"--role={role}", *options) for role in roles]

    def catch_up() -> None:
        pipeline.drain(timeout=900)
        time.sleep(2)  # For the learner to see the last commit.
        pipeline.wait(lambda: replicas[-1].metric("learner_lag_records") == 0, "the learner", 900)

    def steady() -> None:
        start = time.monotonic()
        for tenth in range(10 * STEADY_SECONDS):
            first = tenth * RATE // 10
            pipeline.send(records[n % len(records)] for n in range(first, first + RATE // 10))
            time.sleep(max(start + (tenth + 1) / 10 - time.monotonic(), 0))
        catch_up()

    def cores(work: Callable[[], None], seconds: float) -> list[float]:
        before = list(map(cpu_seconds, replicas))
        work()
        return [(cpu_seconds(r) - was) / seconds for r, was in zip(replicas, before, strict=True)]

    catch_up()
    busy, idle = (
        cores(steady, STEADY_SECONDS),
        cores(lambda: time.sleep(IDLE_SECONDS), IDLE_SECONDS),
    )
    for role, replica, working, resting in zip(roles, replicas, busy, idle, strict=True):
        yield f"| `{role}` | {peak_mib(replica):.0f} | {working:.2f} | {resting:.3f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    records, options = corpus_records(arguments.corpus), [f"--set={s}" for s in arguments.set]
    print(f"| Role | Peak MiB | Cores at {RATE:,} a second | Cores when idle |\n|---|--:|--:|--:|")
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        for roles in (["all"], ["filter", "learn"]):
            with Pipeline(Topics(cluster.address), Path(folder), {}, partitions=4) as pipeline:
                print(*rows(pipeline, records, roles, options), sep="\n", flush=True)


if __name__ == "__main__":
    main()
