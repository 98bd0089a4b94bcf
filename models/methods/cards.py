"""Terms that may be a card number, or a part of one, and so must stay out of snapshots."""

import numpy as np

from termsieve.models.jit import Array, at, kernel, signed, step
from termsieve.models.text.ascii import SPACE
from termsieve.models.text.characters import code_point
from termsieve.models.window.evidence import Evidence

CARD_DIGITS = 13  # The shortest cards'.
_GROUP_DIGITS = 4
_IS_DIGIT = np.char.isdecimal(np.arange(0x20000, dtype=np.uint32).view("U1"))
# A term's digits: at its start, at its end, and in its longest run, which a space does not break.
_SHAPE = np.dtype(
    [(name, "u1") for name in ("first", "last", "longest", "number", "phrase", "opens")]
)


def publishable(evidence: Evidence) -> Array:
    """A mask of the terms that give away no card number.

    A number that is written in groups is several terms. Each of those passes only if the window
    has it `min_documents` times apart from such numbers, as it has a year or a price.
    """
    terms, settings = evidence.terms, evidence.settings
    shapes = _shapes(terms.text, terms.offsets, _IS_DIGIT, np.zeros(len(terms.keys), _SHAPE))
    safe: Array = shapes["longest"] < CARD_DIGITS
    if (opens := shapes["opens"] > 0).any():
        window = evidence.tokens, evidence.offsets
        grouped = _grouped(*window, opens, shapes, settings.tokenizer.stems)
        apart = evidence.occurrences - grouped
        safe &= (grouped == 0) | (apart >= settings.stoplist.min_documents)
    return safe


@kernel
def _shapes(text: Array, offsets: Array, is_digit: Array, shapes: Array) -> Array:
    for row in range(len(shapes)):
        shape, i, end = shapes[row], offsets[row], offsets[row + 1] - 1
        run, number = 0, True
        while i < end:
            code, i = code_point(text, i)
            if code < len(is_digit) and is_digit[at(code)]:
                run += 1
                shape["first"] += number
                shape["longest"] = max(shape["longest"], run)
            elif code == SPACE:
                shape["phrase"] = True
            else:
                run, number = 0, False
        shape["last"], shape["number"] = run, number
        shape["opens"] = run >= _GROUP_DIGITS and not shape["phrase"] and not _year(text, end, run)
    return shapes


@step
def _year(text: Array, end: int, digits: int) -> bool:
    """No card begins as a year does, so a list of years is not taken for one."""
    century = 10 * (signed(text[end - 4]) - 48) + signed(text[end - 3]) - 48
    return digits == 4 and century in (19, 20)


@kernel
def _grouped(tokens: Array, offsets: Array, opens: Array, shapes: Array, stems: bool) -> Array:
    """How often each term occurs in groups of digits that add up to a card's, or beside them."""
    counts = np.zeros(len(shapes), np.int64)
    document = last = counted = 0
    for j in range(len(tokens)):
        if not opens[tokens[j]] or j < last:
            continue
        while offsets[document] <= j:
            document += 1
        first, end = offsets[document - 1], offsets[document]
        last, digits = _run(tokens, shapes, j, end, stems)
        if last > j and digits >= CARD_DIGITS:
            for k in range(max(j - 1, first, counted), min(last + 2, end)):
                if j <= k <= last or shapes[tokens[k]]["phrase"]:
                    counts[tokens[k]] += 1
                    counted = k + 1
    return counts


@step
def _run(tokens: Array, shapes: Array, start: int, end: int, stems: bool) -> tuple[int, int]:
    """The last group of the number that opens at `start`, and its digits. That one may be short."""
    opening = shapes[tokens[start]]
    last, digits = start, signed(opening["last"])
    for j in range(start + 1, end):
        shape = shapes[tokens[j]]
        may_be_stem = stems and j == start + 1 and not opening["number"] and not shape["first"]
        if shape["phrase"] or may_be_stem:
            continue
        if shape["first"]:
            last, digits = j, digits + signed(shape["first"])
        if not shape["number"] or shape["first"] < _GROUP_DIGITS:
            break
    return last, digits
