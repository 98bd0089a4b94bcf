"""The daemon's learner, fed a document at a time at the cost of a batch."""

from collections.abc import Sequence

from termsieve.models.learner import Learner
from termsieve.models.snapshot.snapshot import Snapshot

_LONG = 1000  # Characters.


class Stream:
    """Holds documents back while no refresh can fall due, so the snapshots are the daemon's.

    With a pinned snapshot it learns nothing.
    """

    def __init__(self, learner: Learner, pinned: Snapshot | None = None) -> None:
        self.learner, settings = learner, learner.settings
        lists = settings.stoplist.always_keep, settings.stoplist.always_stop
        self.snapshot = pinned or Snapshot.warming(settings.tokenizer).overridden(*lists)
        self._pinned = pinned is not None
        self._texts: list[str] = []
        self._labels: list[object] = []
        self._longest = -1
        self._room = 0

    def learn_one(self, text: str, label: object) -> None:
        self._texts.append(text)
        self._labels.append(label)
        if len(text) > self._longest:
            # The room if every document were labelled and rather long is never too much.
            self._longest, most = max(2 * len(text), _LONG), self.learner.drift.room
            self._room = self.learner.room([" " * self._longest] * most, ["labelled"] * most)
        if len(self._texts) >= self._room:
            self.learn_many([], [])

    def learn_many(self, texts: Sequence[str], labels: Sequence[object]) -> None:
        texts, labels = [*self._texts, *texts], [*self._labels, *labels]
        self._texts, self._labels, self._longest = [], [], -1
        if self._pinned:
            return
        for _ in self.learner.steps(texts, labels):
            pass
        # Now rather than at the next step, so that transforming has nothing to change.
        if self.learner.due:
            self.learner.refresh()
        self.snapshot = self.learner.snapshot or self.snapshot

    def fit(self, texts: Sequence[str], labels: Sequence[object]) -> None:
        """Learn a whole collection, with one refresh at its end."""
        if self._pinned:
            return
        if not (snapshot := self.learner.fit(texts, labels)):
            reason = str(self.learner.obstacle).replace(
                "check fields.label", "pass y, as a string or a number for each"
            )
            raise ValueError(f"cannot fit: {reason}")
        self.snapshot = snapshot

    def refresh(self) -> Snapshot:
        self.learn_many([], [])
        self.snapshot = self.learner.refresh(retrain=True) or self.snapshot
        return self.snapshot
