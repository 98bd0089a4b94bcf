"""Which documents stay in the window."""

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.window.settings import WindowSettings

UNLABELLED = -1
DOCUMENT = np.dtype(
    [
        ("label", np.int32),  # A class's number, or UNLABELLED.
        ("length", np.int32),  # In terms.
        ("arrival", np.int64),  # Documents before this one.
        ("turn", np.int64),  # Labelled documents up to this one.
        ("time", np.float64),  # NaN in a stream without times.
        ("source", np.int32),
        ("offset", np.int64),
    ],
    align=True,
)
RESERVE = 100  # Documents of a scarce class that the others cannot push out.
PATIENCE = 10  # A class has left after this many of its usual gaps in silence.


def max_terms(settings: WindowSettings) -> int:
    """The most occurrences of terms that a window holds: this bounds its memory."""
    return max(32_000_000, 640 * settings.documents)


def retained(documents: Array, now: float, settings: WindowSettings) -> Array:
    """A mask over `documents`, which are in order of arrival.

    Of those young enough, room goes first to each class's reserve, then to labelled documents,
    then to recent unlabelled ones; the newest first.
    """
    labelled = documents["label"] != UNLABELLED
    recent = documents["arrival"] > documents["arrival"][-1] - settings.documents
    keep: Array = labelled | recent
    if settings.age:
        keep &= ~(documents["time"] < now - settings.age)
    lengths = documents["length"]
    if keep.sum() <= settings.documents and lengths[keep].sum() <= max_terms(settings):
        return keep

    rank = labelled.astype(np.int8)
    rank[_reserves(documents, np.flatnonzero(keep & labelled), settings.documents)] = 2
    newest = np.flatnonzero(keep)[::-1]
    order = newest[np.argsort(-rank[newest], kind="stable")][: settings.documents]
    keep[:] = False
    keep[order[np.cumsum(lengths[order]) <= max_terms(settings)]] = True
    return keep


def _reserves(documents: Array, candidates: Array, capacity: int) -> Array:
    """The newest documents of each class that is still arriving, at whatever pace it has."""
    if not len(candidates):
        return candidates
    grouped = candidates[np.argsort(documents["label"][candidates], kind="stable")]
    turns = documents["turn"][grouped]
    _, starts, sizes = np.unique(documents["label"][grouped], return_index=True, return_counts=True)
    ends = starts + sizes
    gaps = (turns[ends - 1] - turns[starts]) / np.maximum(sizes - 1, 1)
    silences = documents["turn"][-1] - turns[ends - 1]
    # A label seen once has no pace, so a flood of them reserves nothing.
    arriving = (sizes > 1) & (silences < np.maximum(capacity, PATIENCE * gaps))
    reserve = min(RESERVE, capacity // (2 * max(1, int(arriving.sum()))))
    firsts = np.repeat(ends - reserve * arriving, sizes)
    reserved: Array = grouped[np.arange(len(grouped)) >= firsts]
    return reserved
