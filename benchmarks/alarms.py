"""The drift detector's false alarms on steady streams, and its delay on changed ones.

    python -m benchmarks.alarms CORPUS.jsonl ...

A steady stream is a shuffled corpus. A changed one gives half of its classes and then the others,
or one corpus and then the next. The delay counts documents from the change to the first alarm.
"""

import json
import random
import sys
from pathlib import Path

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.window.observations import Observations


def alarms(rows):
    """How many documents had been learnt at each alarm."""
    learner, found = Learner(ModelSettings()), []
    texts, labels = [row["text"] for row in rows], [row["label"] for row in rows]
    for step in learner.run(Observations.of(texts, labels, learner.settings.tokenizer)):
        found += [step.rows.stop] * (learner.drift.alarms - len(found))
    return found


def delay(before, after):
    late = [at - len(before) for at in alarms(before + after) if at > len(before)]
    return f"{late[0]:,}" if late else "missed"


def main(paths):
    corpora = [[json.loads(line) for line in path.read_bytes().splitlines()] for path in paths]
    for rows in corpora:
        random.Random(0).shuffle(rows)
    print("| Corpus | Documents | False alarms | Delay: other classes | Delay: next corpus |")
    print("|---|--:|--:|--:|--:|")
    for path, rows, following in zip(paths, corpora, corpora[1:] + corpora[:1], strict=True):
        early = set(sorted({row["label"] for row in rows})[::2])
        halves = [
            [row for row in rows if (row["label"] in early) == side] for side in (True, False)
        ]
        cells = f"{len(rows):,}", len(alarms(rows)), delay(*halves), delay(rows, following[:5000])
        print(f"| {path.stem} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
