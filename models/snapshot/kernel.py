"""The hot path: look a batch's terms up in a snapshot's table, and write the result."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

import msgspec
import numpy as np

from termsieve.models.jit import Array, at, kernel, step
from termsieve.models.snapshot.render import (
    SCALE,
    lines_of,
    render_features,
    render_terms,
    render_tokens,
)
from termsieve.models.snapshot.sequences import STOP, listed
from termsieve.models.snapshot.values import Shape, valued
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
    return Applied(lines_of(lines.data), TermCounts(*counts), weighed)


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
    return list(map(_decode_features, lines_of(lines.data)))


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
    weights, unknown = _weights(table, tokens)
    shape = Shape(table.sublinear, table.rescale, table.trim, table.taper, table.lead)
    picks, values, offsets, kept = valued(tokens.keys, tokens.offsets, weights, shape)
    if in_order:
        picks = _occurrences(tokens, weights, picks, offsets, table.trim > 0)
        values = np.full(len(picks), SCALE, np.int64)
    empty = 0
    for document in range(1, len(offsets)):
        empty += offsets[document - 1] == offsets[document]
    return picks, values, offsets, (len(tokens.keys), kept, unknown, empty)


@kernel
def _weights(table: Table, tokens: Tokens) -> tuple[Array, int]:
    """The weight of each occurrence, and the count of unknown terms."""
    rows = rows_of(table.slots, tokens.keys)
    weights, unknown = np.empty(len(rows), np.float32), 0
    for j in range(len(rows)):
        weights[j] = table.weights[at(rows[j] + 1)]
        unknown += rows[j] < 0
    for j in range(len(rows) * table.phrases):
        if rows[j] < 0 and is_phrase(tokens.text, tokens.starts[j], tokens.ends[j]):
            weights[j], unknown = 0, unknown - 1
    if len(table.fates):
        for j, fate in enumerate(listed(tokens, table.trie, table.fates)):
            if fate:
                weights[j] = _listed_weight(table, weights[j], fate)
    return weights, unknown


@step
def _listed_weight(table: Table, weight: float, fate: int) -> float:
    if fate == STOP:
        return 0.0
    weight = abs(weight) if weight else table.typical
    return -weight if table.trim else weight


@kernel
def _occurrences(tokens: Tokens, weights: Array, left: Array, offsets: Array, trim: bool) -> Array:
    """The occurrences that have a weight, and whose term is `left`. `offsets` become theirs."""
    keys, picks = tokens.keys, np.empty(len(weights), np.uint32)
    read = written = 0
    for document in range(1, len(offsets)):
        terms = set(keys[left[read : offsets[document] * trim]])
        for j in range(tokens.offsets[document - 1], tokens.offsets[document]):
            picks[at(written)] = j
            written += weights[at(j)] != 0 and (not trim or keys[at(j)] in terms)
        read, offsets[document] = offsets[document], written
    return picks[:written]
