"""From the weights of a document's occurrences to the values of its distinct terms."""

from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array, at, kernel, signed, step
from termsieve.models.snapshot.render import SCALE

LEAD_TERMS = 8  # A term this far into a document gets half of `lead`.
_LOGS = 1 + np.log(np.arange(1, 65))
_ROOMY = 2**11  # Slots. More would have fewer collisions, but outgrow the cache.
_SPARED = 2**31  # In a tally: a list keeps the term at one of its places.


class Shape(NamedTuple):
    """The part of a `Rule` that looks at a whole document."""

    sublinear: bool
    rescale: float
    trim: float
    taper: float
    lead: float


class _Scratch(NamedTuple):
    """Room for one document, which stays in the processor's nearest cache."""

    keys: Array  # With `tallies`, a hash table of its terms. It is empty between documents.
    tallies: Array
    picks: Array  # From here on, one for each of its terms.
    slots: Array
    counts: Array
    values: Array  # A negative one is never trimmed.


@kernel
def valued(
    keys: Array, firsts: Array, weights: Array, shape: Shape
) -> tuple[Array, Array, Array, int]:
    """The features, given each occurrence's weight or 0, and where each document starts.

    Returns each one's first occurrence, its value in units of 1/SCALE, where each document's
    features start, and how many occurrences they all stand for.
    """
    longest = 1
    for document in range(1, len(firsts)):
        longest = max(longest, firsts[document] - firsts[document - 1])
    size = 16
    while size < max(2 * longest, min(8 * len(keys), _ROOMY)):
        size *= 2
    columns, table = np.empty((3, longest), np.uint32), np.zeros(size, np.uint64)
    tallies, values = np.zeros(size, np.uint32), np.empty(longest, np.float32)
    terms = _Scratch(table, tallies, columns[0], columns[1], columns[2], values)

    picks, units = np.empty(len(keys), np.uint32), np.empty(len(keys), np.int64)
    offsets, kept = np.zeros(len(firsts), np.int64), 0
    for document in range(1, len(firsts)):
        first, start = firsts[document - 1], offsets[document - 1]
        count = _tally(terms, keys, weights, first, firsts[document])
        _value(terms, count, weights, first, shape)
        if shape.trim:
            count = _trim(terms, count, shape.trim)
        scale = _scale(terms.values, count, shape)
        for j in range(count):
            picks[at(start + j)], kept = terms.picks[j], kept + signed(terms.counts[j])
            units[at(start + j)] = max(1, int(terms.values[j] * scale + 0.5))
        offsets[document] = start + count
    return picks[: offsets[-1]], units[: offsets[-1]], offsets, kept


@step
def _tally(terms: _Scratch, keys: Array, weights: Array, start: int, end: int) -> int:
    """Enter the occurrences that have a weight, and return how many distinct terms they are.

    Whether a term is stopped, or is a repeat, cannot be predicted, so neither takes a branch.
    """
    passed = count = 0
    for j in range(start, end):
        terms.picks[at(passed)] = j
        passed += weights[at(j)] != 0
    mask = at(len(terms.keys) - 1)
    for j in range(passed):
        pick = terms.picks[j]
        key = keys[pick]
        # The stride keeps keys that share a slot from sharing the rest of their path.
        slot, stride = key >> at(20) & mask, key >> at(44) | at(1)
        while min(terms.keys[slot], terms.keys[slot] ^ key):  # Taken, and by another key.
            slot = slot + stride & mask
        tally = terms.tallies[slot]
        terms.keys[slot], terms.tallies[slot] = key, tally + 1 | _SPARED * (weights[pick] < 0)
        terms.picks[at(count)], terms.slots[at(count)] = pick, slot
        count += tally == 0
    return count


@step
def _value(terms: _Scratch, count: int, weights: Array, first: int, shape: Shape) -> None:
    """Take each term out of the table, and weigh it by its repeats and its place."""
    for j in range(count):
        pick, slot = terms.picks[j], terms.slots[j]
        tally = signed(terms.tallies[slot])
        terms.keys[slot] = terms.tallies[slot] = 0
        terms.counts[j] = repeats = tally & ~_SPARED
        early = 1 + shape.lead * LEAD_TERMS / (LEAD_TERMS + signed(pick) - first)
        value = abs(weights[pick]) * ((_damped(repeats) if shape.sublinear else repeats) * early)
        terms.values[j] = -value if tally & _SPARED else value


@step
def _trim(terms: _Scratch, count: int, trim: float) -> int:
    """Drop the terms below the document's floor, and lower the others by half of it.

    The floor nears the root mean square as a document outgrows `trim` terms, so a short one loses
    little and the strongest term always stays.
    """
    values, squares, left = terms.values, 0.0, 0
    for j in range(count):
        squares += values[j] ** 2
    floor = np.sqrt(squares / (count + trim))
    for j in range(count):
        value = values[j] if values[j] > 0 else max(-values[j], floor)
        terms.picks[at(left)], terms.counts[at(left)] = terms.picks[j], terms.counts[j]
        values[at(left)] = value - floor / 2
        left += value >= floor
    return left


@step
def _scale(values: Array, count: int, shape: Shape) -> float:
    """What gives the values their mean, in units of 1/SCALE."""
    if not shape.rescale:
        return SCALE
    total = 0.0
    for j in range(count):
        total += values[j]
    return float(SCALE * (shape.rescale / max(count, 1) ** shape.taper) * count / total)


@step
def _damped(count: int) -> float:
    return float(_LOGS[at(count - 1)] if count <= len(_LOGS) else 1 + np.log(count))
