import random
import unicodedata

import pytest

from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import MAX_TERM_BYTES, tokenize
from tests.support import oracles


def terms(text, phrases=False):
    return tokenize([text], TokenizerSettings(phrases)).lists()[0]


@pytest.mark.parametrize(("phrases", "stems"), [(False, False), (True, True), (False, True)])
def test_the_kernel_equals_the_oracle(phrases, stems):
    rng = random.Random(phrases + stems)
    texts = [oracles.wild_text(rng) for _ in range(2500)]
    expected = [oracles.terms(text, phrases, stems) for text in texts]
    # A character is folded by Python when first met, and by the table from then on.
    for _ in range(2):
        tokens = tokenize(texts, TokenizerSettings(phrases, stems))
        for text, found, wanted in zip(texts, tokens.lists(), expected, strict=True):
            assert found == wanted, ascii(text)
    assert tokens.stems().tolist() == [type(t) is oracles.Stem for each in expected for t in each]


def test_a_stem_follows_its_word_where_it_is_shorter():
    text = "Running runs short 1234567 영화가 영화 прекрасный 👨‍👩‍👧‍👦 打电话"
    found = tokenize([text], TokenizerSettings(stems=True)).lists()[0]
    stems = "running runni runs short 1234567 영화가 영화 영화 прекрасный прекр 👨‍👩‍👧‍👦 打电 电话"
    assert found == stems.split()
    listed = Terms.of(["runni", "running", "running on", "on it", "walking"])
    assert listed.stems().tolist() == [-1, 0, -1, -1, -1]


def test_spelt_terms_become_the_tokens_that_they_were():
    texts = ["running runni short", "", "runni running on"]
    tokens = tokenize(texts, TokenizerSettings(phrases=True, stems=True))
    again = Terms.of(map(tokens.term, range(len(tokens.keys)))).as_tokens(tokens.offsets, True)
    assert again.lists() == tokens.lists()
    assert again.stems().tolist() == tokens.stems().tolist()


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
        ("late\u200bparcel\u3164again", "late parcel again"),
        ("\x1b[1;31mERR\x1b[0mOR\x1b[2Kdisk\x1b(B \x1b]0;title\afull\x1b", "error disk full"),
        ("★☆ good♡ ✓✗ ♪ no‼️ ⁉", "★ ☆ good ♡ ✓ ✗ ♪ no ‼ ⁉"),
        ("سأل سال ѓ", "سأل سال ѓ"),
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
        ["cooperate", "co\u00adoperate", "co\u2060oper\u200date", "\ufeffcooperate\u200e"],
        ["ガッコウ", "ｶﾞｯｺｳ"],
        ["fine", "ﬁne", "𝐟𝐢𝐧𝐞", "fine™"],
        ["❤", "❤\ufe0f"],
        ["كتاب", "كتـــاب", "كِتَابٌ"],
        ["שלום", "שָׁלוֹם"],
        ["замок", "за\u0301мок"],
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


def test_ascii_words_of_any_length_at_any_place():
    rng = random.Random(5)
    pieces = [*map(chr, range(128)), *"é中\u0301"]
    texts = [
        "".join(
            rng.choice(["aZ9"[n % 3] * rng.randrange(70), rng.choice(pieces), " " * n])
            for n in range(rng.randrange(40))
        )
        for _ in range(400)
    ]
    for batch in texts, [text for text in texts if text.isascii()]:
        assert tokenize(batch).lists() == list(map(oracles.terms, batch))
