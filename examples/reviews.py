"""Made-up film reviews for the tutorial: writes reviews.jsonl, and their labels to labels.jsonl."""

import json
import random
from pathlib import Path

FILLER = ["the", "a", "of", "and", "it", "was", "this", "film", "plot", "cast", "scene", "ending"]
OPINIONS = {
    "pos": ["superb", "moving", "funny", "clever", "gem", "charming"],
    "neg": ["dull", "waste", "awful", "clumsy", "mess", "tedious"],
}

rng = random.Random(0)
with Path("reviews.jsonl").open("w") as reviews, Path("labels.jsonl").open("w") as labels:
    for number in range(2000):
        label, other = rng.sample(list(OPINIONS), 2)
        words = rng.choices(FILLER, k=6)
        words += (rng.choice(OPINIONS[label if rng.random() < 0.8 else other]) for _ in range(3))
        rng.shuffle(words)
        print(json.dumps({"id": number, "text": " ".join(words)}), file=reviews)
        print(json.dumps({"id": number, "label": label}), file=labels)
