"""Small generated corpora whose classes favour words of their own."""

import json
import random

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.window.observations import Observations


def topical(count, labels=("a", "b", "c"), signal=0.15, seed=0, length=30):
    """Records. A word is the class's own with probability `signal`, and otherwise common."""
    rng, records = random.Random(seed), []
    for _ in range(count):
        number = rng.randrange(len(labels))
        words = (
            f"own{number}x{rng.randrange(60)}"
            if rng.random() < signal
            else f"common{int(200 ** rng.random())}"
            for _ in range(length)
        )
        records.append({"text": " ".join(words), "label": labels[number]})
    return records


def columns(records):
    return [record["text"] for record in records], [record.get("label") for record in records]


def saved(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def evidence_from(texts, labels):
    learner = Learner(ModelSettings())
    learner.add(Observations.of(texts, labels, learner.settings.tokenizer))
    return learner.evidence()


def by_term(evidence, values):
    return dict(zip(evidence.terms.tolist(), values, strict=True))
