"""From the stream study to an answer: does filtering help, and with which settings?"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from termsieve.daemon.evaluate.online import CLASSIFIERS, Classifier
from termsieve.daemon.evaluate.scores import ClassCounts
from termsieve.daemon.evaluate.stream import Result, StreamStudy
from termsieve.daemon.evaluate.variants import Variant, as_yaml
from termsieve.models.jit import Array

Outcome = Literal["helps", "smaller", "does_not_help", "no_signal"]
NAMES = {"naive_bayes": "naive Bayes", "softmax": "softmax"}
GROUPS = 20  # For the jackknife.
SMALLER = 0.8  # Fewer features than this share of the unfiltered are a saving.
NEGLIGIBLE = 0.005  # No more than this much merit is given up for a smaller output.


class Verdict(Struct):
    outcome: Outcome
    headline: str
    details: list[str]
    rival: str  # The baseline with the highest merit.
    gain: float  # In merit: the mean of accuracy and macro-F1 under both classifiers.
    margin: float  # Two standard errors of that gain.
    recommended: str
    settings: str  # As YAML.


class Merit:
    """A variant's merit, and what it would be without each group of documents."""

    def __init__(self, y: Array, guesses: dict[Classifier, Array]) -> None:
        groups, classes = np.arange(len(y)) % GROUPS, y.max() + 1
        wholes = [ClassCounts.of(y, guessed, classes) for guessed in guesses.values()]
        parts = [ClassCounts.by_part(groups, y, guessed, classes) for guessed in guesses.values()]
        self.value = float(_merit(wholes))
        self.beats_chance = any(map(_beats_chance, wholes))
        self._partial = _merit([tally.without_each() for tally in parts])

    def margin(self, other: "Merit") -> float:
        """Both saw the same documents, so the noise that they share cancels."""
        return float(2 * np.sqrt((GROUPS - 1) * np.var(self._partial - other._partial)))


def judge(
    study: StreamStudy,
    variants: Sequence[Variant],
    y: Array,
    guesses: Sequence[dict[Classifier, Array]],
) -> Verdict:
    results = study.variants
    merits = {r.name: Merit(y, guessed) for r, guessed in zip(results, guesses, strict=True)}
    ranked = sorted(results, key=lambda result: -merits[result.name].value)
    subject = next(result for result in results if result.role == "subject")
    rival = next(result for result in ranked if result.role == "baseline")
    gain = merits[subject.name].value - merits[rival.name].value
    margin = merits[subject.name].margin(merits[rival.name])

    whole = results[0].features
    outcome: Outcome = "does_not_help"
    if not any(merit.beats_chance for merit in merits.values()):
        outcome, ranked = "no_signal", results[:1]
    elif gain > margin:
        outcome = "helps"
    elif gain >= -margin and subject.features < min(rival.features, SMALLER * whole):
        outcome = "smaller"
    else:
        ranked.remove(subject)
    chosen = _choice(ranked, merits)

    details = [] if outcome == "no_signal" else _details(study, subject)
    if outcome != "no_signal" and chosen is not subject:
        lead = merits[chosen.name].value - merits[subject.name].value
        details.append(
            f"Recommended instead: “{chosen.name}”, at {100 * lead:+z.1f} points with "
            f"{chosen.features / whole:.0%} of the features."
        )
    headline = _headline(outcome, subject, rival, gain, margin, whole)
    settings = as_yaml(next(v.config for v in variants if v.name == chosen.name))
    return Verdict(outcome, headline, details, rival.name, gain, margin, chosen.name, settings)


def _choice(ranked: Sequence[Result], merits: dict[str, Merit]) -> Result:
    """The fewest features among those that are as good as the best."""
    best = merits[ranked[0].name]

    def as_good(result: Result) -> bool:
        merit = merits[result.name]
        return best.value - merit.value <= min(NEGLIGIBLE, best.margin(merit))

    return min(filter(as_good, ranked), key=lambda result: result.features)


def _merit(tallies: Sequence[ClassCounts]) -> Array:
    merit: Array = np.mean([(tally.accuracy + tally.macro_f1) / 2 for tally in tallies], axis=0)
    return merit


def _beats_chance(tally: ClassCounts) -> bool:
    """Whether the guesses are right more often than the same guesses, shuffled, would be."""
    total = tally.actual.sum()
    actual, guessed = tally.actual / total, tally.guessed / total
    chance = actual @ guessed
    # The variance of the agreement under independence, as for Cohen's κ.
    variance = (chance + chance**2 - (actual * guessed) @ (actual + guessed)) / total
    return bool(tally.accuracy - chance > 3 * np.sqrt(max(variance, 0)) + 1 / total)


def _headline(
    outcome: Outcome, subject: Result, rival: Result, gain: float, margin: float, whole: int
) -> str:
    if outcome == "no_signal":
        return (
            "Filtering does not help here: with or without it, no classifier does better than "
            "chance. Check fields.text and fields.label, or bring more documents."
        )
    opening = {
        "helps": "Filtering helps",
        "smaller": "Filtering saves features, with no measurable change in quality",
        "does_not_help": "Filtering with these settings does not help",
    }[outcome]
    if outcome == "does_not_help" and rival.features < SMALLER * whole:
        opening = "These settings do not help more than a simpler filter"
    return (
        f"{opening}: {100 * gain:+z.1f} ± {100 * margin:.1f} points against the best baseline "
        f"({rival.name}), with {subject.features / whole:.0%} of the features."
    )


def _details(study: StreamStudy, subject: Result) -> list[str]:
    """A user runs one classifier, so each is set against its own best baseline."""
    counts, details = study.variants[0], []
    baselines = [result for result in study.variants if result.role == "baseline"]
    for kind in CLASSIFIERS:
        rival = max(baselines, key=lambda result: result.classifiers[kind].accuracy)
        ours, theirs = subject.classifiers[kind], rival.classifiers[kind]
        details.append(
            f"With {NAMES[kind]}: accuracy {100 * (ours.accuracy - theirs.accuracy):+z.1f} and "
            f"macro-F1 {100 * (ours.macro_f1 - theirs.macro_f1):+z.1f} against its most accurate "
            f"baseline ({rival.name})."
        )
    details.append(
        f"The features take {subject.bytes / counts.bytes:.0%} of the bytes of unfiltered counts, "
        f"and {subject.bytes / study.text_bytes:.0%} of those of the text. The classifiers take "
        f"{subject.seconds / counts.seconds:.0%} of the time."
    )
    return details
