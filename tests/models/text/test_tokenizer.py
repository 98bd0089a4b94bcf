import random
import unicodedata

import pytest

from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import MAX_TERM_BYTES, tokenize
from tests.support import oracles


def terms(text, phrases=False):
    return tokenize([text], TokenizerSettings(phrases)).lists()[0]


@pytest.mark.parametrize("phrases", [False, True])
def test_the_kernel_equals_the_oracle(phrases):
    rng = random.Random(int(phrases))
    texts = [oracles.wild_text(rng) for _ in range(4000)]
    expected = [oracles.terms(text, phrases) for text in texts]
    # A character is folded by Python when first met, and by the table from then on.
    for _ in range(2):
        for text, found, wanted in zip(
            texts, tokenize(texts, TokenizerSettings(phrases)).lists(), expected, strict=True
        ):
            assert found == wanted, ascii(text)


def test_canonically_equivalent_texts_agree():
    rng = random.Random(2)
    texts = [oracles.wild_text(rng) for _ in range(2000)]
    forms = [[unicodedata.normalize(form, text) for text in texts] for form in ("NFC", "NFD")]
    assert tokenize(texts).lists() == tokenize(forms[0]).lists() == tokenize(forms[1]).lists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What a waste, _really_!", "what a waste really"),
        ("आधुनिक मानक हिन्दी", "आधुनिक मानक हिन्दी"),
        ("мой мои", "мой мои"),
        ("がっこう かっこう", "がっ っこ こう かっ っこ こう"),
        ("用iPhone打电话，好", "用 iphone 打电 电话 好"),
        ("ภาษาที่", "ภา าษ ษา าที่"),
        ("ខ្មែរ", "ខ្មែ មែរ"),
        ("한국어 문장", "한국어 문장"),
        ("great👍👍🏽 👨‍👩‍👧 🇩🇪🇫🇷", "great 👍 👍🏽 👨‍👩‍👧 🇩🇪 🇫🇷"),
        ("£5 or $7", "£ 5 or $ 7"),
        ("", ""),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    "forms",
    [
        ["café", "CAFE\u0301", "ｃａｆé"],
        ["Straße", "STRASSE", "STRAẞE"],
        ["ΟΔΟΣ", "οδος"],
        ["İstanbul", "istanbul"],
        ["don't", "don’t", "donʼt", "don´t"],
        ["cooperate", "co\u00adoperate", "co\u200boper\u200date", "\ufeffcooperate\u200e"],
        ["ガッコウ", "ｶﾞｯｺｳ"],
        ["fine", "ﬁne", "𝐟𝐢𝐧𝐞", "fine™"],
        ["❤", "❤\ufe0f"],
        ["كتاب", "كتـــاب"],
    ],
)
def test_forms_of_one_word_are_one_term(forms):
    assert all(terms(form) == terms(forms[0]) != [] for form in forms)


def test_phrases_add_pairs_and_single_characters():
    assert terms("Not good", True) == ["not", "not good", "good"]
    assert terms("中文", True) == ["中", "中文", "文"]


def test_an_overlong_word_is_dropped_and_its_neighbours_stay():
    longest = "x" * MAX_TERM_BYTES
    assert terms(f"a {longest} {longest}y b") == ["a", longest, "b"]


def test_terms_share_a_key_only_when_equal():
    words = [f"{'a' * before}b{'a' * after}" for before in range(40) for after in range(40)]
    keys = tokenize([" ".join(words), "é " + " ".join(words)]).keys
    assert len(set(keys[: len(words)])) == len(words)
    assert (keys[: len(words)] == keys[len(words) + 1 :]).all()
