"""All that a learner holds of its stream: the window, what waits beside it, and the time."""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings
from termsieve.models.window.join import Join, Match
from termsieve.models.window.observations import (
    DOCUMENT,
    LABEL_ONLY,
    Held,
    Observations,
    only,
    roles,
)
from termsieve.models.window.retention import UNLABELLED
from termsieve.models.window.window import Window

MEDIAN_OF = 15


class State:
    def __init__(self, settings: ModelSettings) -> None:
        self.window = Window(settings.window)
        self.join = Join(self.window, settings)
        self.clock = Clock(settings.window.age)

    def enter(self, part: Observations, restoring: bool = False) -> list[Match]:
        """Put the documents into the window, and the labels to their documents."""
        window, rows = self.window, part.kinds == DOCUMENT
        times = self.clock.stamp(part.times, len(part))
        places, tokens = window.placed(part.positions, len(part)), only(part.tokens, rows)
        entries = window.add(tokens, times[rows], places[rows])
        if part.ids:
            return self.join.take(part, times, places, entries, restoring)
        labels = window.numbered(part.classes)[rows]
        labelled = labels != UNLABELLED
        entries["label"], entries["turn"] = labels, (window.turn + labelled.cumsum()) * labelled
        entries["label_at"][labelled] = entries["text_at"][labelled]
        window.turn += int(labelled.sum())
        return []

    def bound(self) -> None:
        """Let go of all that is past its bounds."""
        self.join.bring_back()
        self._keep(self.window.retained(self.clock.now))
        self.join.expire(self.clock.now)

    def held(self) -> dict[str, Held]:
        """For each source, the records from which `restore` makes this learner's state again."""
        entries = self.window.documents[~self.window.documents["gone"]]
        texts, waiting, labels = self.join.places()
        places = np.r_[entries["text_at"], texts], waiting, np.r_[entries["label_at"], labels]
        offsets = map(self.window.by_source, places)
        return dict(zip(self.window.ends, map(Held, *offsets), strict=True))

    def restore(self, batch: Observations, held: Mapping[str, Held]) -> None:
        """Take what another learner `held` of these rows. They may come in any order."""
        if not len(batch):
            return
        assert batch.positions
        inside, waiting, labelled = roles(batch.positions, held)
        part = batch.part(slice(None))
        part.classes = [x if kept else () for x, kept in zip(batch.classes, labelled, strict=True)]
        part.kinds = np.where(inside | waiting, DOCUMENT, LABEL_ONLY)
        first, untimely = len(self.window), self.clock.untimely
        self.enter(part, restoring=True)
        self.clock.untimely = untimely
        outside = first + np.flatnonzero(waiting[inside | waiting])
        self.join.release(outside)
        self.window.documents["gone"][outside] = True
        self.join.mark_seen()
        if self.window.overgrown:
            self._keep(~self.window.documents["gone"])

    def _keep(self, documents: Array) -> None:
        self.join.release(np.flatnonzero(~documents))
        self.window.keep(documents)


class Clock:
    """The stream's own time: the median of its latest ones, which a stray date cannot move."""

    def __init__(self, age: float | None) -> None:
        self.now = np.nan  # Until a row has a time.
        self.untimely = 0  # Rows that came later, or earlier, than the window's age.
        self._age = age
        self._latest = np.full(MEDIAN_OF, np.nan)

    def stamp(self, times: Array | None, count: int) -> Array:
        """Times to expire by: the stream's where there is none, and at most an age ahead of it."""
        if times is None:
            return np.full(count, self.now)
        dated = ~np.isnan(times)
        history = np.concatenate([self._latest, times[dated]])
        self._latest = history[-MEDIAN_OF:]
        self.now = float(_medians(self._latest)[0])
        if not self._age and dated.all():
            return times
        clock, age = _medians(history)[np.cumsum(dated)], self._age or np.inf
        self.untimely += int((abs(times - clock) > age).sum())
        stamps: Array = np.where(dated, np.minimum(times, clock + age), clock)
        return stamps


def _medians(times: Array) -> Array:
    """The lower median of each run of MEDIAN_OF, without the NaNs that begin a stream."""
    runs = np.sort(sliding_window_view(times, MEDIAN_OF))
    middles: Array = runs[np.arange(len(runs)), ((runs == runs).sum(axis=1) - 1) // 2]
    return middles
