"""Fill numba's cache with the kernels that a daemon calls, so that a container starts at once."""

import random

from termsieve.daemon.commands import explain
from termsieve.daemon.config import load_config
from termsieve.daemon.filter.filter import Filter
from termsieve.models.learner import Learner
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.window import Positions

SETTINGS = [
    [],
    ["tokenizer.phrases=true", "stoplist.always_stop=w1", "stoplist.always_keep=w2"],
    ["stoplist.method=chi2", "weights.method=surface"],
]


def exercise(settings: list[str]) -> None:
    """Learn past a full window, publish, and apply each model as learnt and as received."""
    config = load_config(None, ["window.documents=600", *settings])
    learner, sieve, dice = Learner(config), Filter(config), random.Random(0)
    for start in range(0, 1500, 300):
        offsets = range(start, start + 300)
        labels = [(None, "a", "a", "b")[offset % 4] for offset in offsets]
        words = ([f"w{dice.randrange(200)}" for _ in range(12)] for _ in offsets)
        texts = [f"{c} {' '.join(w)} Ёж 日本語 e\u0301" for c, w in zip(labels, words, strict=True)]
        kernel.apply(sieve.snapshot.table, texts, config.emit)
        learner.learn(texts, labels, offsets, Positions(["topic"] * len(texts), offsets))
        learnt = learner.refresh()
        assert learnt
        for snapshot in (learnt, Snapshot.from_bytes(learnt.to_bytes())):
            explain.changes(snapshot, sieve.snapshot, 1)
            explain.categories(snapshot, 1, 1)
            explain.explain(snapshot, config.stoplist, texts[0])
            sieve.use(snapshot)


if __name__ == "__main__":
    for settings in SETTINGS:
        exercise(settings)
