"""termsieve beside each peer, on the same input in one run.

    python -m benchmarks.speed imdb.jsonl [--peers-python peers/bin/python] [--chart speed.png]

With an interpreter that has quixstreams and river, the Kafka paths are measured too:

    python -m venv peers && peers/bin/pip install quixstreams river
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import msgspec
import polars as pl
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks import kafka_speed
from benchmarks.charts import bars
from benchmarks.file_runs import count_lines, median, repeated, rows_of, run, write
from benchmarks.measure import Measurement, measure, table

PEERS = [sys.executable, str(Path(__file__).with_name("file_peers.py"))]
REPEATS, STARTS = 3, 15
LEARNING, FROZEN = "termsieve on files, learning", "termsieve on files, --model"
RIVER, POLARS = "river TFIDF", "polars, splitting at spaces"
SPLITTINGS = {"spaces": POLARS, "words": "polars, splitting at punctuation too"}
TEN_LINES, IMPORTS = "termsieve on ten lines", "import gensim, river"
RIVALS = {LEARNING: RIVER, FROZEN: POLARS} | kafka_speed.RIVALS


def check_features(name: str, source: Path, output: Path) -> None:
    """Every record is there, in order, and nearly all have features from a learnt model."""
    good = total = 0
    with source.open("rb") as before, output.open("rb") as after:
        for pair in zip(before, after, strict=True):
            given, made = map(msgspec.json.decode, pair)
            if given["label"] != made["label"] or given.get("id") != made.get("id"):
                raise RuntimeError(f"{name} changed or reordered a record")
            good += bool(made["features"]) and made.get("termsieve_model") != "warming"
            total += 1
    if good < 0.95 * total:
        raise RuntimeError(f"{name} gave features for only {good} of {total} records")


def polars(source: Path, output: Path) -> list[Measurement]:
    """Each of its usual ways to split, on one thread, so that none of its CPU time is spinning."""
    documents, arrow = count_lines(source), source.with_suffix(".arrow")
    pl.read_ndjson(source).select("text").write_ipc(arrow)

    def once(splitting: str) -> Measurement:
        command = [*PEERS, "polars", arrow, output, splitting, *sorted(ENGLISH_STOP_WORDS)]
        measured = measure(
            SPLITTINGS[splitting], documents, command, env={"POLARS_MAX_THREADS": "1"}
        )
        rows, tokens = map(int, output.read_text().split())
        if rows != documents or tokens < rows:
            raise RuntimeError(f"polars gave {tokens} tokens in {rows} rows")
        return measured

    return [median(REPEATS, partial(once, splitting)) for splitting in SPLITTINGS]


def on_files(corpus: Path, documents: int, folder: Path) -> list[Measurement]:
    rows, output, model = rows_of(corpus), folder / "out", folder / "model"
    source = write(folder / "in.jsonl", repeated(rows, documents))
    run("compiling", write(folder / "once.jsonl", rows), "--save-model", model)

    measured = []
    for name, arguments in (LEARNING, ()), (FROZEN, ("--model", model)):
        measured.append(median(REPEATS, partial(run, name, source, *arguments, output=output)))
        check_features(name, source, output)
    measured += polars(source, output)
    measured.insert(1, measure(RIVER, documents, [*PEERS, "river", source, output]))
    check_features(RIVER, source, output)

    ten, imports = write(folder / "ten.jsonl", rows[:10]), [sys.executable, "-c", IMPORTS]
    starts = partial(run, TEN_LINES, ten), partial(measure, IMPORTS, 0, imports)
    # In turns, since the machine's speed changes by more than these two differ.
    turns = zip(*([start() for start in starts] for _ in range(STARTS)), strict=True)
    return measured + [median(STARTS, iter(runs).__next__) for runs in turns]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with id, label and text")
    parser.add_argument("--documents", type=int, default=300_000)
    parser.add_argument("--peers-python", help="has quixstreams and river")
    parser.add_argument("--chart", type=Path, help="where to draw the result")
    arguments = parser.parse_args()
    corpus, documents = arguments.corpus, arguments.documents

    with tempfile.TemporaryDirectory() as folder:
        measured = on_files(corpus, documents, Path(folder))
    if arguments.peers_python:
        measured += kafka_speed.throughput(corpus, documents, arguments.peers_python)
    print(table(measured), end="\n\n")
    speed = {each.name: each.per_cpu_second for each in measured}
    pairs = [(ours, rival) for ours, rival in RIVALS.items() if ours in speed]
    for ours, rival in pairs:
        print(f"- {ours}: {speed[ours] / speed[rival]:.1f}x {rival}", flush=True)
    if arguments.chart:
        bars([{name: speed[name] for name in pair} for pair in pairs], arguments.chart)
    if arguments.peers_python:
        kafka_speed.print_latency(corpus)


if __name__ == "__main__":
    main()
