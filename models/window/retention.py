"""Which documents stay in the window."""

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.window.repeats import surplus
from termsieve.models.window.settings import WindowSettings

UNLABELLED = -1
ENTRY = np.dtype(
    [
        ("label", np.int32),  # The number of a set of classes, or UNLABELLED.
        ("length", np.int32),  # In terms.
        ("arrival", np.int64),  # Documents before this one.
        ("turn", np.int64),  # Documents that had a label once this one got its first; or 0.
        ("time", np.float64),  # NaN in a stream without times.
        ("fingerprint", np.uint64),
        ("text_at", np.int64, 2),  # A source's number and an offset, or -1 and -1.
        ("label_at", np.int64, 2),
        ("gone", np.bool_),  # Replaced or erased, so it leaves at the next slide.
        ("spare", np.uint8, 7),  # Unnamed padding would hold whatever was in memory.
    ],
    align=True,
)
RESERVE = 100  # Documents of a scarce class that the others cannot push out.
PATIENCE = 10  # A class has left after this many of its usual gaps in silence.
TAG_TERMS = 20  # The name of a further tag takes the room of so many terms.
HUGE = 0.01  # A document that takes more of the room for text is the first to leave.


def max_terms(settings: WindowSettings) -> int:
    """The most occurrences of terms that a window holds: this bounds its memory."""
    return max(32_000_000, 640 * settings.documents)


def retained(
    documents: Array, rows: Array, classes: Array, now: float, settings: WindowSettings
) -> tuple[Array, int]:
    """A mask over `documents`, which are in order of arrival, and the labelled copies left out.

    `rows` are paired with `classes`. Of the documents that are young enough, room goes first to
    each class's reserve, then to labelled ones, then to unlabelled ones; the newest first.
    """
    labelled, keep = documents["label"] != UNLABELLED, ~documents["gone"]
    if settings.age:
        keep &= ~(documents["time"] < now - settings.age)
    copies = _drop_copies(documents, labelled, keep)
    # A document is counted once for each of its classes, and takes as much room.
    further = np.maximum(np.bincount(rows, minlength=len(documents)) - 1, 0)
    costs = documents["length"] + further * (documents["length"] + TAG_TERMS)
    room = max_terms(settings)
    if keep.sum() <= settings.documents and costs[keep].sum() <= room:
        return keep, copies

    rank, rows, classes = labelled.astype(np.int8), rows[keep[rows]], classes[keep[rows]]
    rank[rows[_reserved(documents["turn"][rows], classes, settings.documents)]] = 2
    if costs[keep].sum() > room:
        rank[costs > HUGE * room] -= 3
    newest = np.flatnonzero(keep & (costs <= room))[::-1]
    order = newest[np.argsort(-rank[newest], kind="stable")][: settings.documents]
    keep[:] = False
    keep[order[np.cumsum(costs[order]) <= room]] = True
    # Once more, for the texts that are left, or a second slide would change the window again.
    return keep, copies + _drop_copies(documents, labelled, keep)


def _drop_copies(documents: Array, labelled: Array, keep: Array) -> int:
    rows = np.flatnonzero(keep)
    rows = rows[surplus(documents["fingerprint"][rows], documents["length"][rows], labelled[rows])]
    keep[rows] = False
    return int(labelled[rows].sum())


def _reserved(turns: Array, classes: Array, capacity: int) -> Array:
    """The places of the newest members of each class that is still arriving, at whatever pace."""
    if not len(turns):
        return turns
    grouped = np.lexsort((turns, classes))
    turns, sizes = turns[grouped], np.bincount(classes)
    sizes = sizes[sizes > 0]
    ends = sizes.cumsum()
    gaps = (turns[ends - 1] - turns[ends - sizes]) / np.maximum(sizes - 1, 1)
    silences = turns.max() - turns[ends - 1]
    # A label seen once has no pace, so a flood of them reserves nothing.
    arriving = (sizes > 1) & (silences < np.maximum(capacity, PATIENCE * gaps))
    reserve = min(RESERVE, capacity // (2 * max(1, int(arriving.sum()))))
    firsts = np.repeat(ends - reserve * arriving, sizes)
    reserved: Array = grouped[np.arange(len(grouped)) >= firsts]
    return reserved
