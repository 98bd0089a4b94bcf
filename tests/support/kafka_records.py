"""Generated input records, in which it is known which words tell the classes apart."""

import itertools
import json
import random
import string

from tests.support.kafka_topics import Record

COMMON = ("the", "and", "of", "was", "it")
TELLING = {
    "neg": ("worst", "waste", "dull", "awful"),
    "pos": ("superb", "moving", "delight", "gem"),
    "odd": ("zebra", "quartz", "fjord", "oboe"),
}
FILLER = ["".join(letters) for letters in itertools.product("bdkmst", "aeiou", "lnr", "aoy")]


def record(text, label=None, id=None, **kafka):
    return Record(json.dumps({"id": id, "label": label, "text": text}).encode(), **kafka)


def reviews(count, labels=("neg", "pos"), seed=0, length=12, **kafka):
    """Records keyed by label, in which every class uses COMMON and only its own TELLING words."""
    chance = random.Random(seed)
    records = []
    for number in range(count):
        label = labels[number % len(labels)]
        words = [*COMMON, *chance.sample(TELLING[label], 2), *chance.choices(FILLER, k=length)]
        chance.shuffle(words)
        fields = {"key": label.encode()} | kafka
        records.append(record(" ".join(words), label, f"{seed}-{number}", **fields))
    return records


def distinct_words(count, seed=0, length=12):
    """Words that neither repeat nor compress."""
    chance = random.Random(seed)
    return ["".join(chance.choices(string.ascii_lowercase, k=length)) for _ in range(count)]


def spoil(records, share, seed=0):
    """Cut a share of the records short, so that they are no longer JSON."""
    chance = random.Random(seed)
    for each in records:
        yield each._replace(value=each.value[:-2]) if chance.random() < share else each


def body(output):
    return json.loads(output.value)


def outweighs(term, other):
    """A test of an output: has the model found `term` more telling than `other`?

    Put `other` first in the text, since an earlier place may weigh more.
    """
    return lambda output: output["features"].get(term, 0) > output["features"].get(other, 0)
