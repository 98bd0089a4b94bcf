"""Fill numba's cache with the kernels that a daemon calls, so that a container starts at once."""

import random

import numpy as np

from termsieve.daemon.commands import explain
from termsieve.daemon.config import load_config
from termsieve.daemon.learner.rows import Rows
from termsieve.models.learner import Learner
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.window.observations import Observations, Positions

SETTINGS = [
    [],
    ["tokenizer.phrases=true", "stoplist.always_stop=w1", "stoplist.always_keep=w2"],
    ["tokenizer.stems=true", "stoplist.method=chi2", "weights.method=surface"],
]


def exercise(settings: list[str]) -> None:
    """Learn past a full window, publish, and apply each model as learnt and as received."""
    config = load_config(None, ["window.documents=600", *settings])
    learner, dice = Learner(config, examples=True), random.Random(0)
    for start in range(0, 1500, 300):
        offsets = range(start, start + 300)
        labels = [(None, "a", "a", "b")[offset % 4] for offset in offsets]
        words = ([f"w{dice.randrange(200)}" for _ in range(12)] for _ in offsets)
        texts = [f"{c} {' '.join(w)} Ёж 日本語 e\u0301" for c, w in zip(labels, words, strict=True)]
        tokens, earlier = tokenize(texts, config.tokenizer), learner.model
        kernel.apply(earlier.table, tokens, config.emit)
        ids, positions = offsets if start else None, Positions(["topic"] * len(texts), offsets)
        for examples in learner.add(Observations(tokens, labels, ids, offsets, positions)):
            kernel.apply(examples.snapshot.table, examples.tokens, config.emit)
        learnt = learner.refresh()
        assert learnt
        for snapshot in (learnt, Snapshot.from_bytes(learnt.to_bytes())):
            explain.changes(snapshot, earlier, 1)
            explain.categories(snapshot, list(snapshot.origin.classes)[:1], 1)
            explain.explain(snapshot, config.stoplist, texts[0])


def merge() -> None:
    """Put records in order, as a learner on Kafka does."""
    rows = Rows(np.empty(1), tokenize(["one"]))
    Rows.joined([rows, rows], np.arange(2))


if __name__ == "__main__":
    merge()
    for settings in SETTINGS:
        exercise(settings)
