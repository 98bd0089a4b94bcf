"""The hot path: look a batch's terms up in a snapshot's table, and write the result."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

import msgspec
import numpy as np

from termsieve.models.jit import Array, at, kernel, step
from termsieve.models.snapshot.render import SCALE, render_features, render_terms, render_tokens
from termsieve.models.snapshot.sequences import STOP, listed
from termsieve.models.snapshot.values import Shape, merge, scaled
from termsieve.models.text.characters import TABLE
from termsieve.models.text.index import rows_of
from termsieve.models.text.packing import packed
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import Tokens, is_phrase, scan

Form = Literal["features", "tokens", "text", "vw"]
_FORMS = {form: number for number, form in enumerate(get_args(Form))}
_FEATURES, _TOKENS, _TEXT, _VW = _FORMS.values()
_decode_features = msgspec.json.Decoder(dict[str, float]).decode
# A table without its tokenizer, as a plain tuple: numba takes longer to unbox a named one than to
# filter a short text.
_Fields = tuple[Any, ...]


class Table(NamedTuple):
    """A snapshot as the kernel reads it."""

    tokenizer: TokenizerSettings | Any  # None in compiled code.
    slots: Array
    weights: Array  # That of unknown terms, then one a term. 0 stops; a negative is never trimmed.
    trie: Array  # With `fates`, the listed sequences; see `trie_of`.
    fates: Array
    typical: float  # The weight of a stopped term inside a sequence that is kept.
    phrases: bool
    sublinear: bool  # `Rule` explains these five, which are a `Shape`.
    rescale: float
    trim: float
    taper: float
    lead: float


class TermCounts(NamedTuple):
    """What became of a batch. Terms are counted each time that they occur."""

    terms: int
    kept: int
    unknown: int
    empty_documents: int


class Weighed(NamedTuple):
    """Document d has the terms `picks[offsets[d]:offsets[d+1]]` of `tokens`, with those values."""

    tokens: Tokens
    picks: Array
    values: Array
    offsets: Array


class Applied(NamedTuple):
    lines: list[bytes]  # Each document as a JSON value; for `vw`, as the features of a line.
    counts: TermCounts
    weighed: Weighed  # What the lines hold. For `tokens` and `text`: each occurrence, at 1.


def apply(table: Table, tokens: Tokens, form: Form) -> Applied:
    """Filter a batch that was tokenized with `table.tokenizer`."""
    lines, counts, picks, values, offsets = _apply(table[1:], tokens, _FORMS[form])
    weighed = Weighed(tokens, picks, values / SCALE, offsets)
    return Applied(lines.tobytes().split(b"\n")[:-1], TermCounts(*counts), weighed)


def arrays(
    table: Table, tokens: Tokens, form: Form
) -> tuple[tuple[Array, Array, Array, Array], TermCounts, Weighed]:
    """As `apply`, but in place of lines: the terms' bytes, ends and values, and the offsets.

    For `text`, a document has one term, which is its whole text.
    """
    picks, values, offsets, counts = _weigh(table[1:], tokens, form in ("tokens", "text"))
    weighed = Weighed(tokens, picks, values / SCALE, offsets)
    text, ends = render_terms(tokens, picks, offsets, form == "text")
    offsets = np.arange(len(offsets)) if form == "text" else offsets
    return (text, ends, weighed.values, offsets.astype(np.int32)), TermCounts(*counts), weighed


def features(table: Table, texts: Sequence[str]) -> list[dict[str, float]]:
    """Each text's features, as a consumer of the daemon reads them."""
    settings = table.tokenizer
    lines = _features(table[1:], packed(texts, settings), len(texts), TABLE, settings.stems)
    if len(texts) == 1:
        return [_decode_features(lines.data)]
    return list(map(_decode_features, lines.tobytes().splitlines()))


def weigh(table: Table, tokens: Tokens) -> Weighed:
    """The same features as arrays, for callers that build a matrix."""
    picks, values, offsets, _ = _weigh(table[1:], tokens, False)
    return Weighed(tokens, picks, values / SCALE, offsets)


