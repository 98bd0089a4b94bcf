"""termsieve beside each peer, on the same input in one run.

    python -m benchmarks.speed imdb.jsonl [--rows learning river] [--vectors imdb.bin]

Tables are printed in Markdown. Given an interpreter with quixstreams and river, the Kafka paths
are measured too:

    python -m venv peers && peers/bin/pip install quixstreams river
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks import kafka_speed
from benchmarks.charts import bars
from benchmarks.file_options import print_costs
from benchmarks.file_papers import PRETRAINED, SKIPGRAM, papers
from benchmarks.file_runs import (
    check_features,
    checked,
    count_lines,
    median,
    repeated,
    rows_of,
    run,
    write,
)
from benchmarks.measure import Measurement, measure, table

PEERS = [sys.executable, str(Path(__file__).with_name("file_peers.py"))]
REPEATS, STARTS = 3, 15
LEARNING, FROZEN = "termsieve on files, learning", "termsieve on files, --model"
RIVER, POLARS = "river TFIDF", "polars, splitting at spaces"
SPLITTINGS = {"spaces": POLARS, "words": "polars, splitting at punctuation too"}
TEN_LINES, IMPORTS = "termsieve on ten lines", "import gensim, river"
ROWS = "learning", "papers", "river", "frozen", "start", "options", "kafka", "latency"
RIVALS = {LEARNING: RIVER, SKIPGRAM: RIVER, PRETRAINED: RIVER, FROZEN: POLARS} | kafka_speed.RIVALS


def in_turns(times: int, *jobs: Callable[[], Measurement]) -> list[Measurement]:
    """The median of each. They alternate, since the machine's speed changes by the minute."""
    turns = zip(*([job() for job in jobs] for _ in range(times)), strict=True)
    return [median(times, iter(runs).__next__) for runs in turns]


def polars(arrow: Path, documents: int, splitting: str) -> Measurement:
    """On one thread, so that none of its CPU time is spinning."""
    output = arrow.with_suffix(".counts")
    command = [*PEERS, "polars", arrow, output, splitting, *sorted(ENGLISH_STOP_WORDS)]
    measured = measure(SPLITTINGS[splitting], documents, command, env={"POLARS_MAX_THREADS": "1"})
    rows, tokens = map(int, output.read_text().split())
    if rows != documents or tokens < rows:
        raise RuntimeError(f"polars gave {tokens} tokens in {rows} rows")
    return measured


def river(source: Path, output: Path) -> Measurement:
    measured = measure(RIVER, count_lines(source), [*PEERS, "river", source, output])
    check_features(RIVER, source, output)
    return measured


def on_files(arguments: argparse.Namespace, folder: Path) -> Iterator[Measurement]:
    rows, documents, chosen = rows_of(arguments.corpus), arguments.documents, arguments.rows
    source, model = write(folder / "in.jsonl", repeated(rows, documents)), folder / "model"
    if "learning" in chosen or "frozen" in chosen:
        run("compiling", write(folder / "once.jsonl", rows), "--save-model", model)
    if "learning" in chosen:
        yield median(REPEATS, partial(checked, LEARNING, source))
    if "papers" in chosen:
        yield from papers(rows, documents, arguments.vectors, folder)
    if "river" in chosen:
        yield river(source, folder / "out")
    if "frozen" in chosen:
        pl.read_ndjson(source).select("text").write_ipc(arrow := folder / "in.arrow")
        peers = (partial(polars, arrow, documents, splitting) for splitting in SPLITTINGS)
        yield from in_turns(REPEATS, partial(checked, FROZEN, source, "--model", model), *peers)
    if "start" in chosen:
        ten, imports = write(folder / "ten.jsonl", rows[:10]), [sys.executable, "-c", IMPORTS]
        starts = partial(run, TEN_LINES, ten), partial(measure, IMPORTS, 0, imports)
        yield from in_turns(STARTS, *starts)
    if "options" in chosen:
        print_costs(rows, documents, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with id, label and text")
    parser.add_argument("--documents", type=int, default=300_000)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="what to measure")
    parser.add_argument("--vectors", type=Path, help="word vectors, for a second run of the papers")
    parser.add_argument("--peers-python", help="has quixstreams and river")
    parser.add_argument("--chart", type=Path, help="where to draw the result")
    arguments = parser.parse_args()
    corpus, documents = arguments.corpus, arguments.documents

    measured, on_kafka = [], ()
    if arguments.peers_python and "kafka" in arguments.rows:
        on_kafka = kafka_speed.throughput(corpus, documents, arguments.peers_python)
    with tempfile.TemporaryDirectory() as folder:
        for each in chain(on_files(arguments, Path(folder)), on_kafka):
            print(each, file=sys.stderr)
            measured.append(each)
    if measured:
        print(table(measured), end="\n\n")
    speed = {each.name: each.per_cpu_second for each in measured}
    pairs = [(ours, rival) for ours, rival in RIVALS.items() if {ours, rival} <= speed.keys()]
    for ours, rival in pairs:
        print(f"- {ours}: {speed[ours] / speed[rival]:.1f}x {rival}", flush=True)
    if arguments.chart:
        bars([{name: speed[name] for name in pair} for pair in pairs], arguments.chart)
    if arguments.peers_python and "latency" in arguments.rows:
        kafka_speed.print_latency(corpus)


if __name__ == "__main__":
    main()
