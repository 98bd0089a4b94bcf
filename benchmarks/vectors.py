"""`emit: vector` beside the sentence encoder that made its word vectors, under online softmax.

    python -m benchmarks.vectors banking77.jsonl nyt_topics.jsonl ... --cache FOLDER

Encoding is slow, so the folder keeps each corpus's word vectors, its document vectors and the
encoder's time. Where a label is a list, a guess is right if it is in the list.

Word vectors are made from a corpus's words and their counts, never from its documents. They cover
every word, as the encoder does. With --past, they are made from the first half, by the command's
defaults, and only the second half is scored.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from benchmarks.file_runs import repeated, rows_of, run, write
from benchmarks.measure import TERMSIEVE
from termsieve.connectors.encoder import SentenceEncoder
from termsieve.models.jit import Array
from termsieve.models.tuning.classifiers import hits, predictions

ENCODER = "Xenova/all-MiniLM-L6-v2"
SHARES = 1.0, 0.05
COLUMNS = "Features", "Vector", "Both", "Encoder"


def word_vectors(corpus: Path, path: Path, *options: str) -> Path:
    if not path.exists():
        subprocess.run([TERMSIEVE, "vectors", corpus, "--output", path, *options], check=True)
    return path


def encoded(rows: list[dict], path: Path, name: str) -> tuple[Array, float]:
    """The documents' vectors, and the CPU-seconds that they took on one thread, without loading."""
    if not path.exists():
        encoder, start = SentenceEncoder(name, threads=1), time.process_time()
        vectors = encoder.encode([row["text"] for row in rows])
        np.savez(path, vectors=vectors, seconds=time.process_time() - start)
    with np.load(path) as kept:
        return kept["vectors"], float(kept["seconds"])


def accuracies(rows: list[dict], share: float, theirs: Array, options: list, folder: Path) -> list:
    """In per cent, for each of COLUMNS. Only this share of the documents show their label."""
    shown = np.random.default_rng(0).random(len(rows)) < share
    given = (row if show else {"text": row["text"]} for row, show in zip(rows, shown, strict=True))
    run("filtering", write(folder / "in.jsonl", given), *options, output=folder / "out.jsonl")
    outputs = msgspec.json.Decoder().decode_lines((folder / "out.jsonl").read_bytes())
    features = normalize(DictVectorizer().fit_transform(each["features"] for each in outputs))
    ours = csr_array(np.array([each["vector"] for each in outputs]))

    tags = (row["label"] if isinstance(row["label"], list) else [row["label"]] for row in rows)
    truth = MultiLabelBinarizer().fit_transform(tags)
    taught = csr_array(truth * shown[:, None])
    matrices = features, ours, hstack([features, ours], "csr"), csr_array(theirs)
    guesses = (predictions("softmax", matrix, taught) for matrix in matrices)
    return [100 * hits(each, csr_array(truth)).mean() for each in guesses]


def measured(corpus: Path, arguments: argparse.Namespace, folder: Path) -> list[float]:
    rows, kept = rows_of(corpus), arguments.cache / corpus.name.split(".")[0]
    theirs, seconds = encoded(rows, kept.with_suffix(".npz"), arguments.encoder)
    encoder, their_speed = f"--encoder={arguments.encoder}", len(rows) / seconds
    if arguments.past:
        half = len(rows) // 2
        past, rows, theirs = write(folder / "past.jsonl", rows[:half]), rows[half:], theirs[half:]
        words = word_vectors(past, kept.with_suffix(".past.bin"), encoder)
    else:
        every_word = "--set=stoplist.min_documents=1"
        words = word_vectors(corpus, kept.with_suffix(".bin"), encoder, every_word)
    options = ["--set", "emit=vector", "--set", f"vectors.file={words}"]
    cells = [cell for share in SHARES for cell in accuracies(rows, share, theirs, options, folder)]
    long = write(folder / "long.jsonl", repeated(rows, arguments.documents))
    return [*cells, run("timing", long, *options).per_cpu_second, their_speed]


def print_row(name: str, cells: list[float]) -> None:
    *scores, ours, theirs = cells
    speeds = f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.0f}x"
    print("|", " | ".join([name, *(f"{score:.1f}" for score in scores), *speeds]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="JSON Lines with label and text")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for one encoder")
    parser.add_argument("--encoder", default=ENCODER)
    parser.add_argument("--past", action="store_true", help="make the file from earlier text")
    parser.add_argument("--documents", type=int, default=300_000, help="to time termsieve on")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    names = (
        *COLUMNS,
        *(f"{name}, 5%" for name in COLUMNS),
        "Ours a CPU-second",
        "Encoder's",
        "Ratio",
    )
    print("| |", " | ".join(names), "|\n|---|" + "--:|" * len(names))
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for corpus in arguments.corpora:
            results.append(measured(corpus, arguments, Path(folder)))
            print_row(corpus.name.split(".")[0], results[-1])
    print_row("Mean", np.mean(results, axis=0).tolist())


if __name__ == "__main__":
    main()
