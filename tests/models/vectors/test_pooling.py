import json
import random

import numpy as np
import pytest

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.vectors.pooling import pool, render
from termsieve.models.vectors.table import WordVectors
from tests.support.oracles import labelled


@pytest.mark.parametrize("size", [1e-30, 1, 1e37])
def test_a_vector_is_the_mean_of_the_features_vectors_at_length_one(size):
    texts, labels = labelled(200)
    snapshot = Learner(ModelSettings()).fit(texts, labels)
    words = [*random.Random(0).sample(snapshot.terms.tolist(), len(snapshot.rows) // 2), "unseen"]
    values = (np.random.default_rng(0).standard_normal((len(words), 7)) * size).astype(np.float32)
    table, texts = (
        dict(zip(words, values.astype(float), strict=True)),
        [*texts, "Unseen", "", "zzz"],
    )

    weighed = kernel.weigh(snapshot.table, tokenize(texts))
    pooled = pool(WordVectors.of_words(words, values, "sum"), weighed)

    for features, vector in zip(kernel.features(snapshot.table, texts), pooled, strict=True):
        total = sum((v * table[t] for t, v in features.items() if t in table), np.zeros(7))
        assert vector == pytest.approx(total / (np.linalg.norm(total) or 1), abs=1e-6)
    assert pooled.any(axis=1).tolist()[-3:] == [True, False, False]


def test_rendering_gives_json_to_three_decimals():
    pooled = np.random.default_rng(0).uniform(-1, 1, (500, 4)).astype(np.float32)
    pooled[0] = -1, 1, -0.0001, 0.05
    lines = render(pooled)
    assert lines[0] == b"[-1.0,1.0,0.0,0.05]"
    assert np.array([json.loads(line) for line in lines]) == pytest.approx(pooled, abs=0.000501)
    assert render(pooled[:0]) == []
