"""The tokenizer and the kernel again, in plain Python, and random text to compare them on."""

import math
import random
from collections import Counter

import regex

from termsieve.models.text import characters as ch
from termsieve.models.text.cleaning import without_codes
from termsieve.models.text.tokenizer import MAX_TERM_BYTES

_LETTERS = {
    ch.SEPARATOR: " ",
    ch.LETTER: "L",
    ch.MARK: "M",
    ch.UNSPACED: "U",
    ch.SYMBOL: "S",
    ch.FLAG: "F",
    ch.JOINER: "J",
}
_UNIT = regex.compile(r"L[LM]*|UM*|(?:S|FM*F)M*(?:JSM*)*|FM*")
PIECES = [
    *"abcXYZ019 .,\n\"\\'_$€|:\0",
    *"éÉßẞİıΣςйиЙǅﬁ½…™´ʼ①ａＢ中文がかカ｡ﾞｶーนา้ำํहिन्दीொ한한ﷺ㍿",
    *"\u0301\u0316\u0307\u3099\u200b\u200d\u00ad\ufe0f\ufeff\u0640",
    *"👍🏽👨👩🇩🇪❤★‼بَِّאָ",
    *["\x1b[1;31mx", "영화가", "за\u0301"],
    *["\ud83d", "word ", "Word", "internationalisation ", "x" * 130],
]


def wild_text(rng):
    if rng.random() < 0.2:
        return "".join(chr(rng.randrange(0x30000 >> rng.randrange(12))) for _ in range(12))
    return "".join(rng.choices(PIECES, k=rng.randrange(25)))


def stem(word):
    head = next(
        word[:n]
        for n in range(1, len(word) + 1)
        if n == len(word) or sum(2.5 if "가" <= c <= "힣" else 1 for c in word[:n]) >= 5
    )
    return None if head == word or regex.search("[0-9\u200d]", head) else head


class Stem(str):
    """An occurrence that is a stem."""


def terms(text, phrases=False, stems=False):
    text = ch.fold(without_codes(text.encode(errors="replace").decode()))
    kinds = "".join(_LETTERS[ch.kind_of(character)] for character in text)
    spans = [match.span() for match in _UNIT.finditer(kinds)]
    found, in_run = [], False
    for (a, b), (c, d) in zip(spans, [*spans[1:], (None, None)], strict=False):
        runs_on = c is not None and kinds[a] == kinds[c] == "U" and b == c
        if phrases or not (runs_on or in_run):
            found.append(word := text[a:b])
            if stems and len(word.encode()) <= MAX_TERM_BYTES and stem(word):
                found.append(Stem(stem(word)))
        if runs_on or (phrases and c is not None):
            found.append(text[a:b] + ("" if runs_on else " ") + text[c:d])
        in_run = runs_on
    return [term for term in found if len(term.encode()) <= MAX_TERM_BYTES]


def kept(snapshot, text):
    """Each occurrence that is neither stopped nor trimmed, with its weight."""
    left = _values(snapshot, text)
    return [(term, weight) for term, weight in _unstopped(snapshot, text) if term in left]


def features(snapshot, text):
    values, mean = _values(snapshot, text), snapshot.rule.rescale
    mean /= max(len(values), 1) ** snapshot.rule.taper
    scale = mean * len(values) / sum(values.values()) if mean and values else 1
    return {term: max(0.001, value * scale) for term, value in values.items()}


def _unstopped(snapshot, text):
    table = dict(zip(snapshot.terms.tolist(), snapshot.weights.tolist(), strict=True))
    found = terms(text, snapshot.tokenizer.phrases, snapshot.tokenizer.stems)
    weights = (table.get(term, 0 if " " in term else snapshot.rule.unknown) for term in found)
    return [(term, weight) for term, weight in zip(found, weights, strict=True) if weight]


def _values(snapshot, text):
    rule = snapshot.rule
    values = {
        term: weight * (1 + math.log(count) if rule.sublinear else count)
        for (term, weight), count in Counter(_unstopped(snapshot, text)).items()
    }
    found = terms(text, snapshot.tokenizer.phrases, snapshot.tokenizer.stems)
    values = {t: v * (1 + rule.lead * 8 / (8 + found.index(t))) for t, v in values.items()}
    floor = math.hypot(*values.values()) / math.sqrt(len(values) + rule.trim) if rule.trim else 0
    spared = snapshot.terms.take(snapshot.rows["spared"].nonzero()[0]).tolist()
    left = (term for term, value in values.items() if value >= floor or term in spared)
    return {term: max(values[term], floor) - floor / 2 for term in left}


def labelled(count, labels=("red", "blue"), seed=0, weights=None):
    """Texts and labels. `the` is in every text, `<label>ish` in every text of its class."""
    rng = random.Random(seed)
    chosen = rng.choices(labels, weights, k=count)
    texts = [
        f"The {label}ish {label}{rng.randrange(20)} of w{rng.randrange(40)} w{rng.randrange(40)}"
        for label in chosen
    ]
    return texts, chosen