@kernel
def _features(fields: _Fields, data: bytes, count: int, characters: Array, stems: bool) -> Array:
    """From text to lines in one call, since the calls are most of what one document costs."""
    tokens = scan(data, count, characters, Table(None, *fields).phrases, stems)
    no = bool(0)  # For a literal False, numba would compile both kernels a second time.
    picks, values, offsets, _ = _weigh(fields, tokens, no)
    return render_features(tokens, picks, values, offsets, no)


@kernel
def _apply(
    fields: _Fields, tokens: Tokens, form: int
) -> tuple[Array, tuple[int, int, int, int], Array, Array, Array]:
    in_order = form in (_TOKENS, _TEXT)
    picks, values, offsets, counts = _weigh(fields, tokens, in_order)
    if in_order:
        lines = render_tokens(tokens, picks, offsets, form == _TEXT)
    else:
        lines = render_features(tokens, picks, values, offsets, form == _VW)
    return lines, counts, picks, values, offsets


@kernel
def _weigh(
    fields: _Fields, tokens: Tokens, in_order: bool
) -> tuple[Array, Array, Array, tuple[int, int, int, int]]:
    """Each document's distinct terms, or all their occurrences; with values in units of 1/SCALE."""
    table = Table(None, *fields)
    picks, weights, offsets, unknown = _sift(table, tokens)
    empty = 0
    for document in range(1, len(offsets)):
        empty += offsets[document - 1] == offsets[document]
    shape = Shape(table.sublinear, table.rescale, table.trim, table.taper, table.lead)
    if in_order:
        if table.trim:
            ends = offsets.copy()
            left, _ = merge(tokens.keys, tokens.offsets, picks.copy(), weights, ends, shape)
            picks = _occurrences(tokens.keys, picks, offsets, left, ends)
        values, kept = np.full(len(picks), SCALE, np.int64), len(picks)
    else:
        picks, kept = merge(tokens.keys, tokens.offsets, picks, weights, offsets, shape)
        values = scaled(weights, offsets, shape)
    return picks, values, offsets, (len(tokens.keys), kept, unknown, empty)


@kernel
def _sift(table: Table, tokens: Tokens) -> tuple[Array, Array, Array, int]:
    """The occurrences that are not stopped, their weights, and the count of unknown terms."""
    picks, weights = np.empty(len(tokens.keys), np.uint32), np.empty(len(tokens.keys), np.float32)
    offsets = np.empty_like(tokens.offsets)
    offsets[0] = kept = unknown = 0
    rows = rows_of(table.slots, tokens.keys)
    fates = listed(tokens, table.trie, table.fates) if len(table.fates) else table.fates
    for document in range(1, len(offsets)):
        for j in range(tokens.offsets[document - 1], tokens.offsets[document]):
            row = at(rows[at(j)] + 1)
            weight = table.weights[row]
            unknown += row == 0
            if (
                table.phrases
                and not row
                and is_phrase(tokens.text, tokens.starts[j], tokens.ends[j])
            ):
                weight, unknown = np.float32(0), unknown - 1
            if len(fates) and fates[at(j)]:
                weight = np.float32(_listed_weight(table, weight, fates[at(j)]))
            picks[at(kept)], weights[at(kept)] = j, weight
            kept += weight != 0
        offsets[document] = kept
    return picks[:kept], weights[:kept], offsets, unknown


@step
def _listed_weight(table: Table, weight: float, fate: int) -> float:
    if fate == STOP:
        return 0.0
    weight = abs(weight) if weight else table.typical
    return -weight if table.trim else weight


@kernel
def _occurrences(keys: Array, picks: Array, offsets: Array, left: Array, ends: Array) -> Array:
    """Of each document's `picks`, those whose term is among its `left`. Works in place."""
    read = written = 0
    for document in range(1, len(offsets)):
        terms = set(keys[left[ends[document - 1] : ends[document]]])
        for pick in picks[read : offsets[document]]:
            picks[written] = pick
            written += keys[pick] in terms
        read, offsets[document] = offsets[document], written
    return picks[:written]
