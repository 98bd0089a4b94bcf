import json
import random

import numba.core.caching
import numpy as np
import pytest

from termsieve.models import jit
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import ROW, Rule, Snapshot
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import tokenize
from tests.support import oracles


def random_case(seed):
    rng = random.Random(seed)
    phrases = bool(seed % 2)
    texts = [oracles.wild_text(rng) * rng.choice([1, 1, 3, 70]) for _ in range(60)]
    known = sorted({term for text in texts[::2] for term in oracles.terms(text, phrases)})
    rows = np.zeros(len(known), ROW)
    rows["weight"] = [rng.choice([0, 1, 1e-5, 999, rng.random()]) for _ in known]
    rows["spared"] = [rng.random() < 0.1 for _ in known]
    rule = Rule(rng.choice([0, 0.5]), rng.random() < 0.5, rng.choice([0, 0.75]), seed % 3 * 5.1)
    return Snapshot(TokenizerSettings(phrases), Terms.of(known), rows, rule), texts


@pytest.mark.parametrize("seed", range(12))
def test_every_form_equals_the_oracle(seed):
    snapshot, texts = random_case(seed)
    forms = [
        kernel.apply(snapshot.table, texts, f)[0] for f in ("features", "tokens", "text", "vw")
    ]
    for text, features, tokens, joined, vw in zip(texts, *forms, strict=True):
        features, kept = json.loads(features), [term for term, _ in oracles.kept(snapshot, text)]
        assert features == pytest.approx(oracles.features(snapshot, text), rel=1e-6, abs=0.00051)
        assert all(value > 0 for value in features.values())
        assert json.loads(tokens) == kept
        assert json.loads(joined) == " ".join(term for term in kept if " " not in term)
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
    rows = (range(offsets[row], offsets[row + 1]) for row in range(len(texts)))
    assert batch == [{tokens.term(picks[j]): values[j] for j in row} for row in rows]


def test_the_tally_counts_occurrences():
    snapshot = Snapshot.warming(TokenizerSettings()).overridden(keep=["plot"], stop=["the"])
    _, tally = kernel.apply(snapshot.table, ["the plot, the end", "The", ""], "features")
    assert tally == kernel.Tally(terms=5, kept=2, unknown=1, empty_documents=2)


@pytest.mark.parametrize("form", ["features", "tokens"])
def test_trimming_spares_listed_terms_and_shows_in_the_tally(form):
    rows = np.zeros(3, ROW)
    rows["weight"], rows["category"] = (0.1, 0.1, 5), -1
    terms, rule = Terms.of(["weak", "listed", "strong"]), Rule(trim=10.0)
    snapshot = Snapshot(TokenizerSettings(), terms, rows, rule).overridden(["listed"], [])
    table = Snapshot.from_bytes(snapshot.to_bytes()).table
    lines, tally = kernel.apply(table, ["weak listed strong weak", "weak weak"], form)
    assert [set(json.loads(line)) for line in lines] == [{"listed", "strong"}, {"weak"}]
    assert tally.kept == 4


def test_an_empty_batch():
    assert kernel.apply(Snapshot.warming(TokenizerSettings()).table, [], "features")[0] == []


def test_a_kernel_with_nowhere_to_cache_still_runs(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])

    def doubled(number):
        return 2 * number

    compiled = jit.kernel(doubled)
    assert compiled(21) == 42 and compiled.stats.cache_path is None
