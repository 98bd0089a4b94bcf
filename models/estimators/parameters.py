"""The parameters that all estimators take, and how they read their input."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from termsieve.errors import ConfigError
from termsieve.models.methods import STOPLISTS, WEIGHTS
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import Snapshot

Document = str | Mapping[Any, Any] | None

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
    "skipgram": "skipgram",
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
        tree: dict[str, Any] = {}
        settings = ModelSettings()
        for name, key in KEYS.items():
            if (value := replaced.get(name, getattr(self, name))) is None:
                continue
            section, _, field = key.partition(".")
            try:
                value = msgspec.to_builtins(value, enc_hook=_plain)
                tree[section] = tree.get(section, {}) | {field: value} if field else value
                settings = msgspec.convert(tree, ModelSettings)
            except (msgspec.ValidationError, TypeError) as error:
                raise ConfigError(f"{name}: {str(error).partition(' - at ')[0]}") from None
        for name, methods in (("stoplist", STOPLISTS), ("weights", WEIGHTS)):
            if getattr(settings, name).method not in methods:
                raise ConfigError(f"{name} must be one of {', '.join(methods)}")
        return settings

    def _pinned(self) -> Snapshot | None:
        """The `model` parameter with the lists applied, as the daemon applies `--model`."""
        if self.model is None:
            return None
        if not isinstance(self.model, Snapshot):
            raise ConfigError("model must be a snapshot; read a saved one with termsieve.load")
        lists = self._settings().stoplist
        return self.model.overridden(lists.always_keep, lists.always_stop)

    def _text(self, document: Document) -> str:
        if not isinstance(document, Mapping):
            return _as_text(document)
        return "\n".join(_as_text(_field(document, name)) for name in self._fields())

    def _texts(self, documents: Iterable[Any]) -> list[str]:
        """From texts, records, or a data frame of any library."""
        if isinstance(documents, str | bytes | Mapping):
            raise ValueError("expected a collection of documents, and got a single one")
        frame: Any = documents
        if hasattr(type(frame), "columns"):
            names = list(frame.columns)
            columns = {name: name for name in names}
            chosen = names if len(names) == 1 else [_field(columns, f) for f in self._fields()]
            rows = zip(*(frame[name].to_list() for name in chosen), strict=True)
            return ["\n".join(map(_as_text, row)) for row in rows]
        documents = frame.tolist() if hasattr(frame, "tolist") else documents
        return [each if type(each) is str else self._text(each) for each in documents]

    def _fields(self) -> Sequence[str]:
        return (self.on,) if isinstance(self.on, str) else self.on


def labels_for(texts: Sequence[str], labels: Iterable[Any] | None) -> list[object]:
    listed = [None] * len(texts) if labels is None else list(labels)
    if len(listed) != len(texts):
        raise ValueError(f"there are {len(texts)} documents and {len(listed)} labels")
    return listed


def _field(record: Mapping[Any, Any], name: str) -> Any:
    if name not in record:
        raise ValueError(f"the input has no {name!r}; set `on` to the name of its text")
    return record[name]


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    # pandas reads an empty cell as NaN or NA, where the daemon reads an empty text.
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    raise TypeError(f"a text must be a string, not {type(value).__name__}")


def _plain(value: Any) -> Any:
    """Grid searches pass numpy's numbers and arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"Unexpected `{type(value).__name__}`")
    return value.tolist()
