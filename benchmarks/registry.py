"""The CPU time of a schema registry's formats through a real broker, beside plain JSON's.

python -m benchmarks.registry CORPUS [--documents N] [--client librdkafka]

The whole process is measured, learner included. The last column leaves out the start, which is
measured on a few documents.
"""

import argparse
import json
import os
import tempfile
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

from benchmarks.kafka_speed import caught_up
from benchmarks.measure import measure
from tests.support.broker import free_port, shared_broker
from tests.support.kafka_pipeline import CLIENTS, Pipeline
from tests.support.kafka_topics import Record, Topics
from tests.support.registry import Registry, review_writers

WAYS = [
    ("JSON", "json"),
    ("Avro", "json"),
    ("Avro", "avro"),
    ("Protobuf", "json"),
    ("JSON Schema", "json"),
]
FEW = 300


def cpu_seconds(topics: Topics, folder: Path, values: list[bytes], settings: dict) -> float:
    pipeline, port = Pipeline(topics, folder, settings), free_port()
    pipeline.send(map(Record, values))

    def done() -> bool:
        return sum(topics.ends(pipeline.output)) >= len(values) and caught_up([port])

    command = pipeline.command("run", settings={"http.listen": f"127.0.0.1:{port}"})
    seconds = measure("", len(values), command, until=done).cpu_seconds
    for topic in pipeline.input, pipeline.output, pipeline.models, pipeline.dead_letters:
        topics.delete(topic)
    return seconds


def main(corpus: Path, documents: int, client: str) -> None:
    with corpus.open("rb") as lines:
        rows = enumerate(map(json.loads, islice(cycle(lines), documents)))
        records = [{"id": str(n), "label": str(r["label"]), "text": r["text"]} for n, r in rows]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = os.environ.get("TERMSIEVE_TEST_BROKER")
        topics = Topics(address or stack.enter_context(shared_broker(folder)))
        registry = stack.enter_context(Registry())
        writers, plain = review_writers(registry), None
        # Not counted: a first run may have to compile the kernels.
        warming = list(map(writers["JSON"], records))
        cpu_seconds(topics, folder, warming, {"kafka.client": client})
        print("| In | Out | CPU-s | Times JSON | Without the start |\n|---|---|--:|--:|--:|")
        for source, output in WAYS:
            settings = {"kafka.client": client, "kafka.output_format": output}
            settings |= {} if source == "JSON" else {"kafka.registry.url": registry.url}
            values = list(map(writers[source], records))
            start, whole = (
                cpu_seconds(topics, folder, v, settings) for v in (values[:FEW], values)
            )
            plain = plain or (whole, whole - start)
            ratios = f"{whole / plain[0]:.2f} | {(whole - start) / plain[1]:.2f}"
            print(f"| {source} | {output} | {whole:.1f} | {ratios} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument("--client", choices=CLIENTS, default="librdkafka")
    main(**vars(parser.parse_args()))
