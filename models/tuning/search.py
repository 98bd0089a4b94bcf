"""Which recipes to try beside the present one, and when one is measurably better."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from termsieve.models.jit import Array
from termsieve.models.tuning.recipe import Recipe
from termsieve.models.tuning.replay import Replay


class Ladder(NamedTuple):
    """The values that one field of the recipe may take. It moves a rung at a time."""

    rungs: tuple[float, ...]
    home: float  # Where it tends when the classifiers are indifferent.
    effect: float = 0.4  # The usual points of a step. An estimate that is noisier is discounted.
    pull: float = 0.05  # A recipe must earn these points times its squared steps from home.


LADDERS = {
    "scale": Ladder((0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8), 1, effect=1.5, pull=0),
    "sharpness": Ladder((0, 0.3, 0.55, 0.77, 1, 1.3, 1.7, 2.2), 1),
    "support": Ladder((-0.25, -0.12, 0, 0.12, 0.25, 0.45, 0.7), 0, effect=0.6, pull=0.12),
    "lead": Ladder((0, 0.7, 1.8, 4.4), 0.7),
    "cut": Ladder((0, 0.1, 0.25), 0.1),
    "trim": Ladder((0, 1000, 350, 150, 70, 30), 350),
}
# Tried only while some classifier loses: nearly plain counts, and the common words above all.
LEAPS = (
    {"scale": 1, "sharpness": 0.3, "support": 0, "lead": 0, "cut": 0, "trim": 0},
    {"scale": 1, "sharpness": 0.3, "support": 0.45, "lead": 0, "cut": 0, "trim": 350},
)
LEAP_EFFECT, LEAP_PULL = 1.0, 0.6
CAUTION = 0.2  # Standard errors that a gain must exceed.
LEAST_GAIN = 0.05  # Points.
FEATURE_COST = 0.25  # The points that all of the unfiltered features are worth.
DETECTABLE = 20  # Documents that can show an effect of one point. A smaller one needs more.
# What a point is worth for each classifier. Most of the logistic gain is scale, which a higher
# learning rate gives too. Passive-aggressive has the strongest baseline, and so the least to spare.
WORTH = np.array([0.25, 0.4, 0.16, 0.7])


class Move(NamedTuple):
    merit: float
    changes: Mapping[str, float]
    why: str


class Search:
    """One round, for the classifiers that `kinds` numbers."""

    def __init__(self, replay: Replay, recipe: Recipe, kinds: Sequence[int]) -> None:
        self._replay, self._recipe, self._kinds = replay, recipe, kinds
        self._present, self._size = replay.tried(recipe, kinds)
        baseline = replay.baseline.credit.mean(axis=1)
        # With very small values, naive Bayes names the largest class. That can beat counts.
        baseline[0] = max(baseline[0], replay.majority)
        self._baseline = baseline[kinds]

    def moves(self, ladders: Mapping[str, Ladder]) -> list[Move]:
        """The best step of each field that has a good one, or else one leap that beats them all."""
        steps = [_best(self._steps(name, ladder)) for name, ladder in ladders.items()]
        moves = [move for move in steps if move]
        if (self._present.mean(axis=1) < self._baseline - 0.01).any():
            leaps = ({k: v for k, v in leap.items() if k in ladders} for leap in LEAPS)
            tried = (self._tried(each, LEAP_EFFECT, LEAP_PULL) for each in leaps)
            leap = _best(chain.from_iterable(tried))
            if leap and leap.merit > sum(move.merit for move in moves):
                return [leap]
        return moves

    def _steps(self, name: str, ladder: Ladder) -> Iterator[Move]:
        rungs = np.array(ladder.rungs, float)
        here, home = (abs(rungs - at).argmin() for at in (getattr(self._recipe, name), ladder.home))
        for there in here - 1, here + 1:
            if 0 <= there < len(rungs):
                pull = ladder.pull * ((there - home) ** 2 - (here - home) ** 2)
                yield from self._tried({name: float(rungs[there])}, ladder.effect, pull)

    def _tried(self, changes: Mapping[str, float], effect: float, pull: float) -> Iterator[Move]:
        """Nothing, if the sample is too small to show such an effect."""
        recipe, replay = replace(self._recipe, **changes), self._replay
        if recipe == self._recipe or self._present.shape[1] * effect**2 < DETECTABLE:
            return
        credit, size = replay.tried(recipe, self._kinds)
        gain, error = self._gain(credit)
        merit = (gain - CAUTION * error) * effect**2 / (effect**2 + error**2) - pull
        merit -= FEATURE_COST * (size - self._size) / replay.size
        what = ", ".join(
            f"{name} went from {getattr(self._recipe, name):g} to {value:g}"
            for name, value in changes.items()
            if value != getattr(self._recipe, name)
        )
        growth = size / max(self._size, 1) - 1
        yield Move(merit, changes, f"{what} ({gain:+z.1f} points, {growth:+z.0%} features)")

    def _gain(self, credit: Array) -> tuple[float, float]:
        """The points by which a recipe is better, and their standard error.

        A classifier counts for more, the nearer it is to losing and the more that it loses.
        """
        leads = 100 * ((self._present + credit).mean(axis=1) / 2 - self._baseline)
        weights = WORTH[self._kinds] + np.logaddexp(0, -leads / 2)
        gains = 100 * weights @ (credit - self._present) / weights.sum()
        # A handful of documents may agree by chance, so the error is at least half of one.
        error = np.hypot(gains.std() / len(gains) ** 0.5, 50 / len(gains))
        return float(gains.mean()), float(error)


def _best(moves: Iterator[Move]) -> Move | None:
    good = (move for move in moves if move.merit > LEAST_GAIN)
    return max(good, key=lambda move: move.merit, default=None)
