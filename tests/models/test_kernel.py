import json
import random
from itertools import pairwise

import numba.core.caching
import numpy as np
import pytest

from termsieve.models import jit
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.lists import overridden
from termsieve.models.snapshot.snapshot import ROW, Rule, Snapshot
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import tokenize
from tests.support import oracles


def applied(snapshot, texts, form="features"):
    return kernel.apply(snapshot.table, tokenize(texts, snapshot.tokenizer), form)


def random_case(seed):
    rng = random.Random(seed)
    phrases, stems = bool(seed % 2), seed % 4 > 1
    texts = [oracles.wild_text(rng) * rng.choice([1, 1, 3, 70]) for _ in range(60)]
    known = sorted({term for text in texts[::2] for term in oracles.terms(text, phrases, stems)})
    rows = np.zeros(len(known), ROW)
    rows["weight"] = [rng.choice([0, 1, 1e-5, 999, rng.random()]) for _ in known]
    rows["spared"] = [rng.random() < 0.1 for _ in known]
    shape = rng.choice([0, 0.75]), seed % 3 * 5.1, rng.choice([0, 0.3]), rng.choice([0, 1.5])
    rule = Rule(rng.choice([0, 0.5]), rng.random() < 0.5, *shape)
    return Snapshot(TokenizerSettings(phrases, stems), Terms.of(known), rows, rule), texts


@pytest.mark.parametrize("seed", range(12))
def test_every_form_equals_the_oracle(seed):
    snapshot, texts = random_case(seed)
    forms = [applied(snapshot, texts, f).lines for f in ("features", "tokens", "text", "vw")]
    for text, features, tokens, joined, vw in zip(texts, *forms, strict=True):
        features, kept = json.loads(features), [term for term, _ in oracles.kept(snapshot, text)]
        assert features == pytest.approx(oracles.features(snapshot, text), rel=1e-6, abs=0.00051)
        assert all(value > 0 for value in features.values())
        assert json.loads(tokens) == kept
        assert json.loads(joined) == " ".join(t for t in kept if " " not in t and type(t) is str)
        pairs = (pair.split(":") for pair in vw.decode().split(" ")[1:])
        assert {name.replace("_", " ").strip(): float(value) for name, value in pairs} == features


@pytest.mark.parametrize("seed", range(4))
def test_one_at_a_time_batches_and_arrays_agree(seed):
    snapshot, texts = random_case(seed)
    batch = kernel.features(snapshot.table, texts)
    assert batch == [kernel.features(snapshot.table, [text])[0] for text in texts]
    tokens, picks, values, offsets = kernel.weigh(
        snapshot.table, tokenize(texts, snapshot.tokenizer)
    )
    also = applied(snapshot, texts).weighed
    assert all(map(np.array_equal, also[1:], (picks, values, offsets)))
    rows = (range(offsets[row], offsets[row + 1]) for row in range(len(texts)))
    assert batch == [{tokens.term(picks[j]): values[j] for j in row} for row in rows]


@pytest.mark.parametrize("form", ["features", "tokens", "text"])
def test_columns_hold_what_lines_do(form):
    snapshot, texts = random_case(3)
    lines, counts, weighed = applied(snapshot, texts, form)
    (text, ends, values, offsets), same, _ = kernel.arrays(snapshot.table, weighed.tokens, form)
    terms = [text[a:b].tobytes().decode() for a, b in pairwise(ends)]
    rows = [terms[a:b] for a, b in pairwise(offsets)]
    expected = [json.loads(line) for line in lines]
    assert rows == [[each] if form == "text" else list(each) for each in expected]
    assert same == counts and np.array_equal(values, weighed.values)


def test_the_counts_are_of_occurrences():
    snapshot = overridden(Snapshot.warming(TokenizerSettings()), keep=["plot"], stop=["the"])
    counts = applied(snapshot, ["the plot, the end", "The", ""]).counts
    assert counts == kernel.TermCounts(terms=5, kept=2, unknown=1, empty_documents=2)


@pytest.mark.parametrize("form", ["features", "tokens"])
def test_trimming_spares_listed_terms_and_shows_in_the_counts(form):
    rows = np.zeros(3, ROW)
    rows["weight"], rows["category"] = (0.1, 0.1, 5), -1
    terms, rule = Terms.of(["weak", "listed", "strong"]), Rule(trim=10.0)
    snapshot = overridden(Snapshot(TokenizerSettings(), terms, rows, rule), ["listed"], [])
    snapshot = Snapshot.from_bytes(snapshot.to_bytes())
    lines, counts, _ = applied(snapshot, ["weak listed strong weak", "weak weak"], form)
    assert [set(json.loads(line)) for line in lines] == [{"listed", "strong"}, {"weak"}]
    assert counts.kept == 4


def test_an_empty_batch():
    assert applied(Snapshot.warming(TokenizerSettings()), []).lines == []


def test_a_kernel_with_nowhere_to_cache_still_runs(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])

    def doubled(number):
        return 2 * number

    compiled = jit.kernel(doubled)
    assert compiled(21) == 42 and compiled.stats.cache_path is None
