"""Mutate records, texts and snapshots, and check what our parsers make of them.

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python -m tests.support.fuzz SEED ROUNDS
"""

import json
import math
import random
import sys

import numpy as np

from termsieve.connectors.formats.records import Decoder
from termsieve.connectors.formats.rejection import Rejection
from termsieve.daemon.config import load_config
from termsieve.daemon.filter.filter import Filter
from termsieve.errors import SnapshotError
from termsieve.models.learner import Learner
from termsieve.models.snapshot import kernel, lists
from termsieve.models.snapshot.format import seal, unseal
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.index import rows_of
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.window.observations import Observations
from tests.support import oracles

SEEDS = [
    b'{"id":1,"label":"a","text":"What a waste","ts":1700000000}',
    b'{"text":"\xff\xc3","label":"\xed\xa0\xbd"}',
    b'{"text":"half \\ud83d","label":"\\udc4d","other":"\\ud83d"}',
    b'{"text":"a","text":["b"],"label":1e999,"label":-0.0,"ts":"2024-01-02T03:04:05Z"}',
    b'{"text":"","label":%s,"ts":%s}' % (b"9" * 5000, b"9" * 400),
    b'{"meta":{"text":"\\u0000\\"","a":[[[{}]]]},"label":{"a":1},"ts":1e999}',
]
SPLINTERS = [b'"', b"\\", b"{", b"}", b"[", b",", b"\0", b"\xff", b"\xf0\x9f", b"\\ud800", b"null"]


def mutated(rng, data):
    for _ in range(rng.randrange(4)):
        start = rng.randrange(len(data) + 1)
        other = rng.randrange(len(data) + 1)
        new = rng.choice([rng.randbytes(1), rng.choice(SPLINTERS), data[other : other + 9], b""])
        data = data[:start] + new + data[start + rng.choice([0, len(new), len(new), 5]) :]
    return data


def fuzz_records(rng, rounds):
    settings = [
        "fields.text=text,meta.text",
        "fields.time=ts",
        "window.documents=50",
        "window.age=1d",
    ]
    settings += [f"tokenizer.{name}={rng.random() < 0.5}" for name in ("phrases", "stems", "html")]
    settings += [f"tokenizer.redact={rng.choice(['null', 'email,url,phone,card'])}"]
    learner = Learner(config := load_config(overrides=settings))
    forms = "features", "tokens", "text", "vw"
    filters = {form: Filter(load_config(overrides=[*settings, f"emit={form}"])) for form in forms}
    for _ in range(rounds):
        wild = ({"text": oracles.wild_text(rng), "label": rng.choice("ab")} for _ in range(6))
        values = [
            mutated(rng, value) for value in [*SEEDS, *(json.dumps(w).encode() for w in wild)]
        ]
        for form, each in filters.items():
            each.use(learner.snapshot)
            for value, result in zip(values, each.process(values), strict=True):
                if not isinstance(result, Rejection):
                    check_output(form, value, result)
        batch = Decoder(config.fields).decode(values).accepted()
        tokens = tokenize(batch.texts, config.tokenizer)
        list(learner.run(Observations(tokens, batch.labels, times=batch.times)))
    assert learner.snapshot


def check_output(form, value, result):
    if form == "vw":
        assert result.count(b"|") == 1 and len(result.decode().splitlines()) == 1, value
        return
    # A value that a duplicate key replaces is never read, so it may be bad UTF-8.
    texts = value.decode(errors="replace"), result.decode()
    before, after = (json.loads(text, parse_int=str, parse_float=str) for text in texts)
    assert after.get("label") == before.get("label"), value
    if form == "features":
        assert all(0 < float(number) < math.inf for number in after[form].values()), value


def fuzz_tokenizer(rng, rounds):
    for _ in range(rounds):
        # A text alone in its batch has the least slack in the kernel's buffers.
        text, phrases, stems = oracles.wild_text(rng), rng.random() < 0.5, rng.random() < 0.5
        text = rng.choice([text, text[:1] * 40])
        [found] = tokenize([text], TokenizerSettings(phrases=phrases, stems=stems)).lists()
        assert found == oracles.terms(text, phrases, stems), ascii(text)


def fuzz_snapshots(rng, rounds):
    texts, labels = oracles.labelled(40)
    content, opened = unseal(Learner(load_config()).fit(texts, labels).to_bytes()), 0
    for _ in range(rounds):
        # Sealed again, since the checksum alone would stop every one of these.
        damaged = seal(mutated(rng, content))
        try:
            snapshot = Snapshot.from_bytes(rng.choice([damaged, damaged, mutated(rng, damaged)]))
        except SnapshotError:
            continue
        opened += 1
        assert len(snapshot.terms.tolist()) == len(snapshot.rows)
        for features in kernel.features(lists.overridden(snapshot, ["a"], ["b"]).table, texts[:3]):
            assert all(0 < value < math.inf for value in features.values())
    assert 0 < opened < rounds


def bounds_are_checked():
    index = np.array([[1, 1], [1, 0]], np.uint64)  # A shift of 0 sends every key out of bounds.
    try:
        rows_of(index, np.array([2], np.uint64))
    except IndexError:
        return True
    return False


if __name__ == "__main__":
    seed, rounds = map(int, sys.argv[1:])
    assert bounds_are_checked(), "set NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR"
    for fuzz, share in (fuzz_records, 1), (fuzz_tokenizer, 20), (fuzz_snapshots, 10):
        fuzz(random.Random(seed), rounds * share)
