"""Chooses each snapshot's recipe by what the classifiers make of it and of its neighbours.

Its work is counted, not timed, so the same input gives the same recipes on any machine.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from termsieve.models.methods.fused import traits_of
from termsieve.models.methods.selection import candidates
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.tuning.classifiers import CLASSIFIERS
from termsieve.models.tuning.recipe import Recipe, Tuning
from termsieve.models.tuning.replay import Replay
from termsieve.models.tuning.sample import MAX_CLASSES, OVERHEAD, Known, Sample, sampled
from termsieve.models.tuning.search import LADDERS, Ladder, Search
from termsieve.models.window.evidence import Evidence

# A user who names a classifier wants its accuracy first. Only naive Bayes limits the scale.
_FULLER = {"cut": 0.0, "trim": 1000.0}
STARTS = {
    "naive-bayes": _FULLER,
    "softmax": _FULLER,
    "logistic": _FULLER | {"scale": 4.0},
    "passive-aggressive": _FULLER | {"scale": 2.8, "support": -0.12},
}

# Work is in terms, each scored once by all four classifiers.
BUDGET = 8e6  # A new learner has this much, and never saves up more.
TERM_INCOME, DOCUMENT_INCOME = 0.03, 3  # What a refresh earns for each one that it counts.
LEAST_DOCUMENTS = 10
FRESH = 0.3  # The least share of a round's documents that are new.
ROUND = 0.4  # The most of the budget that one round takes, which bounds the sample.


class Tuner:
    """Call `step` at every refresh. With a method that the user chose, it only measures."""

    def __init__(
        self,
        last: Tuning | None = None,
        start: Recipe | None = None,
        ladders: Mapping[str, Ladder] = LADDERS,
    ) -> None:
        self.tuning = last or Tuning(start or Recipe())
        self._start, self._ladders = start or Recipe(), ladders
        self._known: Known | None = None  # As of the last refresh, like `_turn`.
        self._turn = 0
        self._sample: Sample | None = None
        self._unscored = 0  # Of the sample's documents.
        self._budget, self._cost = BUDGET, 0.0

    def step(self, evidence: Evidence, applied: Snapshot) -> Tuning:
        """Score the documents whose labels are new. `applied` is what they were emitted under."""
        self._follow(evidence.settings)
        income = TERM_INCOME * len(evidence.tokens) + DOCUMENT_INCOME * evidence.size
        self._budget = min(self._budget + income, BUDGET)
        if self._known and self._budget >= self._cost:
            self._take(evidence, applied, self._known)
        self._turn = max(self._turn, int(evidence.turns.max(initial=0)))
        self._known = self._knowledge(evidence) if len(evidence.classes) > 1 else None
        return self.tuning

    def _follow(self, settings: ModelSettings) -> None:
        """Begin again if the user now names another classifier."""
        name = settings.tuning.classifier if settings.is_default else "none"
        if name != self.tuning.classifier:
            reason = "the recipe is fixed" if name == "none" else "this is the starting recipe"
            recipe = replace(self._start, **STARTS.get(name, {}))
            self.tuning = replace(self.tuning, recipe=recipe, classifier=name, reason=reason)

    def _take(self, evidence: Evidence, applied: Snapshot, known: Known) -> None:
        kinds = [k for k, name in enumerate(CLASSIFIERS) if self.tuning.classifier in ("any", name)]
        # Three passes measure, and each recipe takes two thirds of one. Measuring alone is charged
        # as a whole round, so that it takes less time instead of a larger sample.
        tries = (1 + 2 * len(self._ladders)) * 2 / 3 * (0.4 if len(kinds) == 1 else 1)
        price = (3 + tries) * (1 + min(len(evidence.classes), MAX_CLASSES) / 20)
        size = ROUND * BUDGET / price
        new = sampled(evidence, max(self._turn, evidence.seen), applied, known, size)
        sample = self._sample.followed_by(new) if self._sample else new
        self._sample = sample = sample.newest(size)
        count = len(sample.lengths)
        self._unscored = min(self._unscored + len(new.lengths), count)
        self._cost = price * (len(sample.keys) + OVERHEAD * count)
        # The dearer a round, the more of its documents must be new.
        share = self._unscored / max(count, 1)
        worthwhile = count >= LEAST_DOCUMENTS and share >= FRESH
        if worthwhile and self._cost <= self._budget * share**2:
            self._budget, self._unscored = self._budget - self._cost, 0
            self._round(Replay(sample), kinds)

    def _round(self, replay: Replay, kinds: Sequence[int]) -> None:
        right = np.array([replay.emitted.right, replay.baseline.right])
        accuracy = dict(zip(CLASSIFIERS, map(tuple, right.mean(axis=2).T.tolist()), strict=True))
        documents = right.shape[2]
        self.tuning = replace(self.tuning, documents=documents, accuracy=accuracy)
        recipe = self.tuning.recipe
        if kinds and (moves := Search(replay, recipe, kinds).moves(self._ladders)):
            changes = {name: value for move in moves for name, value in move.changes.items()}
            reason = f"on {documents:,} documents, {'; '.join(move.why for move in moves)}"
            self.tuning = replace(self.tuning, recipe=replace(recipe, **changes), reason=reason)

    def _knowledge(self, evidence: Evidence) -> Known:
        rows = np.flatnonzero(candidates(evidence))
        tuned = self.tuning.classifier != "none"
        traits = traits_of(evidence, self.tuning.recipe if tuned else None)
        return Known(evidence.terms.keys[rows], np.array([column[rows] for column in traits]))
