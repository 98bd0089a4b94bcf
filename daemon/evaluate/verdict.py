"""From the stream study to an answer: whom does filtering help, and with which settings?

Every gain is over one reference: the baseline on which that classifier is most accurate.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from termsieve.daemon.evaluate.scores import Estimate, Estimates, Gain
from termsieve.daemon.evaluate.stream import StreamStudy
from termsieve.daemon.evaluate.variants import NAMES, Variant, as_yaml, classifiers_of
from termsieve.models.tuning.classifiers import CLASSIFIERS, Classifier

Effect = Literal["helps", "same", "mixed", "hurts"]
Outcome = Literal["helps", "mixed", "smaller", "does_not_help", "no_signal"]
EFFECTS: dict[Effect, str] = {
    "helps": "helps",
    "same": "makes no measurable difference to",
    "mixed": "trades the small classes for accuracy with",
    "hurts": "hurts",
}
SMALLER = 0.8  # Fewer features than this share of the unfiltered are a saving.
NEGLIGIBLE = 0.005  # Of accuracy.

Table = Mapping[str, Mapping[Classifier, Estimates]]  # By variant.


class ClassifierVerdict(Struct):
    effect: Effect
    reference: str
    accuracy: Gain
    macro_f1: Gain
    recommended: str  # For someone who runs only this classifier.
    recommended_accuracy: Gain
    settings: str  # Of that recommendation, as YAML.


class Verdict(Struct):
    outcome: Outcome  # For the classifier that `tuning.classifier` names, or else for all four.
    headline: str
    details: list[str]
    classifiers: dict[Classifier, ClassifierVerdict]
    recommended: str
    settings: str  # As YAML.


def judge(study: StreamStudy, variants: Sequence[Variant], table: Table) -> Verdict:
    subject = next(variant for variant in variants if variant.role == "subject")
    sizes = {result.name: result.features for result in study.variants}
    share = sizes[subject.name] / study.variants[0].features
    baselines = [variant.name for variant in variants if variant.role == "baseline"]
    verdicts: dict[Classifier, ClassifierVerdict] = {}
    for kind in CLASSIFIERS:
        reference = max(baselines, key=lambda name: table[name][kind].accuracy.value)
        ours, theirs = table[subject.name][kind], table[reference][kind]
        accuracy, macro_f1 = (
            ours.accuracy.over(theirs.accuracy),
            ours.macro_f1.over(theirs.macro_f1),
        )
        best = _choice(subject, variants, table, [kind], sizes)
        gain = table[best.name][kind].accuracy.over(theirs.accuracy)
        effect, settings = _effect(accuracy, macro_f1), as_yaml(best.config)
        verdicts[kind] = ClassifierVerdict(
            effect, reference, accuracy, macro_f1, best.name, gain, settings
        )

    served = classifiers_of(subject.config)
    if not any(each.beats_chance for row in table.values() for each in row.values()):
        headline = (
            "Filtering does not help here: with or without it, no classifier does better than "
            "chance. Check fields.text and fields.label, or bring more documents."
        )
        counts = variants[0]
        return Verdict("no_signal", headline, [], verdicts, counts.name, as_yaml(counts.config))
    chosen, details = _choice(subject, variants, table, served, sizes), [_costs(study)]
    if chosen is not subject:
        gains = (
            f"{table[chosen.name][k].accuracy.over(table[verdicts[k].reference][k].accuracy)} "
            f"with {NAMES[k]}"
            for k in served
        )
        kept = sizes[chosen.name] / study.variants[0].features
        details.append(
            f"Recommended: {chosen.how}, with {kept:.0%} of the features. "
            f"In points: {_listed([*gains])}."
        )
    how = {variant.name: variant.how for variant in variants}
    for kind in served:
        if (name := verdicts[kind].recommended) not in (subject.name, chosen.name):
            why = f"{verdicts[kind].recommended_accuracy} points"
            why = "they are its reference" if name == verdicts[kind].reference else why
            details.append(f"If you run only {NAMES[kind]}, use {how[name]}: {why}.")
    outcome = _outcome([verdicts[kind] for kind in served], share)
    headline = _headline({kind: verdicts[kind].effect for kind in served}, share)
    return Verdict(outcome, headline, details, verdicts, chosen.name, as_yaml(chosen.config))


def pays(table: Table, name: str, instead_of: str, classifiers: Collection[Classifier]) -> bool:
    """Whether a variant is measurably more accurate on average, and measurably worse for none."""
    pairs = [(table[name][kind].accuracy, table[instead_of][kind].accuracy) for kind in classifiers]
    ours, theirs = (Estimate.mean(column) for column in zip(*pairs, strict=True))
    return ours.over(theirs).sign > 0 and all(one.over(other).sign >= 0 for one, other in pairs)


def _choice(
    subject: Variant,
    variants: Sequence[Variant],
    table: Table,
    classifiers: Collection[Classifier],
    sizes: Mapping[str, int],
) -> Variant:
    """The subject, unless others pay. Then the smallest of those that are as good as the best."""
    better = [
        (variant, Estimate.mean([table[variant.name][kind].accuracy for kind in classifiers]))
        for variant in variants
        if not variant.unit_length and set(classifiers) <= set(variant.classifiers)
        if pays(table, variant.name, subject.name, classifiers)
    ]
    if not better:
        return subject
    best = max((estimate for _, estimate in better), key=lambda estimate: estimate.value)
    close = (variant for variant, estimate in better if not best.over(estimate).sign)
    return min(close, key=lambda variant: sizes[variant.name])


def _effect(accuracy: Gain, macro_f1: Gain) -> Effect:
    if accuracy.sign > 0:
        return "mixed" if macro_f1.sign < 0 else "helps"
    return "hurts" if min(accuracy.sign, macro_f1.sign) < 0 else "same"


def _outcome(verdicts: Sequence[ClassifierVerdict], share: float) -> Outcome:
    effects = {verdict.effect for verdict in verdicts}
    if effects == {"same"}:
        return "smaller" if share < SMALLER else "does_not_help"
    if not effects & {"helps", "mixed"}:
        return "does_not_help"
    # A loss within the margin is unproven, but it is no ground for saying that all is well.
    losing = any(verdict.accuracy.value < -NEGLIGIBLE for verdict in verdicts)
    return "mixed" if losing or effects & {"mixed", "hurts"} else "helps"


def _headline(effects: Mapping[Classifier, Effect], share: float) -> str:
    groups = {e: [NAMES[kind] for kind in effects if effects[kind] == e] for e in EFFECTS}
    clauses = [f"{EFFECTS[effect]} {_listed(names)}" for effect, names in groups.items() if names]
    return f"Filtering {'. It '.join(clauses)}. It keeps {share:.0%} of the features."


def _costs(study: StreamStudy) -> str:
    counts, subject = study.variants[0], next(r for r in study.variants if r.role == "subject")
    assert counts.bytes and subject.bytes
    return (
        f"The features take {subject.bytes / counts.bytes:.0%} of the bytes of unfiltered counts, "
        f"and {subject.bytes / study.text_bytes:.0%} of those of the text. The classifiers take "
        f"{subject.seconds / counts.seconds:.0%} of the time."
    )


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
