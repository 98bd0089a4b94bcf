"""What each character is to the tokenizer, and what it folds to.

`fold` is the definition. `TABLE` remembers its answer for single characters, so that the kernel
can fold most text by itself. It is filled as characters are met: all of Unicode would take seconds.
"""

import unicodedata
from collections.abc import Iterable

import numpy as np
import regex

from termsieve.models.jit import Array, at, step

UNSEEN, SEPARATOR, LETTER, MARK, UNSPACED, SYMBOL, FLAG, JOINER, IGNORED = range(9)

# An entry holds up to six folded bytes, then their count, the kind and the combining class.
LENGTH_SHIFT, KIND_SHIFT, ORDER_SHIFT = 48, 51, 56
CONTEXTUAL = 1 << 55  # The result depends on its neighbours, so the whole text needs `fold`.
TABLE = np.zeros(0x110000, np.uint64)

ZWJ = "\u200d"
_SCRIPTS = "Yi Bopomofo Javanese Balinese Buginese Batak Tangut Nushu Khitan_Small_Script"
_UNSPACED = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=Complex_Context}" + "".join(
    rf"\p{{sc={script}}}" for script in _SCRIPTS.split()
)
# Stars, hearts and ticks are used as emoji are, though Unicode does not call them all so.
_SIGNS = (
    r"\p{Extended_Pictographic}\p{Sc}\u2600-\u2767\u2794-\u27bf\u2b50-\u2b59"
    r"\U0001f300-\U0001f3fa\U0001f400-\U0001f64f"
)
_KINDS = {
    MARK: r"[\p{M}\p{Emoji_Modifier}]",
    FLAG: r"\p{Regional_Indicator}",
    SYMBOL: f"[{_SIGNS}]",
    UNSPACED: rf"(?=[\p{{L}}\p{{Nl}}])[{_UNSPACED}]",
    LETTER: r"[\p{L}\p{N}]",
}
_KIND = regex.compile("|".join(f"({pattern})" for pattern in _KINDS.values()))
# Hebrew, Arabic and Syriac are written with or without these. A hamza or madda is not optional.
_VOWEL_MARKS = (
    r"\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\ufb1e\u0610-\u061a\u064b-\u0652"
    r"\u0656-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u08ca-\u08ff\u0711\u0730-\u074a"
)
_OPTIONAL = regex.compile(
    rf"(?!{ZWJ})[\p{{Default_Ignorable_Code_Point}}\N{{ARABIC TATWEEL}}{_VOWEL_MARKS}]"
)
_STRAY_JOINER = regex.compile(f"{ZWJ}(?![{_SIGNS}])")
_COMPOSES = regex.compile(r"\p{NFC_Quick_Check=Maybe}")
# Unicode counts these as letters, or as nothing; a reader sees punctuation or a gap.
_GAPS = regex.compile("[ʼ™℠\u200b\u2063\u3164\uffa0]")
# What folding leaves of İ, and the stress mark on a Cyrillic vowel.
_ACCENTS = regex.compile(r"\u0307(?<=i\p{M}{1,4})|\u0301+(?<=[аеиоуыэюяіє]\u0308?\u0301+)")
_DECOMPOSABLE = regex.compile("[^‼⁉]+")  # NFKD would turn these emoji into punctuation.
# The Thai and Lao vowels that NFKD takes apart.
_REPAIRS = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}


def fold(text: str) -> str:
    """One spelling for all the forms that a reader takes for the same text."""
    text = _OPTIONAL.sub("", _GAPS.sub(" ", text))
    text = _DECOMPOSABLE.sub(lambda run: unicodedata.normalize("NFKD", run[0]), text).casefold()
    text = _STRAY_JOINER.sub("", _OPTIONAL.sub("", _GAPS.sub(" ", text)))
    for apart, together in _REPAIRS.items():
        text = text.replace(apart, together)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", text))


def kind_of(folded: str) -> int:
    """The kind of one character of folded text."""
    if folded == ZWJ:
        return JOINER
    match = _KIND.match(folded)
    return list(_KINDS)[match.lastindex - 1] if match and match.lastindex else SEPARATOR


def meet(characters: Iterable[str]) -> None:
    """Enter characters in the table. Threads may race: they write the same values."""
    for character in characters:
        if not TABLE[ord(character)]:
            TABLE[ord(character)] = _entry(character)


def _entry(character: str) -> int:
    folded = character if character == ZWJ else fold(character)
    kinds = {kind_of(part) for part in folded}
    if not folded:
        return IGNORED << KIND_SHIFT
    if kinds == {SEPARATOR}:
        return SEPARATOR << KIND_SHIFT
    data = folded.encode()
    fits = len(data) <= min(6, 2 * len(character.encode()))
    if not fits or (len(folded) > 1 and kinds != {LETTER}):
        return SEPARATOR << KIND_SHIFT | CONTEXTUAL
    # These begin a repair, or hold the Greek mark that folds into a letter.
    unsettled = folded in "\u0e4d\u0ecd" or "\u0345" in unicodedata.normalize("NFD", character)
    return (
        int.from_bytes(data, "little")
        | len(data) << LENGTH_SHIFT
        | kinds.pop() << KIND_SHIFT
        | (CONTEXTUAL if unsettled or _COMPOSES.match(folded) else 0)
        | unicodedata.combining(folded[0]) << ORDER_SHIFT
    )


@step
def code_point(data: bytes | Array, i: int) -> tuple[int, int]:
    """The code point at i, and where the next begins. Python encoded it, so it is valid."""
    lead = int(data[at(i)])
    if lead < 0x80:
        return lead, i + 1
    second = data[at(i + 1)] & 63
    if lead < 0xE0:
        return (lead & 31) << 6 | second, i + 2
    rest = second << 6 | data[at(i + 2)] & 63
    if lead < 0xF0:
        return (lead & 15) << 12 | rest, i + 3
    return (lead & 7) << 18 | rest << 6 | data[at(i + 3)] & 63, i + 4


meet("$")  # ASCII text skips the search for new characters.
