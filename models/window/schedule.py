"""When to refresh. It depends on the documents alone, never on how they were batched."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, count, islice

from termsieve.models.settings import ModelSettings
from termsieve.models.window.retention import max_terms

FIRST_REFRESH = 6
# A filling window refreshes after STEP labelled documents: sooner at the very start, and later
# once GROWTH of them is more.
STEP, GROWTH = 20, 0.15


class Schedule:
    """A countdown to the next refresh: of documents, of labelled ones, of text, and of time."""

    def __init__(
        self, settings: ModelSettings, labelled: int = 0, now: float | None = None
    ) -> None:
        window, refresh = settings.window, settings.refresh
        self._documents = refresh.documents or max(STEP, window.documents // 5)
        self._labelled = self._documents
        if labelled < window.documents:
            self._labelled = max(FIRST_REFRESH, min(STEP, labelled // 2), int(GROWTH * labelled))
        # The window slides only at a refresh, so this bounds its memory between two.
        self._characters = max_terms(window) // 2
        self._interval = refresh.interval
        self._deadline = now + refresh.interval if now is not None and refresh.interval else None
        self._overdue = False

    @property
    def due(self) -> bool:
        return self._overdue or min(self._documents, self._labelled, self._characters) <= 0

    def hurry(self) -> None:
        self._overdue = True

    def room(
        self, texts: Sequence[str], labelled: Iterable[bool], times: Sequence[float | None] | None
    ) -> int:
        """How many of these documents come before the next refresh. At least one."""
        room = min(len(texts), self._documents)
        if self._labelled < room:
            last = islice(compress(count(1), labelled), max(0, self._labelled - 1), None)
            room = min(room, next(last, room))
        if sum(map(len, texts[:room])) > self._characters:
            sizes = accumulate(map(len, texts))
            room = next(n for n, size in enumerate(sizes, 1) if size >= self._characters)
        if deadline := self._deadline_for(times):
            late = (n for n, time in enumerate(times or (), 1) if time and time >= deadline)
            room = min(room, next(late, room))
        return max(1, room)

    def count(
        self, texts: Sequence[str], labelled: Sequence[bool], times: Sequence[float | None] | None
    ) -> None:
        self._documents -= len(texts)
        self._labelled -= sum(labelled)
        self._characters -= sum(map(len, texts))
        self._deadline = deadline = self._deadline_for(times)
        if deadline and any(time and time >= deadline for time in times or ()):
            self._overdue = True

    def _deadline_for(self, times: Sequence[float | None] | None) -> float | None:
        if self._deadline or not self._interval:
            return self._deadline
        return next((time + self._interval for time in times or () if time is not None), None)
