"""The stream's own time: the median of its latest timestamps, which a stray date cannot move."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from termsieve.models.jit import Array

MEDIAN_OF = 15


class Clock:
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
        return np.where(dated, np.minimum(times, clock + age), clock)


def _medians(times: Array) -> Array:
    """The lower median of each run of MEDIAN_OF, without the NaNs that begin a stream."""
    runs = np.sort(sliding_window_view(times, MEDIAN_OF))
    middles: Array = runs[np.arange(len(runs)), ((runs == runs).sum(axis=1) - 1) // 2]
    return middles
