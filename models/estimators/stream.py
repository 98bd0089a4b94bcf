"""The daemon's learner, fed a document at a time at the cost of a batch."""

from collections.abc import Sequence

from termsieve.models.estimators.columns import BATCH
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.vectors.table import WordVectors
from termsieve.models.window.observations import Observations


class Stream:
    """Holds documents back while no refresh can fall due, so the snapshots are the daemon's.

    With a pinned snapshot it learns nothing. Its estimator's lock must be held for all but reading
    `snapshot`, and `pooled`: the vectors to emit the mean of, if any.
    """

    def __init__(
        self, learner: Learner, pinned: Snapshot | None = None, pooled: WordVectors | None = None
    ) -> None:
        self.learner, self.pinned, self.pooled = learner, pinned, pooled
        self._lists = Lists(learner.settings.stoplist, learner.settings.tokenizer)
        self._texts: list[str] = []
        self._labels: list[object] = []
        self._follow()

    def learn_one(self, text: str, label: object) -> None:
        self._texts.append(text)
        self._labels.append(label)
        self._characters -= len(text)
        if len(self._texts) >= self._documents or self._characters <= 0:
            self.learn_many([], [])

    def learn_many(self, texts: Sequence[str], labels: Sequence[object]) -> None:
        texts, labels, learner = [*self._texts, *texts], [*self._labels, *labels], self.learner
        self._texts, self._labels = [], []
        if self.pinned:
            return
        for start in range(0, len(texts), BATCH):
            rows = slice(start, start + BATCH)
            batch = Observations.of(texts[rows], labels[rows], learner.settings.tokenizer)
            for _ in learner.run(batch):
                pass
        # Now rather than at the next step, so that transforming has nothing to change.
        if learner.due:
            learner.refresh()
        self._follow()

    def fit(self, texts: Sequence[str], labels: Sequence[object]) -> None:
        """Learn a whole collection, with one refresh at its end."""
        if not self.pinned and not self.learner.fit(texts, labels):
            reason = str(self.learner.obstacle).replace(
                "check fields.label", "pass y, as a string or a number for each"
            )
            raise ValueError(f"cannot fit: {reason}")
        self._follow()

    def refresh(self) -> Snapshot:
        self.learn_many([], [])
        self.learner.refresh(retrain=True)
        self._follow()
        return self.snapshot

    def configure(self, settings: ModelSettings) -> None:
        """Go on with the same window, under settings that only decide what is made of it."""
        self.learner.settings = settings
        self.learner.refresh()
        self._lists = Lists(settings.stoplist, settings.tokenizer)
        self._follow()

    def _follow(self) -> None:
        self.snapshot = self._lists.apply(self.pinned or self.learner.model)
        self._documents, self._characters = self.learner.slack
