"""Training examples from a file whose labels come 300 records late, by id.

    python -m benchmarks.examples imdb.jsonl [--documents 50000]

Every document must give one example, whose features its own label does not change.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction import DictVectorizer

from benchmarks.file_runs import rows_of, run, write
from benchmarks.measure import Measurement, table
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.tuning.classifiers import hits, predictions

DELAY = 300


def late(rows: list[dict]) -> Iterator[dict]:
    for number in range(len(rows) + DELAY):
        if number < len(rows):
            yield {"id": number, "text": rows[number]["text"]}
        if number >= DELAY:
            yield {"id": number - DELAY, "label": rows[number - DELAY]["label"]}


def examples_of(rows: list[dict], folder: Path) -> tuple[list[dict], Measurement]:
    source, path = write(folder / "late.jsonl", late(rows)), folder / "examples.jsonl"
    options = "--set=fields.id=id", "--examples", path
    measured = run("Late labels, with examples", source, *options, documents=len(rows))
    examples = msgspec.json.Decoder().decode_lines(path.read_bytes())
    if [(x["id"], x["label"]) for x in examples] != [(n, x["label"]) for n, x in enumerate(rows)]:
        raise RuntimeError("the examples are not one for each document, in the labels' order")
    return examples, measured


def accuracy(features: Iterator[dict], rows: list[dict]) -> float:
    """Of naive Bayes, which predicts each document and then learns it."""
    _, y = np.unique([str(row["label"]) for row in rows], return_inverse=True)
    members = csr_array((np.ones(len(y)), y, np.arange(len(y) + 1)))
    matrix = csr_array(DictVectorizer().fit_transform(features))
    return 100 * hits(predictions("naive-bayes", matrix, members), members).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--documents", type=int, default=50_000)
    arguments = parser.parse_args()
    rows = rows_of(arguments.corpus)[: arguments.documents]
    with tempfile.TemporaryDirectory() as name:
        folder, middle = Path(name), len(rows) // 2
        inline = run("Labels in the documents", write(folder / "inline.jsonl", rows))
        examples, measured = examples_of(rows, folder)
        changed = [*rows[:middle], rows[middle] | {"label": "another"}, *rows[middle + 1 :]]
        if examples_of(changed, folder)[0][middle]["features"] != examples[middle]["features"]:
            raise RuntimeError("a label changed its own example's features")
    counts = (Counter(tokenize([row["text"]]).lists()[0]) for row in rows)
    print(table([inline, measured]))
    print(f"\nNaive Bayes on examples: {accuracy((x['features'] for x in examples), rows):.1f}%")
    print(f"Naive Bayes on counts: {accuracy(counts, rows):.1f}%")


if __name__ == "__main__":
    main()
