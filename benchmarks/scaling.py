"""How cost grows with the window, the vocabulary and the classes, and that floods leave it flat.

python -m benchmarks.scaling imdb.jsonl curves [--chart scaling.png]
python -m benchmarks.scaling imdb.jsonl floods [--documents 1500000]
python -m benchmarks.scaling imdb.jsonl limits
"""

import argparse
import random
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.charts import curves
from benchmarks.file_runs import repeated, rows_of, run, write
from benchmarks.measure import table
from termsieve import storage
from termsieve.models.window.evidence import MAX_CLASSES
from termsieve.models.window.window import MAX_VOCABULARY

DOCUMENTS = 300_000


def dialect(row: dict, number: int) -> dict:
    """The same text in an alphabet of its own, which multiplies the vocabulary and nothing else."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    cipher = str.maketrans(letters, "".join(random.Random(number).sample(letters, 26)))
    return row | {"text": row["text"].lower().translate(cipher)}


def growth(rows: list[dict], folder: Path) -> Iterator[tuple[str, tuple[float, float, float]]]:
    rng, model = random.Random(0), folder / "model"

    def cost(documents, *arguments) -> tuple[float, float]:
        measured = run("", write(folder / "in.jsonl", documents), "--save-model", model, *arguments)
        return 1e6 / measured.per_cpu_second, measured.peak_mb

    for size in 5_000, 50_000, 500_000:
        stream = repeated(rows, max(DOCUMENTS, 2 * size))
        yield "Window, documents", (size, *cost(stream, f"--set=window.documents={size}"))
    for dialects in 1, 10, 100:
        spent = cost(repeated([dialect(row, rng.randrange(dialects)) for row in rows], DOCUMENTS))
        yield "Terms in the snapshot", (len(storage.load(model).rows), *spent)
    for classes in 2, 20, 200, 2000:
        relabelled = [
            row | {"label": f"{row['label']}{rng.randrange(classes // 2)}"} for row in rows
        ]
        yield "Classes", (classes, *cost(repeated(relabelled, DOCUMENTS)))


def show_growth(rows: list[dict], folder: Path, chart: Path | None) -> None:
    series = {}
    print("| What grows | To | CPU µs a document | Peak MB |\n|---|--:|--:|--:|")
    for name, point in growth(rows, folder):
        series.setdefault(name, []).append(point)
        print(f"| {name} |", *(f"{figure:,.0f} |" for figure in point), flush=True)
    if chart:
        curves(series, chart)


def flooded(rows: list[dict], count: int, kind: str) -> Iterator[dict]:
    """In the last 20,000 documents, one in a hundred is of a new class, with a new term."""
    rng = random.Random(0)
    for number, row in enumerate(repeated(rows, count)):
        first, second = (uuid.UUID(int=rng.getrandbits(128)) for _ in range(2))
        if number > count - 20_000 and number % 100 == 0:
            row = {"label": "newcomers", "text": f"{row['text']} newcomer"}
        elif kind == "labels" and number % 2:
            row = row | {"label": str(first)}
        yield row | {"text": f"{row['text']} {first} {second}"} if kind == "terms" else row


def strangers(rows: list[dict], count: int) -> Iterator[dict]:
    """Documents that never get a label, and as many labels that match nothing."""
    for number, row in enumerate(repeated(rows, count)):
        yield {"id": f"document {number}", "text": row["text"]}
        yield {"id": f"label {number}", "label": row["label"]}


def floods(rows: list[dict], folder: Path, most: int) -> None:
    measured = []
    for kind in "terms", "labels":
        for count in most // 10, most:
            source = write(folder / "in.jsonl", flooded(rows, count, kind))
            measured.append(run(f"a flood of {kind}", source, "--save-model", folder / "model"))
            snapshot = storage.load(folder / "model")
            (row,) = snapshot.find(["newcomer"])
            if row < 0 or not snapshot.weights[row] or "newcomers" not in snapshot.origin.classes:
                raise RuntimeError(f"the flood of {kind} kept a real term or class out")
    for count in most // 10, most:
        source = write(folder / "in.jsonl", strangers(rows, count))
        measured.append(run("ids that never meet", source, "--set=fields.id=id", documents=count))
    print(table(measured))


def at_limits(classes: int) -> Iterator[dict]:
    """More than a full window of 640 terms each, drawn evenly from a million: the worst case."""
    rng, words = random.Random(0), [f"w{number}" for number in range(MAX_VOCABULARY)]
    for number in range(70_000):
        yield {"text": " ".join(rng.choices(words, k=640)), "label": number % classes}


def limits(folder: Path) -> None:
    measured = []
    for classes in 100, MAX_CLASSES:
        source, model = write(folder / "in.jsonl", at_limits(classes)), folder / "model"
        measured.append(run(f"{classes:,} classes", source, "--save-model", model))
        origin = storage.load(model).origin
        if (len(origin.classes), origin.documents) != (classes, 50_000):
            raise RuntimeError(f"the model of {classes} classes is not of a full window")
    print(table(measured))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("study", choices=["curves", "floods", "limits"])
    parser.add_argument("--documents", type=int, default=1_500_000, help="In the longer floods.")
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    rows = rows_of(arguments.corpus)
    with tempfile.TemporaryDirectory() as folder:
        if arguments.study == "floods":
            floods(rows, Path(folder), arguments.documents)
        elif arguments.study == "limits":
            limits(Path(folder))
        else:
            show_growth(rows, Path(folder), arguments.chart)


if __name__ == "__main__":
    main()
