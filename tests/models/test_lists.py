import json
import random

import pytest

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings, StoplistSettings
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.lists import Lists, overridden
from termsieve.models.snapshot.snapshot import WARMING, Snapshot
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import tokenize
from termsieve.schema import build
from tests.support.oracles import labelled


def learnt(**tokenizer):
    return Learner(ModelSettings(tokenizer=TokenizerSettings(**tokenizer))).fit(*labelled(200))


def passing_all(texts, **tokenizer):
    settings = {f"tokenizer.{name}": value for name, value in tokenizer.items()}
    settings |= {"stoplist.method": "none", "weights.method": "counts"}
    copies = [f"{text} x{n}" for text in texts for n in range(3)]
    return Learner(build(ModelSettings, settings)).fit(copies, [None] * len(copies))


def emitted(snapshot, text, form="tokens"):
    snapshot = Snapshot.from_bytes(snapshot.to_bytes())
    (line,) = kernel.apply(snapshot.table, tokenize([text], snapshot.tokenizer), form).lines
    return json.loads(line)


def test_lists_override_the_model_once_and_for_all():
    lists = {"keep": ["THE", "Both", "of w1"], "stop": ["Redish", "unseen", "both", "a b"]}
    snapshot = overridden(learnt(), **lists)
    assert emitted(snapshot, "the redish blueish unseen both") == ["the", "blueish", "both"]
    assert overridden(snapshot, **lists).version == snapshot.version != learnt().version
    assert overridden(learnt(), [], ["a b"]).version != overridden(learnt(), ["a b"], []).version


@pytest.mark.parametrize("stems", [False, True])
@pytest.mark.parametrize("phrases", [False, True])
def test_an_entry_stops_its_sequence_and_nothing_else(phrases, stems):
    text = "we won a new phone, don't visit New York or Нижний Новгород; нижний ярус"
    snapshot = passing_all([text], phrases=phrases, stems=stems)
    snapshot = overridden(snapshot, [], ["don't", "won't", "new york", "нижний новгород"])
    assert emitted(snapshot, text, "text") == "we won a new phone visit or нижний ярус"
    left = set(emitted(snapshot, text, "features"))
    assert ("new phone" in left) == phrases
    assert not {"don t", "t visit", "visit new", "new york", "новго"} & left


@pytest.mark.parametrize(
    ("phrases", "left"), [(False, "什么 为什"), (True, "什 什么 么 为 为什 什")]
)
def test_an_entry_in_an_unspaced_script(phrases, left):
    snapshot = overridden(Snapshot.warming(TokenizerSettings(phrases)), [], ["为什么"])
    assert emitted(snapshot, "什么，为什么，为什") == left.split()


def test_a_stopped_word_takes_its_phrases_and_its_stem_there():
    snapshot = passing_all(["an interest in internet"], phrases=True, stems=True)
    snapshot = overridden(snapshot, [], ["interest", "inter milan"])
    assert emitted(snapshot, "an interest in internet") == [
        *("an", "in", "in internet", "internet", "inter")
    ]
    plain = overridden(Snapshot.warming(TokenizerSettings(stems=True)), [], ["inter milan"])
    assert emitted(plain, "internet milan") == ["internet", "inter", "milan"]


def test_a_kept_sequence_is_kept_only_there_and_is_never_trimmed():
    snapshot = overridden(learnt(), ["of the"], [])
    assert emitted(snapshot, "the redish of") == ["redish"]
    assert emitted(snapshot, "the redish of the " + "redish " * 99)[:3] == ["redish", "of", "the"]


def test_random_lists_equal_a_plain_search():
    rng, cold = random.Random(0), Snapshot.warming(TokenizerSettings())
    for _ in range(150):
        stop, keep = (
            ["".join(rng.choices("abc", k=rng.randint(1, 3))) for _ in range(n)] for n in (3, 1)
        )
        texts = ["".join(rng.choices("abcd", k=rng.randrange(9))) for _ in range(10)]
        snapshot = overridden(cold, [*map(" ".join, keep)], [*map(" ".join, stop)])
        lines = kernel.apply(snapshot.table, tokenize([*map(" ".join, texts)]), "tokens").lines
        for text, line in zip(texts, lines, strict=True):
            stopped, kept = (
                {
                    i + k
                    for entry in entries
                    for i in range(len(text))
                    if text.startswith(entry, i)
                    for k in range(len(entry))
                }
                for entries in (stop, keep)
            )
            assert json.loads(line) == [c for i, c in enumerate(text) if i not in stopped - kept]


def test_the_lists_serve_warming_and_each_model_and_say_what_they_decided():
    settings = TokenizerSettings()
    lists, model = Lists(StoplistSettings(always_stop=("redish", "a b")), settings), learnt()
    assert lists.apply(None).version == WARMING
    assert emitted(lists.apply(None), "a redish a b") == ["a"]
    assert lists.apply(model) is lists.apply(model)
    assert emitted(lists.apply(model), "redish blueish") == ["blueish"]
    assert lists.decided("redish b c", settings) == {"redish"}
    assert lists.decided("a b c", settings) == {"a", "b"}
