"""The settings that the stream study compares."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import yaml
from msgspec import to_builtins
from msgspec.structs import replace
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from termsieve.daemon.config import Config, load_config
from termsieve.models.settings import ModelSettings, StoplistSettings, WeightSettings
from termsieve.models.tuning.classifiers import CLASSIFIERS, Classifier

Role = Literal["baseline", "subject", "option", "tuned"]
NAMES: dict[Classifier, str] = {
    "naive-bayes": "naive Bayes",
    "softmax": "softmax",
    "logistic": "logistic regression",
    "passive-aggressive": "passive-aggressive",
}
DEFAULT = "termsieve"  # The name of the default methods.
TERMS = "phrases", "stems"  # The tokenizer's options that add terms.


class Variant(NamedTuple):
    name: str
    role: Role  # The verdict is on the subject, against the baselines.
    config: Config
    change: str = ""  # How it differs from the default method.
    classifiers: Sequence[Classifier] = CLASSIFIERS  # Those that it is scored for.
    unit_length: bool = False  # Its output is then scaled to length 1, which the daemon cannot do.

    @property
    def how(self) -> str:
        return self.change or f"the settings of “{self.name}”"


def classifiers_of(config: Config) -> Sequence[Classifier]:
    """Those that a configuration is meant for."""
    return [kind for kind in CLASSIFIERS if kind == config.tuning.classifier] or CLASSIFIERS


def variants(config: Config) -> list[Variant]:
    """Unfiltered counts come first. All keep the user's window and lists of terms."""
    stoplist = replace(config.stoplist, fraction=None)
    if stoplist.method == "fixed":  # Then the list is what is being judged.
        stoplist = replace(stoplist, file=None, always_stop=())

    def using(method: str, weights: str, **more: object) -> Config:
        chosen = replace(stoplist, method=method, **more)
        return replace(config, stoplist=chosen, weights=replace(config.weights, method=weights))

    english = *stoplist.always_stop, *sorted(ENGLISH_STOP_WORDS)
    default = using(StoplistSettings().method, WeightSettings().method)
    found = [
        Variant("counts", "baseline", using("none", "counts")),
        Variant("TF-IDF", "baseline", using("none", "tfidf")),
        Variant("TF-IDF, length 1", "baseline", using("none", "tfidf"), unit_length=True),
        Variant("English stop list", "baseline", using("fixed", "tfidf", always_stop=english)),
        Variant("χ², top 10%", "baseline", using("chi2", "tfidf", fraction=0.9)),
        Variant(DEFAULT if config == default else "your settings", "subject", config),
    ]
    if config != default:
        found.append(Variant(DEFAULT, "option", default))
    found += (with_terms(default, config, t) for t in TERMS if not getattr(config.tokenizer, t))
    for kind in CLASSIFIERS if len(classifiers_of(config)) > 1 else ():
        tuned = replace(default, tuning=replace(config.tuning, classifier=kind))
        change = f"`tuning.classifier: {kind}`{_on_default(default, config)}"
        found.append(
            Variant(f"tuned: {kind.removesuffix('-aggressive')}", "tuned", tuned, change, [kind])
        )
    return found


def with_terms(default: Config, given: Config, *options: str) -> Variant:
    tokenizer = replace(default.tokenizer, **dict.fromkeys(options, True))
    change = " and ".join(f"`tokenizer.{o}: true`" for o in options) + _on_default(default, given)
    name = f"with {' and '.join(options)}"
    return Variant(name, "option", replace(default, tokenizer=tokenizer), change)


def _on_default(default: Config, given: Config) -> str:
    return "" if given == default else " and the default methods"


def as_yaml(config: Config) -> str:
    """The methods, and what else differs from the defaults. Never `kafka`, which holds secrets."""
    if file := config.stoplist.file:
        listed = set(load_config(overrides=[f"stoplist.file={file}"]).stoplist.always_stop)
        rest = tuple(term for term in config.stoplist.always_stop if term not in listed)
        config = replace(config, stoplist=replace(config.stoplist, always_stop=rest))
    sections, defaults = {}, Config()
    for name in ("fields", "files", *ModelSettings.__struct_fields__):
        given, usual = (to_builtins(getattr(c, name), enc_hook=float) for c in (config, defaults))
        changed = {key: v for key, v in given.items() if v != usual[key] or key == "method"}
        if changed:
            sections[name] = changed
    emit = {"emit": config.emit} if config.emit != defaults.emit else {}
    return yaml.dump(sections | emit, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


class _Dumper(yaml.SafeDumper):
    """Writes a list of words across the page."""


_Dumper.add_representer(
    tuple, lambda dumper, words: dumper.represent_sequence("tag:yaml.org,2002:seq", words, True)
)
