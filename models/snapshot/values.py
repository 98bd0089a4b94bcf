"""From the weights of a document's occurrences to the values of its distinct terms."""

from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array, at, kernel, signed, step
from termsieve.models.snapshot.render import SCALE

LEAD_TERMS = 8  # A term this far into a document gets half of `lead`.
_LOGS = 1 + np.log(np.arange(1, 65))


class Shape(NamedTuple):
    """The part of a `Rule` that looks at a whole document."""

    sublinear: bool
    rescale: float
    trim: float
    taper: float
    lead: float


@kernel
def valued(keys: Array, firsts: Array, weights: Array, shape: Shape) -> tuple[Array, Array, Array]:
    """The picks, values and offsets of the features, given each occurrence's weight or 0."""
    picks, kept = np.empty(len(keys), np.uint32), np.empty(len(keys), np.float32)
    offsets, size = np.zeros_like(firsts), 0
    for document in range(1, len(firsts)):
        for j in range(firsts[document - 1], firsts[document]):
            picks[at(size)], kept[at(size)] = j, weights[at(j)]
            size += weights[at(j)] != 0
        offsets[document] = size
    picks, _ = merge(keys, firsts, picks[:size], kept, offsets, shape)
    return picks, scaled(kept, offsets, shape).astype(np.float32) / np.float32(SCALE), offsets


@kernel
def merge(
    keys: Array, firsts: Array, picks: Array, weights: Array, offsets: Array, shape: Shape
) -> tuple[Array, int]:
    """Each document's distinct terms, and how many occurrences they stand for.

    `firsts` says where each document starts in `keys`, and `offsets` where it does in `picks`.
    Works in place, and leaves the terms' values in `weights`.
    """
    longest = 0
    for document in range(1, len(offsets)):
        longest = max(longest, offsets[document] - offsets[document - 1])
    size = 64
    while size < 4 * longest:
        size *= 2
    seen, counts = np.zeros(size, np.uint32), np.empty(len(picks), np.uint32)

    read = written = 0
    for document in range(1, len(offsets)):
        written = _count(keys, picks, weights, read, offsets[document], written, seen, counts)
        read, offsets[document] = offsets[document], written
    for document in range(1, len(offsets)):
        for j in range(offsets[document - 1], offsets[document]):
            place = signed(picks[at(j)]) - firsts[document - 1]
            count = _damped(counts[at(j)]) if shape.sublinear else counts[at(j)]
            weights[at(j)] *= count * (1 + shape.lead * LEAD_TERMS / (LEAD_TERMS + place))
    if shape.trim:
        written = _trim(picks, weights, counts, offsets, shape.trim)
    return picks[:written], signed(counts[:written].sum())


@step
def _trim(picks: Array, values: Array, counts: Array, offsets: Array, trim: float) -> int:
    """Drop the terms below each document's floor, and lower the others by half of it.

    The floor nears the root mean square as a document outgrows `trim` terms, so a short one loses
    little and the strongest term always stays.
    """
    start = written = 0
    for document in range(1, len(offsets)):
        end, squares = offsets[document], 0.0
        for j in range(start, end):
            squares += values[at(j)] ** 2
        floor = np.sqrt(squares / (end - start + trim))
        for j in range(start, end):
            value = values[at(j)] if values[at(j)] > 0 else max(-values[at(j)], floor)
            picks[at(written)], counts[at(written)] = picks[at(j)], counts[at(j)]
            values[at(written)] = value - floor / 2
            written += value >= floor
        start, offsets[document] = end, written
    return written


@kernel
def scaled(values: Array, offsets: Array, shape: Shape) -> Array:
    """In units of 1/SCALE, and never 0."""
    units = np.empty(offsets[-1], np.int64)
    for document in range(1, len(offsets)):
        start, end, total = offsets[document - 1], offsets[document], 0.0
        for j in range(start, end):
            total += values[at(j)]
        mean = shape.rescale / max(end - start, 1) ** shape.taper
        scale = SCALE * mean * (end - start) / total if mean else SCALE
        for j in range(start, end):
            units[at(j)] = max(1, int(values[at(j)] * scale + 0.5))
    return units


@step
def _count(
    keys: Array,
    picks: Array,
    weights: Array,
    start: int,
    end: int,
    first: int,
    seen: Array,
    counts: Array,
) -> int:
    """Move a document's distinct terms to `picks[first:]`, count them, and return where they end.

    `seen` holds positions + 1, so those of earlier documents read as empty and need no clearing.
    """
    written, mask = first, at(len(seen) - 1)
    for j in range(start, end):
        key = keys[picks[at(j)]]
        # The stride keeps keys that share a slot from sharing the rest of their path.
        slot, stride = key >> at(20) & mask, key >> at(44) | at(1)
        while seen[slot] > first and keys[picks[at(seen[slot] - 1)]] != key:
            slot = slot + stride & mask
        if seen[slot] > first:
            counts[at(seen[slot] - 1)] += 1
            # A term that a list keeps at one of its places is not trimmed.
            weights[at(seen[slot] - 1)] = min(weights[at(seen[slot] - 1)], weights[at(j)])
        else:
            picks[at(written)], weights[at(written)] = picks[at(j)], weights[at(j)]
            counts[at(written)] = 1
            written += 1
            seen[slot] = written
    return written


@step
def _damped(count: int) -> float:
    return float(_LOGS[at(count - 1)] if count <= len(_LOGS) else 1 + np.log(count))
