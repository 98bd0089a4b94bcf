"""Chooses each snapshot's recipe by what the classifiers make of it and of its neighbours.

Its work is counted, not timed, so the same input gives the same recipes on any machine.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from termsieve.models.jit import Array
from termsieve.models.methods.fused import traits_of
from termsieve.models.methods.selection import candidates
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.tuning.classifiers import CLASSIFIERS
from termsieve.models.tuning.recipe import Recipe, Tuning
from termsieve.models.tuning.replay import Replay
from termsieve.models.tuning.sample import MAX_CLASSES, OVERHEAD, Known, Sample, sampled
from termsieve.models.window.evidence import Evidence


class Ladder(NamedTuple):
    """The values that one field of the recipe may take. It moves a rung at a time."""

    rungs: tuple[float, ...]
    effect: float = 0.4  # The usual points of a step. An estimate that is noisier is discounted.
    pull: float = (
        0.05  # A recipe must earn this many points times its squared steps from the start.
    )


LADDERS = {
    "scale": Ladder((0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8), effect=1.5, pull=0),
    "sharpness": Ladder((0, 0.3, 0.55, 0.77, 1, 1.3, 1.7, 2.2)),
    "support": Ladder((-0.25, -0.12, 0, 0.12, 0.25, 0.45, 0.7), effect=0.6),
    "lead": Ladder((0, 0.7, 1.8, 4.4)),
    "cut": Ladder((0, 0.15, 0.3)),
    "trim": Ladder((0, 1000, 350, 150, 70, 30)),
}
# Naive Bayes limits the scale, so where the user names another it starts higher.
STARTS: dict[str, dict[str, float]] = {
    "logistic": {"scale": 4},
    "passive-aggressive": {"scale": 2.8, "support": -0.12},
}
# Points that are worth the same. Most of the logistic gain is scale, which its rate also gives.
WORTH = np.array([0.3 if name == "logistic" else 1 for name in CLASSIFIERS])
LEAST_GAIN = 0.05  # Points.
FEATURE_COST = 0.5  # The points that all of the unfiltered features are worth.
DETECTABLE = 30  # Documents that can show an effect of one point. A smaller one needs more.

# Work is in terms, each scored once by all four classifiers.
BUDGET = 6e6  # A new learner has this much, and never saves up more.
TERM_INCOME, DOCUMENT_INCOME = 0.03, 3  # What a refresh earns for each one that it counts.
FRESH = 0.2  # The least share of a round's documents that are new.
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
        self._known = self._knowledge(evidence)
        return self.tuning

    def _follow(self, settings: ModelSettings) -> None:
        """Begin again if the user now names another classifier."""
        name = settings.tuning.classifier if settings.is_default else "none"
        if name != self.tuning.classifier:
            reason = "the recipe is fixed" if name == "none" else "this is the starting recipe"
            recipe = self._origin(name)
            self.tuning = replace(self.tuning, recipe=recipe, classifier=name, reason=reason)

    def _origin(self, name: str) -> Recipe:
        return replace(self._start, **STARTS.get(name, {}))

    def _take(self, evidence: Evidence, applied: Snapshot, known: Known) -> None:
        kinds = [k for k, name in enumerate(CLASSIFIERS) if self.tuning.classifier in ("any", name)]
        # Each pass over the sample has a price for its terms, which rises with the classes.
        price = 1 + min(len(evidence.classes), MAX_CLASSES) / 20
        price *= 3 + (1 + 2 * len(self._ladders)) * 2 / 3 * (1 + len(kinds)) / 5 * bool(kinds)
        size = ROUND * BUDGET / price
        new = sampled(evidence, max(self._turn, evidence.seen), applied, known, size)
        self._sample = sample = (self._sample.followed_by(new) if self._sample else new).newest(
            size
        )
        count = len(sample.lengths)
        self._unscored = min(self._unscored + len(new.lengths), count)
        self._cost = price * (len(sample.keys) + OVERHEAD * count)
        # The dearer a round, the more of its documents must be new.
        share = self._unscored / max(count, 1)
        worthwhile = count >= 10 and share >= FRESH and len(evidence.classes) > 1
        if worthwhile and self._cost <= self._budget * share**2:
            self._budget, self._unscored = self._budget - self._cost, 0
            self._round(Replay(sample), kinds)

    def _round(self, replay: Replay, kinds: Sequence[int]) -> None:
        emitted, baseline = replay.emitted, replay.baseline
        pairs = zip(
            *(each.right.mean(axis=1).tolist() for each in (emitted, baseline)), strict=True
        )
        accuracy, documents = dict(zip(CLASSIFIERS, pairs, strict=True)), emitted.right.shape[1]
        self.tuning = replace(self.tuning, documents=documents, accuracy=accuracy)
        if kinds and (moves := dict(self._moves(replay, kinds))):
            recipe = self.tuning.recipe
            changes = "; ".join(
                f"{name} went from {getattr(recipe, name):g} to {value:g} ({why})"
                for name, (value, why) in moves.items()
            )
            recipe = replace(recipe, **{name: float(value) for name, (value, _) in moves.items()})
            reason = f"on {documents:,} documents, {changes}"
            self.tuning = replace(self.tuning, recipe=recipe, reason=reason)

    def _moves(
        self, replay: Replay, kinds: Sequence[int]
    ) -> Iterator[tuple[str, tuple[float, str]]]:
        """For each field where a neighbouring rung is measurably better: that rung, and why."""
        recipe, origin = self.tuning.recipe, self._origin(self.tuning.classifier)
        baseline = replay.baseline.credit.mean(axis=1)
        # With very small values, naive Bayes names the largest class. That can beat counts.
        baseline[0] = max(baseline[0], replay.majority)
        (_, present), size = replay.tried(recipe, kinds)
        for name, (rungs, effect, pull) in self._ladders.items():
            if present.shape[1] * effect**2 < DETECTABLE * 2 / 3:
                continue
            here, home = (_nearest(rungs, getattr(each, name)) for each in (recipe, origin))
            best, move = LEAST_GAIN, None
            for there in (rung for rung in (here - 1, here + 1) if 0 <= rung < len(rungs)):
                (_, other), features = replay.tried(replace(recipe, **{name: rungs[there]}), kinds)
                gain, error = _gain(present, other, baseline[kinds], WORTH[kinds])
                growth = (features - size) / replay.size
                merit = gain * effect**2 / (effect**2 + error**2) - FEATURE_COST * growth
                merit -= pull * ((there - home) ** 2 - (here - home) ** 2)
                if merit > best:
                    why = f"{gain:+z.1f} points, {features / max(size, 1) - 1:+z.0%} features"
                    best, move = merit, (rungs[there], why)
            if move:
                yield name, move

    def _knowledge(self, evidence: Evidence) -> Known:
        rows = np.flatnonzero(candidates(evidence))
        tuned = self.tuning.classifier != "none" and len(evidence.classes) > 1
        traits = traits_of(evidence, self.tuning.recipe if tuned else None)
        return Known(evidence.terms.keys[rows], np.array([column[rows] for column in traits]))


def _gain(present: Array, other: Array, baseline: Array, worth: Array) -> tuple[float, float]:
    """The points by which `other` is better, and their standard error.

    A classifier counts for more the nearer it is to losing against its baseline.
    """
    leads = 100 * ((present + other).mean(axis=1) / 2 - baseline)
    weights = 0.4 * worth + np.logaddexp(0, -leads / 2)
    gains = 100 * weights @ (other - present) / weights.sum()
    # A handful of documents may agree by chance, so the error is at least half of one.
    return float(gains.mean()), float(np.hypot(gains.std() / len(gains) ** 0.5, 50 / len(gains)))


def _nearest(rungs: Sequence[float], value: float) -> int:
    return min(range(len(rungs)), key=lambda rung: abs(rungs[rung] - value))
