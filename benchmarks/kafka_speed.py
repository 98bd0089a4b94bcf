"""Throughput and latency through a real broker, beside Quix Streams and bare copy loops.

Each contender's whole process is measured, from its start until SIGTERM has ended it. The broker's
CPU time is not counted. Every output topic is then read back and checked.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.kafka_corpus import corpus_records, spread
from benchmarks.kafka_latency import delays, stamp_on_append
from benchmarks.measure import Measurement, measure
from termsieve.connectors.kafka.publication import QUOTA
from tests.support.broker import Cluster, free_port
from tests.support.kafka_audit import audit
from tests.support.kafka_feed import feeding
from tests.support.kafka_pipeline import CLIENTS, Endpoint, Pipeline
from tests.support.kafka_topics import Record, Topics

PEERS = Path(__file__).with_name("kafka_peers.py")
PARTITIONS = 4
SLOW_SHARE = 0.2  # Of the documents, for the peer that would otherwise take minutes.

KAFKA_PYTHON = "termsieve on kafka-python, learning"
LIBRDKAFKA = "termsieve on librdkafka, learning"
FILTER_ONLY = "termsieve on librdkafka, --role filter"
TWO_REPLICAS = "termsieve on librdkafka, learning, two replicas"
QUIX_TFIDF = "Quix Streams with river TFIDF"
QUIX_STOPLIST = "Quix Streams with a fixed stop list"
QUIX_COPY = "Quix Streams only copying"
RIVALS = {KAFKA_PYTHON: QUIX_TFIDF, LIBRDKAFKA: QUIX_STOPLIST, FILTER_ONLY: QUIX_COPY}


@dataclass(frozen=True)
class Latency:
    name: str
    documents: int
    median_ms: float
    p99_ms: float
    max_ms: float


@dataclass
class Bench:
    topics: Topics
    folder: Path

    def load(self, topic: str, records: list[Record], documents: int) -> str:
        self.topics.create(topic, PARTITIONS)
        self.topics.send(topic, spread(records, documents))
        return topic

    def pipeline(self, settings: dict[str, object]) -> Pipeline:
        return Pipeline(self.topics, self.folder, settings, PARTITIONS)

    def ours(self, name: str, pipeline: Pipeline, *arguments: str, copies: int = 1) -> Measurement:
        documents = sum(self.topics.ends(pipeline.input))
        ports = [free_port() for _ in range(copies)]
        written = self._written(pipeline, documents)

        finished = threading.Event()

        def done() -> bool:
            """All is written, and learnt too: a learner that lags is charged for catching up."""
            if written() and caught_up(ports):
                finished.set()
            return finished.is_set()

        def replica(port: int) -> Measurement:
            listen = {"http.listen": f"127.0.0.1:{port}"}
            command = pipeline.command("run", *arguments, settings=listen)
            return measure(name, documents, command, until=done)

        with ThreadPoolExecutor(copies) as pool:
            runs = list(pool.map(replica, ports))
        result = audit(pipeline)
        if not result.sound() or result.emitted != documents or result.filtered < documents - QUOTA:
            raise RuntimeError(f"{name}: {result}")
        print(f"{name}: {result}", file=sys.stderr)
        self.topics.delete(pipeline.output)
        cpu, wall = sum(run.cpu_seconds for run in runs), max(run.wall_seconds for run in runs)
        return Measurement(name, documents, cpu, wall, max(run.peak_mb for run in runs))

    def peer(self, name: str, python: str, peer: str, source: str, field: str) -> Measurement:
        """Run a peer, every one of whose outputs must have `field`."""
        pipeline = self.pipeline({"kafka.input": source})
        documents = sum(self.topics.ends(source))
        command = peer_command(python, peer, pipeline)
        measured = measure(name, documents, command, until=self._written(pipeline, documents))
        outputs = (json.loads(each.value) for each in self.topics.scan(pipeline.output))
        if (whole := sum(field in output for output in outputs)) != documents:
            raise RuntimeError(f"{name} wrote {whole} outputs with {field} for {documents} inputs")
        self.topics.delete(pipeline.output)
        return measured

    def _written(self, pipeline: Pipeline, documents: int) -> Callable[[], bool]:
        return lambda: sum(self.topics.ends(pipeline.output)) >= documents


def caught_up(ports: list[int]) -> bool:
    """Look twice, since the learner hears of the last commit a moment after it is made."""
    for _ in range(2):
        time.sleep(0.5)
        for replica in map(Endpoint, ports):
            if skipped := replica.metric("learner_skipped_records_total"):
                raise RuntimeError(f"the learner skipped {skipped:.0f} records, which flatters us")
            if replica.metric("learner_lag_records"):
                return False
    return True


def peer_command(python: str, peer: str, pipeline: Pipeline) -> list[str]:
    extra = sorted(ENGLISH_STOP_WORDS) if peer == "quix-stoplist" else []
    where = pipeline.topics.address, pipeline.input, pipeline.output
    return [python, str(PEERS), peer, *where, *extra]


def throughput(
    corpus: Path, documents: int = 300_000, peers_python: str = sys.executable
) -> Iterator[Measurement]:
    """Work through a backlog of `documents`, repeating the corpus as needed, on defaults."""
    records = corpus_records(corpus)
    with Cluster(jvm=()) as cluster, tempfile.TemporaryDirectory() as folder:
        bench = Bench(Topics(cluster.address), Path(folder))
        whole = bench.load("whole", records, documents)
        part = bench.load("part", records, int(documents * SLOW_SHARE))
        fast = {"kafka.input": whole, "kafka.client": "librdkafka"}

        # Unmeasured: compiles the kernels, and learns a model. Then the backlog is added as input,
        # and alone is counted, since the group has committed the rest.
        teacher = bench.pipeline(fast | {"kafka.input": part})
        bench.ours("warm-up", teacher)
        taught = bench.pipeline(
            fast | {"kafka.group": teacher.group, "kafka.models": teacher.models}
        )
        taught.settings["kafka.input"] = [part, whole]
        yield bench.ours(KAFKA_PYTHON, bench.pipeline({"kafka.input": whole}))
        # On a share of the backlog, it is charged that share of its start.
        start, slow = (
            bench.peer(QUIX_TFIDF, peers_python, "quix-tfidf", source, "features")
            for source in (bench.load("few", records, PARTITIONS), part)
        )
        yield replace(slow, cpu_seconds=slow.cpu_seconds - (1 - SLOW_SHARE) * start.cpu_seconds)
        yield bench.ours(LIBRDKAFKA, bench.pipeline(fast))
        yield bench.peer(QUIX_STOPLIST, peers_python, "quix-stoplist", whole, "tokens")
        yield bench.ours(FILTER_ONLY, taught, "--role", "filter")
        yield bench.peer(QUIX_COPY, peers_python, "quix-copy", whole, "text")
        for client in CLIENTS:
            name = f"copy loop on {client}"
            yield bench.peer(name, sys.executable, f"copy-{client}", whole, "text")
        yield bench.ours(TWO_REPLICAS, bench.pipeline(fast), copies=2)


def latency(corpus: Path, seconds: int = 30, rate: int = 1000) -> list[Latency]:
    """Feed each contender, once it is running, at a steady rate, on defaults."""
    records = corpus_records(corpus)
    results = []

    def timed(name: str, pipeline: Pipeline) -> Latency:
        def send(count: int) -> None:
            target = sum(topics.ends(pipeline.input)) + count
            with feeding(topics, pipeline.input, spread(records, count), rate, 0.005) as feed:
                feed.result()
            pipeline.wait(lambda: sum(topics.ends(pipeline.output)) >= target, name)

        stamp_on_append(pipeline)
        send(rate)  # Unmeasured: waits out the start.
        send(seconds * rate)
        waits = [delay for _, delay in sorted(delays(pipeline))[rate:]]
        p99 = statistics.quantiles(waits, n=100)[98]
        return Latency(name, len(waits), statistics.median(waits), p99, max(waits))

    with Cluster(jvm=()) as cluster, tempfile.TemporaryDirectory() as folder:
        topics = Topics(cluster.address)
        bench = Bench(topics, Path(folder))
        for client in CLIENTS:
            pipeline = bench.pipeline({})
            with subprocess.Popen(peer_command(sys.executable, f"copy-{client}", pipeline)) as copy:
                try:
                    results.append(timed(f"copy loop on {client}", pipeline))
                finally:
                    copy.kill()
            with bench.pipeline({"kafka.client": client}) as pipeline:
                pipeline.start()
                results.append(timed(f"termsieve on {client}, learning", pipeline))
    return results


def print_latency(corpus: Path) -> None:
    print("\n| | Documents | Median ms | p99 ms | Longest ms |\n|---|--:|--:|--:|--:|")
    for each in latency(corpus):
        figures = (each.documents, each.median_ms, each.p99_ms, each.max_ms)
        print(f"| {each.name} |" + "".join(f" {figure:,.0f} |" for figure in figures))
