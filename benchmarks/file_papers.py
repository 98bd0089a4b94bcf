"""`examples/papers.yaml` on files: its speed, and whether its stoplist still does as published."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

from benchmarks.file_runs import checked, repeated, run, write
from benchmarks.measure import Measurement
from termsieve import load
from termsieve.models.jit import Array
from termsieve.models.text.tokenizer import tokenize

CONFIG = Path(__file__).parent.parent / "examples/papers.yaml"
SKIPGRAM, PRETRAINED = "termsieve with papers.yaml", "termsieve with papers.yaml and vectors.file"


def papers(
    rows: list[dict], documents: int, vectors: Path | None, folder: Path
) -> Iterator[Measurement]:
    """The stream repeats four fifths of the corpus, so that the rest can test its last stoplist."""
    split, model = len(rows) * 4 // 5, folder / "papers.model"
    source = write(folder / "papers.jsonl", repeated(rows[:split], documents))
    runs = {SKIPGRAM: ["--config", CONFIG, "--set", "kafka=null", "--save-model", model]}
    if vectors:
        runs[PRETRAINED] = [*runs[SKIPGRAM], "--set", f"vectors.file={vectors}"]
    words = CountVectorizer(analyzer=lambda row: tokenize([row["text"]]).lists()[0])
    train, test = words.fit_transform(rows[:split]), words.transform(rows[split:])
    y = np.array([str(row["label"]) for row in rows])

    def print_accuracy(name: str, kept: Array) -> None:
        classifiers = MultinomialNB(), LogisticRegression(max_iter=1000)
        fitted = (each.fit(train[:, kept], y[:split]) for each in classifiers)
        scores = (f"{100 * each.score(test[:, kept], y[split:]):.1f} |" for each in fitted)
        print(f"| {name} | {kept.sum():,} |", *scores, flush=True)

    print("| Stoplist | Words kept | Naive Bayes | Logistic regression |\n|---|--:|--:|--:|")
    print_accuracy("none", np.ones(train.shape[1], bool))
    for name, arguments in runs.items():
        run("compiling", write(folder / "few.jsonl", rows[:100]), *arguments)
        yield checked(name, source, *arguments)
        # By the scores, since the surface gives some of the other words no weight either.
        snapshot = load(model)
        found = snapshot.find(words.get_feature_names_out().tolist())
        print_accuracy(name, (found >= 0) & (snapshot.rows["score"][found] >= snapshot.origin.cut))
    print()
