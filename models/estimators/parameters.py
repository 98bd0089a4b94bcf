"""The parameters that the estimators take, which are the daemon's settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from termsieve.errors import ConfigError
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.schema import build

# Each parameter's key in the daemon's configuration.
KEYS = {
    "stoplist": "stoplist.method",
    "fraction": "stoplist.fraction",
    "always_keep": "stoplist.always_keep",
    "always_stop": "stoplist.always_stop",
    "min_documents": "stoplist.min_documents",
    "weights": "weights.method",
    "phrases": "tokenizer.phrases",
    "window": "window.documents",
    "refresh": "refresh.documents",
}


class Parameters:
    """The daemon's settings, flat so that a grid search can name them. None is its default."""

    def __init__(
        self,
        *,
        on: str | Sequence[str] = "text",
        model: Snapshot | None = None,
        stoplist: str | None = None,
        fraction: float | None = None,
        always_keep: Sequence[str] | None = None,
        always_stop: Sequence[str] | None = None,
        min_documents: int | None = None,
        weights: str | None = None,
        phrases: bool | None = None,
        window: int | None = None,
        refresh: int | None = None,
        skipgram: Mapping[str, int] | None = None,
    ) -> None:
        self.on = on
        self.model = model
        self.stoplist = stoplist
        self.fraction = fraction
        self.always_keep = always_keep
        self.always_stop = always_stop
        self.min_documents = min_documents
        self.weights = weights
        self.phrases = phrases
        self.window = window
        self.refresh = refresh
        self.skipgram = skipgram

    def _settings(self, **replaced: object) -> ModelSettings:
        given = {name: getattr(self, name) for name in KEYS} | replaced
        given |= {f"skipgram.{name}": value for name, value in (self.skipgram or {}).items()}
        return settings_from(given)

    def _pinned(self) -> Snapshot | None:
        """The `model` parameter with the lists applied, as the daemon applies `--model`."""
        if self.model is None:
            return None
        if not isinstance(self.model, Snapshot):
            raise ConfigError("model must be a snapshot; read a saved one with termsieve.load")
        lists = self._settings().stoplist
        return self.model.overridden(lists.always_keep, lists.always_stop)


def settings_from(parameters: Mapping[str, Any]) -> ModelSettings:
    """Check parameters as the daemon checks its configuration."""
    return build(ModelSettings, {KEYS.get(k, k): _plain(v) for k, v in parameters.items()})


def _plain(value: Any) -> object:
    """Grid searches pass numpy's numbers and arrays."""
    return value.tolist() if hasattr(value, "tolist") else value
