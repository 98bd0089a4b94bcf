"""When to refresh. It depends on the documents alone, never on how they were batched."""

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings

FIRST_REFRESH = 6
# A filling window refreshes after STEP labelled documents: sooner at the very start, and later
# once GROWTH of them is more.
STEP, GROWTH = 20, 0.15


class Schedule:
    """A countdown to the next refresh: of documents, of labelled ones, and of time."""

    def __init__(self, settings: ModelSettings, labelled: int = 0) -> None:
        window, refresh = settings.window, settings.refresh
        self.documents = refresh.documents or max(STEP, window.documents // 5)
        self.labelled = self.documents
        # How many more may come before a refresh that was put off has missed a whole window.
        self._grace = 0 if refresh.documents else window.documents - self.documents
        if labelled < window.documents:
            self._grace = 0
            self.labelled = max(FIRST_REFRESH, min(STEP, labelled // 2), int(GROWTH * labelled))
        self._interval = refresh.interval
        self._deadline = np.nan
        self._overdue = False

    @property
    def due(self) -> bool:
        return self._overdue or min(self.documents, self.labelled) <= 0

    @property
    def can_wait(self) -> bool:
        """Whether nothing but the default count of a full window calls for a refresh."""
        return not self._overdue and min(self.documents, self.labelled) > -self._grace

    def hurry(self) -> None:
        self._overdue = True

    def room(self, documents: Array, labelled: Array, times: Array | None) -> int:
        """How many rows come before the next refresh, given what each of them counts for."""
        return min(
            rows_until(documents, self.documents),
            rows_until(labelled, self.labelled),
            rows_until(self._late(times), 1) if times is not None else len(documents),
        )

    def count(self, documents: int, labelled: int, times: Array | None) -> None:
        self.documents -= documents
        self.labelled -= labelled
        if times is not None:
            self._overdue |= bool(self._late(times).any())

    def _late(self, times: Array) -> Array:
        """Which times are past the interval, which starts with the first time after a refresh."""
        if self._interval and np.isnan(self._deadline):
            self._deadline = times[np.isnan(times).argmin()] + self._interval
        return times >= self._deadline


def rows_until(counts: Array, total: int) -> int:
    """How many rows it takes to reach a total, or else all of them."""
    return min(int(counts.cumsum().searchsorted(total)) + 1, len(counts))
