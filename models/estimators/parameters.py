"""The parameters that the estimators take, which are the daemon's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from termsieve.errors import ConfigError
from termsieve.models.estimators.inputs import Names
from termsieve.models.estimators.locking import Locked
from termsieve.models.estimators.stream import Stream
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.vectors.table import WordVectors
from termsieve.schema import build

# Each parameter's key in the daemon's configuration.
KEYS = {
    "stoplist": "stoplist.method",
    "fraction": "stoplist.fraction",
    "always_keep": "stoplist.always_keep",
    "always_stop": "stoplist.always_stop",
    "min_documents": "stoplist.min_documents",
    "weights": "weights.method",
    "classifier": "tuning.classifier",
    "phrases": "tokenizer.phrases",
    "stems": "tokenizer.stems",
    "html": "tokenizer.html",
    "redact": "tokenizer.redact",
    "window": "window.documents",
    "refresh": "refresh.documents",
}


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters(Locked):
    """The daemon's settings, flat so that a grid search can name them. None is its default."""

    on: Names = None
    model: Snapshot | None = None
    stoplist: str | None = None
    fraction: float | None = None
    always_keep: Sequence[str] | None = None
    always_stop: Sequence[str] | None = None
    min_documents: int | None = None
    weights: str | None = None
    classifier: str | None = None
    phrases: bool | None = None
    stems: bool | None = None
    html: bool | None = None
    redact: Sequence[str] | None = None
    window: int | None = None
    refresh: int | None = None
    skipgram: Mapping[str, int] | None = None
    vectors: WordVectors | None = None
    emit: Literal["features", "vector"] = "features"

    def _settings(self, window: int | None = None) -> ModelSettings:
        """`window` serves where the parameter is not set."""
        given = {name: getattr(self, name) for name in KEYS}
        given["window"] = window if self.window is None else self.window
        given |= {f"skipgram.{name}": value for name, value in (self.skipgram or {}).items()}
        return settings_from(given)

    def _start(self, window: int | None = None) -> Stream:
        if not isinstance(self.model, Snapshot | None):
            raise ConfigError("model must be a snapshot; read a saved one with termsieve.load")
        if not isinstance(self.vectors, WordVectors | None):
            raise ConfigError(
                "vectors must be word vectors; read a file with termsieve.load_vectors"
            )
        if self.emit not in ("features", "vector"):
            raise ConfigError("emit: expected one of features, vector")
        if self.emit == "vector" and not self.vectors:
            raise ConfigError(
                "emit: `vector` needs vectors; read a file with termsieve.load_vectors"
            )
        if self.vectors and self.model:
            self.vectors.check(self.model.origin.vectors)
        learner = Learner(self._settings(window), Embeddings(self.vectors))
        return Stream(learner, self.model, self.vectors if self.emit == "vector" else None)


def settings_from(parameters: Mapping[str, Any]) -> ModelSettings:
    """Check parameters as the daemon checks its configuration."""
    return build(ModelSettings, {KEYS.get(k, k): _plain(v) for k, v in parameters.items()})


def _plain(value: Any) -> object:
    """Grid searches pass numpy's numbers and arrays."""
    return value.tolist() if hasattr(value, "tolist") else value
