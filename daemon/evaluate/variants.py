"""The settings that the stream study compares. The daemon can run each of them."""

from typing import Literal, NamedTuple

import yaml
from msgspec import to_builtins
from msgspec.structs import replace
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from termsieve.daemon.config import Config, load_config
from termsieve.models.settings import ModelSettings, StoplistSettings, WeightSettings

Role = Literal["baseline", "subject", "option"]


class Variant(NamedTuple):
    name: str
    role: Role  # The verdict is on the subject, against the baselines.
    config: Config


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
    phrases = replace(default, tokenizer=replace(config.tokenizer, phrases=True))
    options = {
        default: "termsieve",
        using("none", default.weights.method): "termsieve, no stoplist",
    }
    options.setdefault(phrases, "termsieve, phrases")
    return [
        Variant("counts", "baseline", using("none", "counts")),
        Variant("TF-IDF", "baseline", using("none", "tfidf")),
        Variant("English stop list", "baseline", using("fixed", "tfidf", always_stop=english)),
        Variant("χ², top 10%", "baseline", using("chi2", "tfidf", fraction=0.9)),
        Variant(options.pop(config, "your settings"), "subject", config),
        *(Variant(name, "option", option) for option, name in options.items()),
    ]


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
